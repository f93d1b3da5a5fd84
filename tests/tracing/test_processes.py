"""Several processes in one trace, and processes that end suddenly."""

import json
import re
import shutil
import signal
import subprocess
from collections import Counter

import pytest
import rigs
from traced_program import PROGRAM, traced

FILES = ["t.json", "t.txt"]


def ranges_in(file):
    """The name of each range, with the id of its process. Lines of the run's first process have none."""
    if file.suffix == ".json":
        return [(one["name"], one["pid"]) for one in json.loads(file.read_text()) if one["ph"] == "X"]
    lines = file.read_text().splitlines()[1:]
    pattern = r'\[gpushim\] range\(name="(\w+)"\) = done [\d.]+ us, thread \d+ at [\d.]+ s(?:, process (\d+).*)?'
    return [re.fullmatch(pattern, line).groups() for line in lines]


def names_in(file):
    return sorted(name for name, _ in ranges_in(file))


def in_shell(env, file, script):
    """In the script, $0 is the traced program."""
    rigs.succeed("sh", "-c", script, PROGRAM, env=env | {"GPUSHIM_TRACE": str(file)})


@pytest.fixture
def waiting(no_driver):
    """Starts a process that has emitted the range "waiting", and then sleeps."""
    started = []

    def start(trace):
        # The tests may run in the background, where a shell has SIGINT ignored.
        command = ["env", "--default-signal=INT", PROGRAM, "wait_for_signal"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, env=no_driver | {"GPUSHIM_TRACE": str(trace)}, **pipes))
        assert started[-1].stdout.readline() == "ready\n"
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.mark.parametrize("name", FILES)
def test_children_that_follow_one_another_are_all_kept_until_the_next_run(no_driver, tmp_path, name):
    in_shell(no_driver, tmp_path / name, '"$0" static_range first; "$0" static_range second; :')
    assert names_in(tmp_path / name) == ["first", "inner", "inner", "second"]
    assert len({process for _, process in ranges_in(tmp_path / name)}) == 2
    in_shell(no_driver, tmp_path / name, '"$0" static_range third; :')
    assert names_in(tmp_path / name) == ["inner", "third"]


@pytest.mark.parametrize("name", FILES)
def test_processes_that_write_at_once_lose_and_damage_nothing(no_driver, tmp_path, name):
    in_shell(no_driver, tmp_path / name, 'for _ in 1 2 3; do "$0" flood return & done; wait')
    by_process = {}
    for number, process in ranges_in(tmp_path / name):
        by_process.setdefault(process, []).append(int(number))
    assert list(by_process.values()) == [list(range(50_000))] * 3


@pytest.mark.parametrize("name", FILES)
def test_a_forked_child_that_ends_with_no_exit_handlers_keeps_its_events(no_driver, tmp_path, name):
    rigs.forks_among_threads()  # a trace to a file has a thread of its own
    traced(no_driver, tmp_path / name, "fork_once", "suddenly")
    processes = dict(ranges_in(tmp_path / name))
    assert processes["before"] == processes["parent"] != processes["child"] == processes["last"]


def test_an_unrelated_process_does_not_empty_a_file_that_is_in_use(no_driver, tmp_path, waiting):
    first = waiting(tmp_path / "t.json")
    traced(no_driver, tmp_path / "t.json", "static_range", "second")
    first.terminate()
    first.wait()
    assert names_in(tmp_path / "t.json") == ["inner", "second", "waiting"]


def test_a_write_that_was_cut_short_costs_only_its_last_event(no_driver, tmp_path):
    in_shell(
        no_driver,
        tmp_path / "t.json",
        '"$0" static_range cut; truncate -s -20 "$GPUSHIM_TRACE"; "$0" static_range next; :',
    )
    assert names_in(tmp_path / "t.json") == ["inner", "inner", "next"]


@pytest.mark.parametrize("variable", ["RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"])
def test_every_form_has_the_processs_rank(no_driver, tmp_path, variable):
    env = no_driver | {variable: "5"}
    assert re.search(r" s, process \d+, rank 5\n", traced(env, 1, "trace_at_exit").stderr)
    assert re.match(
        r"\[gpushim\] summary of traced, process \d+, rank 5\n", traced(env, "summary", "trace_at_exit").stderr
    )
    traced(env, tmp_path / "t.json", "trace_at_exit")
    [process] = (one for one in json.loads((tmp_path / "t.json").read_text()) if one["name"] == "process_name")
    assert process["args"] == {"name": f"traced, process {process['pid']}, rank 5", "rank": 5}


def test_ranks_that_mpirun_starts_under_the_command_share_a_file_even_one_after_the_other(no_driver, tmp_path):
    if rigs.SANITIZER or shutil.which("mpirun") is None:
        pytest.skip("it needs mpirun, and a build with no sanitizer")
    # Rank 1 starts its command only when rank 0 has ended.
    script = """
        if [ "$OMPI_COMM_WORLD_RANK" = 1 ]; then
          while [ ! -s ended ] || kill -0 "$(cat ended)" 2>&-; do sleep 0.05; done
        fi
        echo $$ >ended
        exec "$0" trace -o t.json -- "$1" static_range "rank$OMPI_COMM_WORLD_RANK" """
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 2]
    rigs.succeed(*launcher, "sh", "-c", script, rigs.COMMAND, PROGRAM, env=no_driver, cwd=tmp_path)
    assert Counter(names_in(tmp_path / "t.json")) == {"inner": 2, "rank0": 1, "rank1": 1}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_that_ends_the_process_still_gives_the_summary(waiting, number):
    process = waiting("summary")
    process.send_signal(number)
    assert 'range "waiting"' in process.communicate(timeout=60)[1]
    assert process.returncode == -number


def test_a_process_that_hangs_has_written_its_timeline(waiting, tmp_path):
    waiting(tmp_path / "t.json")
    rigs.succeed("timeout", 60, "sh", "-c", 'until grep -q waiting "$0"; do sleep 0.05; done', tmp_path / "t.json")
    assert '"name":"waiting"' in (tmp_path / "t.json").read_text()
