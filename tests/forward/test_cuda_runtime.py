"""A program that takes its functions from cuGetProcAddress, on a fake driver with a fake CUPTI."""

import re
import shutil
import signal
import subprocess

import pytest
import rigs
from forwarding import HERE, calls, cuda_flags, device_work, milliseconds, pkg_config_libs, table, timeline

# like_the_runtime.c runs these kernels: how many, and for how many milliseconds in all. Graphs run six of the last.
KERNELS = {"slow": (1, 5.0), "plain": (200, 2.0), "maths::add<float>": (9, 0.18)}
OUTPUT = f"{210 * 2.5:g} 41 42 1\n"
EVENTS = "timing CUDA's work between events, which overstates short kernels: "


@pytest.fixture
def cuda(machine, fake_toolkit):
    return machine.searching(fake_toolkit)


@pytest.fixture
def trace(cuda, fake_toolkit):
    def run(output, *arguments, library="libcuda.so.1"):
        return cuda.succeed("trace", "-o", output, "--", fake_toolkit / "like_the_runtime", library, *arguments)

    return run


def kernels_in(summary):
    return {name: (row[0], row[2]) for name, row in table(summary, "kernel").items()}


def check_counted_and_timed(done):
    assert done.stdout == OUTPUT
    assert list(kernels_in(done.stderr).items()) == list(KERNELS.items())
    assert "the driver ran 210 kernels" in done.stderr
    assert "events" not in done.stderr


def test_the_result_is_the_same_and_the_kernels_are_the_drivers_ranked_by_device_time(trace, cuda, fake_toolkit):
    assert rigs.succeed(fake_toolkit / "like_the_runtime", "libcuda.so.1", env=cuda.env) == OUTPUT
    check_counted_and_timed(trace("summary"))


def test_a_driver_that_is_opened_by_its_path_under_another_name_is_traced(trace, machine, fake_toolkit):
    renamed = shutil.copy(fake_toolkit / "libcuda.so.1", machine.folder / "libcuda-3f9a1c.so")
    check_counted_and_timed(trace("summary", library=renamed))


def test_the_driver_that_the_setting_names_is_used_where_the_linker_finds_none(trace, machine, fake_toolkit):
    machine.set(LD_LIBRARY_PATH=None, GPUSHIM_CUDA_LIBRARY=fake_toolkit / "libcuda.so.1", GPUSHIM_CUPTI_LIBRARY="off")
    done = trace("summary")
    assert (done.stdout, kernels_in(done.stderr)["plain"][0]) == (OUTPUT, 200)


@pytest.mark.parametrize("cupti", ["on", "off"])
def test_the_summary_has_copies_failures_and_each_leak_with_its_call(trace, machine, cupti):
    machine.set(GPUSHIM_CUPTI_LIBRARY=cupti)
    summary = trace("summary").stderr
    copies = table(summary, "copy or other work")
    # A byte takes a nanosecond, and the second event of a pair a microsecond.
    rates = {"on": (1.0, 1.0), "off": (0.8, 0.67)}[cupti]
    assert copies["copy host to device, pageable memory"][1::2] == [rates[0], 4000]
    assert copies["copy host to device, pinned memory"][1::2] == [rates[1], 2000]
    assert table(summary, "status and function") == {
        "CUDA_ERROR_INVALID_HANDLE from cuLaunchKernel": [1],
        "CUDA_ERROR_OUT_OF_MEMORY from cuMemAllocAsync": [1],
    }
    assert f"peak of device memory: [CUDA] {4000 + 65536 + 131072} bytes" in summary
    sized_leaks = re.findall(r"^  (\d+) of (\d+) bytes from (\w+), first 0x\w+, thread 1 at", summary, re.M)
    assert sized_leaks == [("1", "4000", "cuMemAllocAsync"), ("1", "131072", "cuMemCreate")]


