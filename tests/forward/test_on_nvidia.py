"""`gpushim trace` on an NVIDIA GPU, with programs from nvcc and with the frameworks that pip installs."""

import importlib.util
import re
import shutil
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import rigs
from forwarding import HERE, built, device_work, milliseconds, pkg_config_libs, table, timeline

PROGRAMS = HERE / "gpu"
# What runtime.cu runs and prints. Its values are (1 + 200) * 2.5 * -2 + 5 * 3 * 2, and one of them gains 100.
RUNTIME_KERNELS = {"add_one": 200, "maths::scale<float>": 2, "spin": 1, "together": 1, "in_graph": 15}
RUNTIME_OUTPUT = "-975 -875, 3 nodes, cudaErrorMemoryAllocation\n"
FRAMEWORKS = {
    "torch": ("torch", "eager"),
    "torch.compile": ("torch", "compiled"),
    "torch-graph": ("torch", "captured"),
    "cupy": ("cupy",),
    "jax": ("jax",),
    "triton": ("triton",),
}
# Autotuning would choose by the clock, and so change the kernels from run to run.
REPEATABLE = {
    "XLA_FLAGS": "--xla_gpu_autotune_level=0",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "TORCHINDUCTOR_DETERMINISTIC": "1",
}


@pytest.fixture(scope="module")
def toolkit():
    built("both_apis")
    if not shutil.which("nvidia-smi") or not shutil.which("nvcc"):
        rigs.missing("cuda", "there is no NVIDIA GPU, or no nvcc")
    return Path(shutil.which("nvcc")).resolve().parent.parent


def nvcc(folder, *flags):
    rigs.succeed("nvcc", "-std=c++17", "-arch=native", PROGRAMS / "runtime.cu", *flags, "-o", folder / "runtime")
    return folder / "runtime"


@pytest.fixture(scope="module")
def runtime(toolkit, tmp_path_factory):
    return nvcc(tmp_path_factory.mktemp("runtime"))


@pytest.fixture(scope="module")
def counter(toolkit, tmp_path_factory):
    library = tmp_path_factory.mktemp("counter") / "count_kernels.so"
    folders = [toolkit, toolkit / "extras" / "CUPTI"]
    flags = [
        flag
        for folder in folders
        for flag in (f"-I{folder}/include", f"-L{folder}/lib64", f"-Wl,-rpath,{folder}/lib64")
    ]
    rigs.succeed("c++", "-shared", "-fPIC", PROGRAMS / "count_kernels.cpp", *flags, "-lcupti", "-o", library)
    return library


def run(*command, status=0, **settings):
    done = rigs.run(*command, env=rigs.environment(**REPEATABLE, **settings))
    assert done.returncode == status, done.stdout + done.stderr
    return done


def traced(output, *command, **options):
    return run(rigs.COMMAND, "trace", "-o", output, "--", *command, **options)


def framework(package, *arguments):
    if importlib.util.find_spec(package) is None:
        pytest.skip(f"{package} is not installed")
    return (sys.executable, PROGRAMS / f"with_{package}.py", *arguments)


def check_runtime_summary(done):
    assert done.stdout == RUNTIME_OUTPUT
    kernels = table(done.stderr, "kernel")
    assert {name: row[0] for name, row in kernels.items()} == RUNTIME_KERNELS
    assert next(iter(kernels)) == "spin"
    assert kernels["spin"][2] > 19.9  # it spins for 20 ms by the GPU's own clock
    assert "events" not in done.stderr


@pytest.mark.parametrize("flags", [(), ("-cudart", "shared"), ("--default-stream", "per-thread")])
def test_an_nvcc_programs_kernels_are_counted_named_and_timed(toolkit, tmp_path, flags):
    check_runtime_summary(traced("summary", nvcc(tmp_path, *flags), LD_LIBRARY_PATH=library_path(toolkit)))


def library_path(toolkit):
    return ":".join(filter(None, [rigs.environment().get("LD_LIBRARY_PATH"), str(toolkit / "lib64")]))


@pytest.mark.parametrize("cupti", ["on", "off"])
def test_the_summary_has_an_nvcc_programs_copies_waits_failure_and_leak(runtime, cupti):
    summary = traced("summary", runtime, GPUSHIM_CUPTI_LIBRARY=cupti).stderr
    copies = table(summary, "copy or other work")
    assert (
        copies["copy host to device, pageable memory"][3] == copies["copy device to host, pinned memory"][3] == 4 << 20
    )
    assert milliseconds(summary, "waiting for a device") > 15
    assert table(summary, "status and function")["CUDA_ERROR_OUT_OF_MEMORY from cuMemAlloc_v2"] == [1]
    assert "never released: [CUDA] buffer x 1, 12345 bytes" in summary
    assert "1 of 12345 bytes from cuMemAllocAsync," in summary


def test_the_lines_have_each_kind_of_launch_with_its_arguments(runtime):
    lines = traced("1", runtime).stderr
    assert re.search(r'cuLaunchKernel\(f=\w+ "maths::scale<float>", .*arguments=\(2.5, 0x\w+, 1048576\)', lines)
    assert re.search(r'cuLaunchKernelEx\(.*"maths::scale<float>".*gridDim=\[4096 1 1\].*arguments=\(-2, ', lines)
    assert re.search(r'cuLaunchCooperativeKernel\(f=\w+ "together"', lines)
    assert lines.count("] cuGraphLaunch(") == 5


