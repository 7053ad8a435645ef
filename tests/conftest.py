import gc
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

# Tests already run side by side; more threads in each would only fight for the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import pytest
from hypothesis import HealthCheck, settings
from probes import FEW_PLANS, ROUGH, shrink_probes

import netsim
from netsim import threads
from netsim.cli.main import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
threads._machine_cores = lambda: 1  # As for the libraries above. Subprocesses and running/test_cores.py use more.


def pytest_collection_finish():
    gc.freeze()  # Spares every later collection the million objects of torch, numba and pandas.


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Calls the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["netsim", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return call


@pytest.fixture
def paper():
    return netsim.load("paper")


@pytest.fixture
def data():
    folder = os.environ.get("NETSIM_TEST_DATA")
    if not folder:
        pytest.skip("NETSIM_TEST_DATA does not name the folder of third-party data")
    return Path(folder)


@pytest.fixture
def quick_probes(monkeypatch):
    shrink_probes(monkeypatch, ROUGH)


@pytest.fixture
def few_plans(monkeypatch):
    shrink_probes(monkeypatch, FEW_PLANS)
