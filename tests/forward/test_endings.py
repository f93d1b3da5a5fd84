"""However a program ends under `gpushim trace`, it ends as it would have, and its trace is whole."""

import signal

import pytest
from forwarding import compiled, table, timeline

STATUSES = {
    "return": 0,
    "_exit": 3,
    "quick_exit": 3,
    "abort": -signal.SIGABRT,
    "execl": 4,
    "execlp": 4,
    "failed exec": 0,
    "chained handler": -signal.SIGTERM,
    "closed descriptors": 0,
}
CALLS = ["cuInit", "cuDriverGetVersion"]


@pytest.fixture
def trace(machine, fake_toolkit):
    program = compiled(machine.folder, "endings.c", fake_toolkit / "libcuda.so.1")
    return lambda output, ending: machine.searching(fake_toolkit).run("trace", "-o", output, "--", program, ending)


def calls_in(file):
    return [event["name"] for event in timeline(file) if event["ph"] == "X"]


@pytest.mark.parametrize("ending", STATUSES)
def test_the_status_is_the_programs_own_and_the_summary_and_the_timeline_are_whole(trace, machine, ending):
    done = trace("summary", ending)
    assert (done.returncode, set(table(done.stderr, "function"))) == (STATUSES[ending], set(CALLS))
    assert (trace("t.json", ending).returncode, calls_in(machine.folder / "t.json")) == (STATUSES[ending], CALLS)


@pytest.mark.parametrize("output", ["t.json", "lines"])
def test_a_file_that_takes_the_number_of_the_traces_closed_descriptor_is_left_alone(trace, machine, output):
    trace(output, "closed descriptors")
    assert (machine.folder / "own.csv").read_text() == "1,\n2,\n3,\n"
    assert "cuDriverGetVersion" in (machine.folder / output).read_text()