def test_the_device_is_busy_for_as_long_as_its_work_takes(trace):
    assert milliseconds(trace("summary").stderr, "cuda:0 was busy") == pytest.approx(5 + 2 + 0.18 + 0.006)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"GPUSHIM_CUPTI_LIBRARY": "off"}, "GPUSHIM_CUPTI_LIBRARY: it is off"),
        ({"GPUSHIM_CUPTI_LIBRARY": "libm.so.6"}, "it is not CUPTI"),
        ({"FAKE_CUPTI_IS_TAKEN": "1"}, "CUPTI did not start: another client has CUPTI (39)"),
        ({"CUDA_INJECTION64_PATH": "profiler.so"}, "another profiler is attached"),
    ],
)
def test_without_cupti_events_time_the_work_outside_captures_and_the_trace_says_why(trace, machine, settings, reason):
    machine.set(**settings)
    done = trace("summary")
    [warning] = (line for line in done.stderr.splitlines() if EVENTS in line)
    assert reason in warning
    assert done.stdout == OUTPUT
    # Each time has grown by the microsecond of its second event. A graph is timed as a whole.
    assert kernels_in(done.stderr) == {"slow": (1, 5.001), "plain": (200, 2.2), "maths::add<float>": (3, 0.063)}
    assert table(done.stderr, "copy or other work")["graph"][::2] == [3, 0.123]
    assert "was busy, as timed between events" in done.stderr


def test_a_program_that_uses_cupti_gets_its_own_records_and_the_trace_goes_on_with_events(trace):
    done = trace("summary", "profile")
    assert done.stdout.startswith("profiled 7\n")
    assert EVENTS + "the program uses CUPTI itself" in done.stderr
    assert kernels_in(done.stderr) == KERNELS | {"slow": (8, 12.007)}


def test_a_program_is_told_if_the_trace_has_started_another_copy_of_cupti_than_its_own(trace, machine, fake_toolkit):
    other = machine.folder / "libcupti.so.12"
    other.write_bytes((fake_toolkit / "libcupti.so.13").read_bytes().replace(b"libcupti.so.13", b"libcupti.so.12"))
    machine.set(GPUSHIM_CUPTI_LIBRARY=other)
    assert (
        f'the trace has started "{other}" and not "{fake_toolkit}/libcupti.so.13"' in trace("summary", "profile").stderr
    )


def test_with_timing_off_kernels_are_counted_and_nothing_else_is_loaded(trace, machine):
    machine.set(GPUSHIM_TRACE_TIMING="off", GPUSHIM_CUPTI_LIBRARY="libm.so.6")
    summary = trace("summary").stderr
    assert kernels_in(summary) == {"slow": (1, None), "plain": (200, None), "maths::add<float>": (3, None)}
    assert "CUPTI" not in summary


@pytest.mark.parametrize("cupti", ["on", "off"])
def test_each_stream_has_a_track_and_work_follows_its_launch(trace, machine, cupti):
    machine.set(GPUSHIM_CUPTI_LIBRARY=cupti)
    trace("t.json")
    work, events = device_work(machine.folder / "t.json"), timeline(machine.folder / "t.json")
    tracks = {name: {one["track"] for one in work if one["name"] == name} for name in KERNELS}
    assert [len(tracks[name]) for name in KERNELS] == [1, 1, 2]
    assert len(set().union(*tracks.values())) == 3
    assert all(one["track"].startswith("cuda:0 stream ") for one in work)
    [launch] = (one for one in events if one.get("args", {}).get("kernel") == "slow")
    [slow] = (one for one in work if one["name"] == "slow")
    assert launch["ts"] - 1000 < slow["ts"] < launch["ts"] + 1e6


