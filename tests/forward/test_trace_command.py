"""`gpushim trace`, on programs that were not rebuilt."""

import json
import shutil
import signal
import sys

import pytest
import rigs
from fake_machine import SAXPY as SAXPY_ARGUMENTS
from fake_machine import SAXPY_CL, fake
from forwarding import (
    ASKED_BY_TRACE,
    INTERPOSER,
    NOT_RECEIVED_BY_FAKES,
    SAXPY,
    built,
    calls,
    linked_to_drivers,
    needs_plain_build,
)

COUNT_PLATFORMS = """
import ctypes, os, sys
os.chdir("/")
count = ctypes.c_uint(99)
print(ctypes.CDLL(sys.argv[1]).clGetPlatformIDs(0, None, ctypes.byref(count)), count.value)
"""


def count_platforms_command(name="libOpenCL.so.1"):
    """The end of a command line, for a script that opens libOpenCL itself and counts its platforms."""
    needs_plain_build()
    return ("--", sys.executable, "-c", COUNT_PLATFORMS, name)


def test_a_linked_program_prints_the_same_and_its_calls_are_those_that_the_drivers_received(machine):
    program = linked_to_drivers(machine.folder, "both_apis.c")
    machine.searching(machine.install("cuda", "lib/libcuda.so.1").parent).set(GPUSHIM_OPENCL_LIBRARY=fake("discrete"))
    done = machine.set(FAKE_CUDA_DEVICES=1).succeed("trace", "-o", "calls.txt", "--", program, *SAXPY)
    assert (done.stdout, done.stderr) == ("cuda: 12 24 36\nFake platform discrete: 12 24 36\n", "")
    traced = [
        name
        for name in calls((machine.folder / "calls.txt").read_text())
        if name not in NOT_RECEIVED_BY_FAKES | ASKED_BY_TRACE
    ]
    assert traced == [event for _, event in machine.events() if event not in {"loaded", "probed", *ASKED_BY_TRACE}]


def test_calls_go_through_the_real_libopencl(machine):
    program = linked_to_drivers(machine.folder, "both_apis.c")
    done = machine.with_vendors("pocl").succeed("trace", "--", program, *SAXPY)
    assert done.stdout.splitlines()[1] == "Portable Computing Language: 12 24 36"
    traced = calls(done.stderr, "OpenCL")
    assert (traced[0], traced.count("clSetKernelArg"), traced[-1]) == ("clGetPlatformIDs", 3, "clReleaseContext")


@pytest.mark.parametrize("name", ["libOpenCL.so.1", "libOpenCL.so"])
def test_a_program_that_opens_libopencl_in_another_folder_is_traced_to_the_file_named(machine, name):
    done = machine.with_vendors("discrete").succeed("trace", "-o", "é b.txt", *count_platforms_command(name))
    assert done.stdout == "0 1\n"
    assert calls((machine.folder / "é b.txt").read_text()) == ["clGetPlatformIDs"]


@pytest.mark.parametrize("name", ["libcuda.so.1", "libcuda.so"])
def test_a_program_that_opens_libcuda_is_traced(machine, name):
    needs_plain_build()
    built("both_apis")
    script = f"import ctypes; print(ctypes.CDLL('{name}').cuInit(0))"
    done = machine.with_cuda().succeed("trace", "--", sys.executable, "-c", script)
    assert (done.stdout, calls(done.stderr)) == ("0\n", ["cuInit"])


def test_the_output_named_summary_prints_a_table_and_writes_no_file(machine):
    done = machine.with_vendors("discrete").succeed("trace", "-o", "summary", *count_platforms_command())
    assert "clGetPlatformIDs" in done.stderr
    assert calls(done.stderr) == []
    assert not (machine.folder / "summary").exists()


def test_a_json_file_gets_a_chrome_trace(machine):
    machine.with_vendors("discrete").succeed("trace", "-o", "calls.json", *count_platforms_command())
    trace = json.loads((machine.folder / "calls.json").read_text())
    events = trace["traceEvents"] if isinstance(trace, dict) else trace
    assert [event.get("name") for event in events].count("clGetPlatformIDs") == 1