def test_without_cupti_events_time_the_work_and_leave_a_capture_and_a_reset_alone(runtime, tmp_path):
    done = traced(tmp_path / "t.json", runtime, GPUSHIM_CUPTI_LIBRARY="off", RESET_DEVICE=1)
    assert done.stdout == RUNTIME_OUTPUT
    assert "between events, which overstates short kernels" in done.stderr
    counts = Counter(event["name"] for event in device_work(tmp_path / "t.json"))
    assert [counts[name] for name in ("add_one", "spin", "graph", "in_graph")] == [200, 2, 5, 0]


@pytest.mark.parametrize("cupti", ["on", "off"])
def test_each_stream_has_a_track_on_which_work_follows_its_launch(runtime, tmp_path, cupti):
    traced(tmp_path / "t.json", runtime, GPUSHIM_CUPTI_LIBRARY=cupti)
    work = {event["name"]: event for event in device_work(tmp_path / "t.json")}
    assert work["add_one"]["track"] != work["spin"]["track"] == work["together"]["track"]
    calls = timeline(tmp_path / "t.json")
    [launch] = (call for call in calls if call.get("args", {}).get("kernel") == "spin")
    [wait] = (call for call in calls if call["name"] == "cuStreamSynchronize")
    assert launch["ts"] - 50 < work["spin"]["ts"] < work["spin"]["ts"] + work["spin"]["dur"] < wait["ts"] + wait["dur"]


@pytest.mark.parametrize("under_command", [False, True])
def test_a_program_that_nvcc_has_relinked_has_device_times(toolkit, tmp_path, under_command):
    program = nvcc(tmp_path, *pkg_config_libs("gpushim-cuda"))
    assert run(program).stdout == RUNTIME_OUTPUT
    check_runtime_summary(traced("summary", program) if under_command else run(program, GPUSHIM_TRACE="summary"))


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_a_framework_gives_the_same_results_and_the_kernels_are_those_that_cupti_counts(counter, tmp_path, name):
    command = framework(*FRAMEWORKS[name])
    plain = run(*command)  # this also fills the framework's caches, so that the next runs launch the same kernels
    with ThreadPoolExecutor() as pool:
        counting = pool.submit(run, *command, CUDA_INJECTION64_PATH=counter)
        timing_with_events = pool.submit(traced, "summary", *command, GPUSHIM_CUPTI_LIBRARY="off")
        assert traced(tmp_path / "t.json", *command).stdout == plain.stdout
    counted = int(re.search(r"CUPTI counted (\d+)", counting.result().stderr)[1])
    print(f"{name}: CUPTI counted {counted} kernels")

    kernels = Counter(
        one["name"] for one in device_work(tmp_path / "t.json") if not re.match("copy |fill$", one["name"])
    )
    assert kernels.total() == counted > 0
    assert [kernel for kernel in kernels if kernel.startswith("_Z") and len(kernel) < 1000] == []
    calls = timeline(tmp_path / "t.json")
    launches = Counter(call["args"]["kernel"] for call in calls if "kernel" in call.get("args", {}))
    assert set(launches) == set(kernels)
    assert launches == kernels or any(call["name"].startswith("cuGraphLaunch") for call in calls)

    with_events = timing_with_events.result()
    assert with_events.stdout == plain.stdout
    assert milliseconds(with_events.stderr, "was busy, as timed between events") > 0


def test_torch_profiler_sees_the_same_under_the_trace_which_goes_on_with_events(toolkit):
    command = framework("torch", "profiled")
    plain, done = run(*command), traced("summary", *command)
    assert re.match(r"[1-9]\d+ profiled; all timed: True", plain.stdout)
    assert done.stdout == plain.stdout
    assert "the program uses CUPTI itself" in done.stderr
    assert all(row[2] is not None for row in table(done.stderr, "kernel").values())


def test_ctrl_c_in_pytorch_prints_the_summary_with_its_device_times(toolkit):
    command = framework("torch", "interrupted")
    done = traced("summary", *command, status=rigs.run(*command, env=rigs.environment()).returncode)
    assert "KeyboardInterrupt" in done.stderr
    assert milliseconds(done.stderr, "cuda:0 was busy") > 0


def test_cupys_compilations_are_timed_saved_and_have_their_log(toolkit, tmp_path):
    settings = {"GPUSHIM_TRACE_PROGRAMS": tmp_path / "saved", "CUPY_CACHE_DIR": tmp_path / "cache"}
    lines = traced("1", *framework("cupy"), **settings).stderr
    assert re.search(r'\[NVRTC\] build log: .*"no_such_name" is undefined', lines)
    [source] = (file for file in (tmp_path / "saved").glob("*.cu") if "void halve" in file.read_text())
    assert "-arch=" in source.with_suffix(".options").read_text()
    binaries = [*(tmp_path / "saved").glob("*.cubin"), *(tmp_path / "saved").glob("*.fatbin")]
    [halve] = (file for file in binaries if b"halve" in file.read_bytes())
    assert "Function : halve" in rigs.succeed("cuobjdump", "--dump-sass", halve)
