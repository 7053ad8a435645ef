"""Errors, signals and a hostile machine lose no work, and lead to no wrong result."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import netsim
from netsim import files
from netsim.numerics.keyed import Draws


class Odd(Exception):
    def __init__(self, *, code):
        super().__init__(f"code {code}")
        self.code = code


class FailsInSlotThree(netsim.Actor):
    def __init__(self, fail):
        self.fail = fail

    def bid(self, view):
        if view.slot[0] == 3 and view.number == 2:
            self.fail()
        return np.minimum(view.gain_from_source, view.gain_to_destination)


def raise_odd():
    raise Odd(code=7)


def simulation(policy="max-min"):
    return netsim.Simulation("paper", policy=policy, replications=3)


@pytest.mark.parametrize("error", [KeyboardInterrupt(), Odd(code=7)])
def test_a_simulation_goes_on_after_an_error_in_a_callback(error):
    broken, seen = simulation(), []

    @broken.on_slot
    def fail(record):
        if record.slot[0] == 2:
            raise error

    broken.on_slot(lambda record: seen.append(record.slot[0]))
    with pytest.raises(type(error)) as caught:
        broken.run(10)
    assert caught.value is error and broken.slot == 3
    broken.run(20)
    assert broken.run(20).to_dict() == simulation().run(43).to_dict() and seen == list(range(43))


def test_ctrl_c_within_a_slot_waits_for_its_end():
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        stopped = simulation(FailsInSlotThree(lambda: signal.raise_signal(signal.SIGINT)))
        with pytest.raises(KeyboardInterrupt):
            stopped.run(10)
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert stopped.slot == 4 and stopped.run(6).rate == simulation().run(10).rate


def test_after_an_error_in_a_part_a_simulation_refuses_and_keeps_its_whole_slots():
    broken = simulation(FailsInSlotThree(raise_odd))
    with pytest.raises(Odd) as caught:
        broken.run(10)
    assert caught.value.code == 7 and caught.traceback[-1].name == "raise_odd"
    for go_on in (broken.step, lambda: broken.run(1), lambda: broken.env.run(1000)):
        with pytest.raises(netsim.InputError, match="cannot go on: Odd"):
            go_on()
    assert broken.result().rate == simulation().run(3).rate


def test_an_error_in_a_users_simpy_process_arrives_as_itself():
    broken = simulation()

    def process():
        yield broken.at(2)
        raise_odd()

    broken.env.process(process())
    with pytest.raises(Odd):
        broken.run(5)


def test_an_error_on_a_worker_arrives_as_itself():
    with pytest.raises(Odd, match="code 7"):
        netsim.run("paper", policy=FailsInSlotThree(raise_odd), replications=4, jobs=2)


def test_a_part_that_cannot_be_copied_is_named_with_its_attribute():
    with pytest.raises(netsim.PartError, match=r"FailsInSlotThree\.fail cannot be copied"):
        netsim.run("paper", policy=FailsInSlotThree(threading.Lock()))


def test_what_a_signal_raises_inside_a_kernel_arrives_as_itself():
    lanes = np.arange(100_000, dtype=np.uint32)
    stream = Draws(0, lanes, lanes).stream("any")
    stream.uniform_pair()
    earlier = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for _ in range(30):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 0.003)
                while True:
                    stream.uniform_pair()
    finally:
        signal.signal(signal.SIGALRM, earlier)


def python(code, **environment):
    return subprocess.Popen(
        [sys.executable, "-c", code], env={**os.environ, **environment}, stdout=subprocess.PIPE, text=True
    )


def test_an_ascii_terminal_gets_the_result():
    code = "import sys; sys.argv[1:] = 'run paper --policy rrs --replications 30 --set name=\\xe9'.split()\n"
    process = python(code + "from netsim.cli.main import main; main()", PYTHONIOENCODING="ascii")
    assert "covert against egc" in process.communicate()[0] and process.returncode == 0


KERNEL = "from netsim.numerics.picking import pick_rows; import numpy as np\n"
PICK = "print(pick_rows(np.arange(3).astype('{}').reshape(3, 1, 1), np.array([[2]])).item() == 2)\n"


def test_kernels_run_with_no_folder_to_cache_in():
    no_folder = "import tempfile\ndef refuse(*_, **__): raise PermissionError\ntempfile.TemporaryFile = refuse\n"
    assert python(no_folder + KERNEL + PICK.format("f8")).communicate()[0] == "True\n"


def test_workers_that_fill_a_cold_cache_together_file_each_kernel_apart(tmp_path):
    # Each waits, after reading the index, until the other has read it too; or for 2 s, if that one is locked out.
    race = f"""
import os, time
from numba.core.caching import IndexDataCacheFile as File
save = File._save_index
def slow(self, overloads):
    open({str(tmp_path)!r} + f'/reached{{os.getpid()}}', 'w').close()
    for _ in range(200):
        time.sleep(0.01 * (len(os.listdir({str(tmp_path)!r})) < 3))
    save(self, overloads)
File._save_index = slow
"""
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    racing = [python(race + KERNEL + PICK.format(kind), **cache) for kind in ("f8", "i2")]
    assert [process.communicate()[0] for process in racing] == ["True\n"] * 2
    assert len(list(tmp_path.rglob("*.nbc"))) == 2


def test_a_file_that_a_reader_holds_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(13, "in use")] * 2, os.replace

    def as_on_windows(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    files.write_text(tmp_path / "a", "new")
    refusals += [PermissionError(13, "in use")] * 99
    with pytest.raises(netsim.InputError, match="close it there"):
        files.write_text(tmp_path / "a", "newer")
    assert [Path(path).read_text() for path in tmp_path.iterdir()] == ["new"]
