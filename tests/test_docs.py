"""Runs every `python` and `sh` block of the manual, each page in a folder of its own."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SMALL_RUN = ["--replications", "40", "--slots", "4"]
SHRUNK = {"run": SMALL_RUN, "compare": SMALL_RUN, "export": SMALL_RUN, "audit": SMALL_RUN, "sweep": SMALL_RUN}


def shrunk(arguments):
    if arguments[0] == "train":
        arguments = shlex.split(re.sub(r"--(seconds|updates) \d+", "", shlex.join(arguments)))
        return [*arguments, "--updates", "3"]
    if arguments[0] == "reproduce":  # The field's results are run in full by a test of their own.
        return [*arguments, "--help"] if "--field" in arguments else [*arguments, "--quick", "--figure", "6"]
    if "--replications" in arguments or "--trace" in arguments:
        return arguments
    return [*arguments, *SHRUNK.get(arguments[0], [])]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, cli, quick_probes):
    shutil.copytree(ROOT / "examples", "examples")
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "page"}
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.M | re.S):
        if saved := re.match(r"# ([\w-]+\.(?:toml|py|csv))\n", block):
            Path(saved[1]).write_text(block[saved.end() :], encoding="utf-8")
        elif language == "python":
            exec(compile(block, page.name, "exec"), namespace)
        elif language == "sh":
            for line in block.replace("\\\n", " ").splitlines():
                words = shlex.split(line, comments=True)
                if words[:1] == ["netsim"]:
                    outcome = cli(*shrunk(words[1:]))
                    assert outcome.code == 0, f"{line}\n{outcome.err}"
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target


def test_the_reference_is_up_to_date():
    made = runpy.run_path(str(ROOT / "docs/make_reference.py"))["reference"]()
    assert made == (ROOT / "docs/reference.md").read_text(encoding="utf-8"), "run: make reference"
