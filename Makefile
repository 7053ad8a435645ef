PYTHON ?= python3
# What pip is given to install torch. For the CPU build on Linux, see the README.
TORCH ?= torch==2.13.0
BIN := .venv/bin

.PHONY: demo test lint pytest reference

demo: .venv/installed
	$(BIN)/netsim compare paper

test: .venv/installed-dev
	$(MAKE) -j2 lint pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pytest: .venv/installed-dev
	$(BIN)/pytest -q -n auto --dist loadgroup

reference: .venv/installed-dev
	$(BIN)/python docs/make_reference.py

.venv/torch:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q $(foreach word,$(TORCH),'$(word)')
	touch $@

.venv/installed: .venv/torch pyproject.toml
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-dev: .venv/torch pyproject.toml
	$(BIN)/pip install -q -e ".[dev]"
	touch $@ .venv/installed
