"""OpenCL programs that were not rebuilt, on PoCL: pip's PyOpenCL with forked workers, and a program in C."""

import re
import shutil
import signal
import sys
from collections import Counter

import pytest
import rigs
from forwarding import HERE, LIB_OPENCL, compiled, device_work, milliseconds, needs_plain_build, table, timeline

PYTHON = rigs.ROOT / "build-tools" / "bin" / "python"
WORKERS = HERE / "programs" / "with_workers.py"
SUMS = " ".join(str(sum(range(256)) * 1.5**launches) for launches in (1, 2, 3, 4)) + "\n"


@pytest.fixture
def opencl(machine):
    needs_plain_build()
    return machine.with_vendors("pocl").set(XDG_CACHE_HOME=rigs.CACHE / "programs")


@pytest.fixture
def trace_python(opencl):
    if not list(PYTHON.parent.parent.glob("lib/*/site-packages/pyopencl/.libs/libOpenCL-*")):
        rigs.missing(
            "programs", "pip's PyOpenCL, with its renamed libOpenCL, is not installed: run scripts/install-tools"
        )
    return lambda output, *arguments: opencl.run("trace", "-o", output, "--", PYTHON, *arguments)


def test_forked_workers_give_the_same_results_and_are_one_timeline_with_ids_and_ranks(trace_python, opencl):
    assert trace_python("t.json", WORKERS).stdout == rigs.succeed(PYTHON, WORKERS, env=opencl.env) == SUMS
    events = timeline(opencl.folder / "t.json")
    processes = {one["pid"]: one["args"] for one in events if one["name"] == "process_name"}
    assert all(f"process {pid}" in described["name"] for pid, described in processes.items())

    def count_by_rank(chosen):
        return Counter(processes[one["pid"]].get("rank") for one in chosen)

    kernels = [one for one in device_work(opencl.folder / "t.json") if one["name"] == "scale"]
    launches = [one for one in events if one["name"] == "clEnqueueNDRangeKernel"]
    assert count_by_rank(kernels) == count_by_rank(launches) == {1: 1, 2: 2, 3: 3, None: 4}
    for kernel, launch in zip(
        *(sorted(part, key=lambda one: (one["pid"], one["ts"])) for part in (kernels, launches)), strict=True
    ):
        assert kernel["track"].endswith(" queue 1")
        assert launch["ts"] <= kernel["ts"] < launch["ts"] + 60e6


def test_each_worker_prints_its_own_summary(trace_python):
    summaries = trace_python("summary", WORKERS).stderr.split("[gpushim] summary of ")[1:]
    by_rank = {re.match(r"\w+, process \d+(?:, rank (\d))?\n", text)[1]: text for text in summaries}
    assert {rank: table(text, "kernel")["scale"][0] for rank, text in by_rank.items()} == {
        "1": 1,
        "2": 2,
        "3": 3,
        None: 4,
    }
    for text in summaries:
        assert table(text, "copy or other work")["copy host to device, pageable memory"][3] == 1024
        built = table(text, "function")["clBuildProgram"][1]
        assert milliseconds(text, "compiling") >= built > 0
        assert milliseconds(text, "waiting") >= table(text, "function")["clEnqueueReadBuffer"][1] > 0


def test_lines_have_each_workers_id_and_the_kernels_arguments_and_the_source_is_saved(trace_python, opencl):
    opencl.set(GPUSHIM_TRACE_PROGRAMS="saved")
    assert trace_python("lines", WORKERS).stdout == SUMS
    arguments = r"arguments=\(values=0x\w+, factor=1.5, unused=\[3 -4\], scratch=\{64 bytes, no value\}\)"
    pattern = rf"clEnqueueNDRangeKernel\(.*{arguments}\) = CL_SUCCESS .* s(?:, process \d+, rank (\d))?$"
    assert sorted(re.findall(pattern, (opencl.folder / "lines").read_text(), re.M)) == ["", "", "", "", *"122333"]
    [source] = opencl.folder.glob("saved/*.cl")
    assert "kernel void scale(" in source.read_text()
    assert "-DUNUSED=1" in source.with_suffix(".options").read_text()


def test_after_a_keyboard_interrupt_python_has_its_summary_and_dies_of_the_signal(trace_python):
    done = trace_python("summary", "-c", "import pyopencl; pyopencl.get_platforms(); raise KeyboardInterrupt")
    assert done.returncode == -signal.SIGINT
    assert "clGetPlatformIDs" in table(done.stderr, "function")


def test_a_program_keeps_its_own_handler_of_ctrl_c(trace_python):
    script = """
import os, signal, pyopencl
signal.signal(signal.SIGINT, lambda *_: print("handled"))
pyopencl.get_platforms()
os.kill(os.getpid(), signal.SIGINT)
pyopencl.get_platforms()[0].get_devices()"""
    done = trace_python("summary", "-c", script)
    assert (done.returncode, done.stdout) == (0, "handled\n")
    assert "clGetDeviceIDs" in table(done.stderr, "function")


@pytest.fixture
def in_c(opencl):
    return compiled(opencl.folder, "unseen_profiling.c", LIB_OPENCL)


def test_a_program_cannot_tell_that_its_queues_are_profiled(opencl, in_c):
    plain = rigs.succeed(in_c, env=opencl.env)
    assert re.findall(r"profiling (\S+)", plain) == ["-7", "-7", "-7", "-7", "0"]
    done = opencl.succeed("trace", "-o", "summary", "--", in_c)
    assert done.stdout == plain
    copies = table(done.stderr, "copy or other work")
    assert (copies["fill"][0], copies["copy host to device, pinned memory"][3]) == (5, 1024)
    assert done.stderr.endswith("never released: nothing\n")
    assert set(table(done.stderr, "status and function")) == {
        "CL_PROFILING_INFO_NOT_AVAILABLE from clGetEventProfilingInfo",
        "CL_INVALID_BUFFER_SIZE from clCreateBuffer",
        "CL_BUILD_PROGRAM_FAILURE from clBuildProgram",
        "CL_INVALID_COMMAND_BUFFER_KHR from clReleaseCommandBufferKHR",
    }


def test_lines_have_the_status_of_an_object_the_log_of_a_failed_build_and_extension_functions(opencl, in_c):
    lines = opencl.succeed("trace", "--", in_c).stderr
    assert re.search(r"clCreateBuffer\(.*size=0, .*errcode_ret=CL_INVALID_BUFFER_SIZE\) = NULL", lines)
    assert re.search(r"= CL_BUILD_PROGRAM_FAILURE .*\n\[OpenCL\] build log: .*no_such_name", lines)
    assert "clReleaseCommandBufferKHR(command_buffer=NULL) = CL_INVALID_COMMAND_BUFFER_KHR" in lines
    assert "param_name=CL_QUEUE_PROPERTIES_ARRAY" in lines


def test_a_renamed_libopencl_that_is_opened_by_its_path_is_traced_once(opencl):
    renamed = shutil.copy(
        rigs.succeed("cc", "-print-file-name=libOpenCL.so.1").strip(), opencl.folder / "libcl-1a2b.so"
    )
    script = (
        f"import ctypes as c; n = c.c_uint(); c.CDLL('{renamed}').clGetPlatformIDs(0, None, c.byref(n)); print(n.value)"
    )
    done = opencl.succeed("trace", "-o", "summary", "--", sys.executable, "-c", script)
    assert (done.stdout, list(table(done.stderr, "function"))) == ("1\n", ["clGetPlatformIDs"])