def test_lines_name_the_arguments_of_every_function_and_give_a_kernels_values(trace):
    lines = trace("1").stderr
    for expected in [
        r'cuLaunchKernel\(f=\w+ "plain", gridDimX=4, .*, arguments=\(step=2.5, total=0x\w+, us=0xa\)\) = CUDA_SUCCESS',
        r'cuLaunchKernel\(f=\w+ "slow", .*, arguments=\(2.5, 0x\w+, 5000\)\)',
        r'cuLaunchKernelEx\(config=\w+, f=\w+ "maths::add<float>", .*gridDim=\[8 1 1\], blockDim=\[64 1 1\], ',
        r'cuLaunchKernel_ptsz\(f=\w+ "maths::add<float>"',
        r"cuStreamBeginCapture_v2\(hStream=0x\w+, mode=CU_STREAM_CAPTURE_MODE_GLOBAL\)",
        r"cuStreamCreate\(phStream=0x\w+, Flags=CU_STREAM_NON_BLOCKING\)",
        r"cuMemAllocAsync\(dptr=0x\w+, bytesize=4000, hStream=0x\w+\)",
        r'cuGetProcAddress_v2\(symbol="cuFromTheFuture", .*unknown to gpushim and not traced\)',
    ]:
        assert re.search(expected, lines), expected
    assert calls(lines).count("cuStreamQuery") == 1


def test_only_lines_have_the_queries_of_the_current_context(trace):
    assert "cuCtxGetDevice(device=0)" in trace("1").stderr
    assert "cuCtxGetDevice" not in table(trace("summary").stderr, "function")


def test_the_log_of_a_failed_load_follows_its_line_though_the_program_asked_for_none(trace):
    lines = trace("1", "broken").stderr
    log = "[CUDA] build log: line 2; error : nonsense\n[CUDA] build log: ptxas fatal\n"
    assert re.search(r"= CUDA_ERROR_INVALID_PTX .*\n" + re.escape(log), lines)


def test_each_program_is_saved_with_its_options(trace, machine):
    machine.set(GPUSHIM_TRACE_PROGRAMS="saved é/programs")
    trace("summary", "broken")
    saved = {
        file.read_text(): file.with_suffix(".options").read_text() for file in machine.folder.glob("saved é/*/*.ptx")
    }
    assert sorted(saved.values()) == ["", "CU_JIT_OPTIMIZATION_LEVEL=3\n"]
    assert saved[".version 8.0\nnonsense"] == ""


def test_switching_the_saving_of_programs_on_chooses_a_folder(trace, machine):
    machine.set(GPUSHIM_TRACE_PROGRAMS=1)
    trace("summary")
    assert len(list(machine.folder.glob("gpushim-programs/*.ptx"))) == 1


def test_a_folder_for_programs_that_cannot_be_made_gives_one_warning(trace, machine):
    (machine.folder / "file").touch()
    machine.set(GPUSHIM_TRACE_PROGRAMS="file/programs")
    done = trace("summary", "broken")
    assert (done.stdout, done.stderr.count("GPUSHIM_TRACE_PROGRAMS: cannot write")) == (OUTPUT, 1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_program_that_is_interrupted_prints_its_summary_and_dies_of_the_signal(cuda, fake_toolkit, number):
    command = [rigs.COMMAND, "trace", "-o", "summary", "--", fake_toolkit / "like_the_runtime", "libcuda.so.1", "wait"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # The tests may run in the background, where a shell has SIGINT ignored.
    with subprocess.Popen(["env", "--default-signal=INT", *command], env=cuda.env, **pipes) as program:
        assert program.stdout.readline() == OUTPUT
        program.send_signal(number)
        assert kernels_in(program.communicate(timeout=60)[1]) == KERNELS
    assert program.returncode == -number


@pytest.mark.parametrize("under_command", [False, True])
def test_a_program_that_nvcc_has_relinked_has_device_times(cuda, under_command):
    if not shutil.which("nvcc"):
        rigs.missing("ptxas", "nvcc is not on PATH")
    program = cuda.folder / "relinked"
    rigs.succeed("cc", "-c", *cuda_flags(), HERE / "like_the_runtime.c", "-o", f"{program}.o")
    # pip's nvcc looks for its libraries in the wrong folder.
    runtime_folder = f"-L{shutil.which('nvcc').removesuffix('bin/nvcc')}lib"
    rigs.succeed("nvcc", f"{program}.o", runtime_folder, *pkg_config_libs("gpushim-cuda"), "-o", program)
    command = [rigs.COMMAND, "trace", "--"] if under_command else []
    check_counted_and_timed(rigs.run(*command, program, "libcuda.so.1", env=cuda.env | {"GPUSHIM_TRACE": "summary"}))