def test_the_interposer_never_takes_itself_for_the_driver(machine):
    machine.with_vendors("discrete").set(GPUSHIM_OPENCL_LIBRARY=INTERPOSER)
    assert machine.succeed("trace", *count_platforms_command()).stdout == "-1001 0\n"


def test_one_trace_may_run_inside_another(machine):
    done = machine.with_vendors("discrete").succeed("trace", "--", rigs.COMMAND, "trace", *count_platforms_command())
    assert (done.stdout, calls(done.stderr)) == ("0 1\n", ["clGetPlatformIDs"])


def test_a_program_that_uses_gpushim_has_each_call_traced_once(machine):
    done = machine.with_vendors("discrete").succeed("trace", "--", rigs.COMMAND, "run", SAXPY_CL, *SAXPY_ARGUMENTS)
    assert json.loads(done.stdout)["buffers"][-1]["values"] == [12, 24, 36]
    assert calls(done.stderr).count("clEnqueueNDRangeKernel") == 1


@pytest.mark.parametrize(("script", "status"), [("exit 0", 0), ("exit 42", 42), ("kill -TERM $$", -signal.SIGTERM)])
def test_the_commands_exit_status_is_passed_on(machine, script, status):
    assert machine.run("trace", "--", "sh", "-c", script).returncode == status


def test_the_commands_arguments_reach_it_unchanged(machine):
    arguments = ["a b", "", "$HOME", "*", "[1,2]", "-3", "--", "--help", "-o", "é;'\""]
    assert machine.succeed("trace", "--", "printf", r"%s\n", *arguments).stdout.splitlines() == arguments


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ((), 2, "a command is needed"),
        (("--",), 2, "a command is needed"),
        (("clinfo",), 2, "the command goes after --"),
        (("--", "no such program"), 1, "no such program"),
    ],
)
def test_a_bad_command_line_is_explained(machine, arguments, status, message):
    done = machine.run("trace", *arguments)
    assert done.returncode == status
    assert message in done.stderr


def installed_in(machine, name, with_library=True):
    prefix = machine.folder / name
    (prefix / rigs.OPTIONS["bindir"]).mkdir(parents=True)
    machine.command = shutil.copy(rigs.COMMAND, prefix / rigs.OPTIONS["bindir"])
    if with_library:
        (prefix / rigs.OPTIONS["libdir"] / "gpushim").mkdir(parents=True)
        shutil.copy(INTERPOSER, prefix / rigs.OPTIONS["libdir"] / "gpushim")
    return machine


def test_an_installation_works_from_a_folder_with_spaces(machine):
    done = installed_in(machine, "my tools é").with_vendors("discrete").succeed("trace", *count_platforms_command())
    assert (done.stdout, calls(done.stderr)) == ("0 1\n", ["clGetPlatformIDs"])


def test_a_build_without_cuda_h_says_so_where_there_is_a_cuda_driver(machine):
    installed_in(machine, "tools").searching(machine.install("cuda", "lib/libcuda.so.1").parent)
    assert "built without cuda.h" in machine.succeed("trace", "--", "true").stderr


@pytest.mark.parametrize(("name", "with_library", "message"), [("a:b", True, "colon"), ("tools", False, "reinstall")])
def test_an_installation_that_cannot_trace_says_why(machine, name, with_library, message):
    done = installed_in(machine, name, with_library).run("trace", "--", "true")
    assert done.returncode == 1
    assert message in done.stderr


def test_a_percent_sign_in_the_working_folder_is_not_expanded(machine):
    machine.with_vendors("discrete")
    machine.folder = machine.folder / "50%pure"
    machine.folder.mkdir()
    machine.succeed("trace", "-o", "calls.txt", *count_platforms_command())
    assert calls((machine.folder / "calls.txt").read_text()) == ["clGetPlatformIDs"]
