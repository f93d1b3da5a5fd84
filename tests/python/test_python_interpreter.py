"""The package under signals, fork, garbage collection and interpreter exit. Each test runs its own process."""

import json
import shutil
import signal
import sys

import pytest
import rigs
from fake_machine import fake
from manual import sample

KERNELS = rigs.ROOT / "tests" / "bindings" / "kernels.cl"
LOAD = f"program = gpushim.load_file({str(KERNELS)!r}); device = program.device"


@pytest.fixture(params=["opencl", "host"])
def env(request, pocl):
    return pocl | {"GPUSHIM_DEVICE": request.param}


def test_the_saxpy_example_prints_its_result(python, env):
    assert python((rigs.ROOT / "examples" / "saxpy.py").read_text(), env) == ["[12.", "24.", "36.]"]


def test_importing_opens_no_driver(python, pocl):
    probe = "print('pocl' in open('/proc/self/maps').read())"
    script = f"{probe}; gpushim.devices(); {probe}"
    assert python(script, pocl) == ["False", "True"]


@pytest.mark.parametrize("wait", ["device.queue.wait()", "state.numpy()", "state.sum()", "gpushim.linalg.det(matrix)"])
def test_a_wait_lets_threads_run_and_is_interrupted(python, env, wait):
    script = f"""
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
        {LOAD}
        state, matrix = device.zeros(1, "uint32"), device.zeros((1, 1), "float32")
        program.spin(state, 10**12, size=1)
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            {wait}
        except KeyboardInterrupt:
            print("interrupted", device.queue.wait(timeout=0.01), flush=True)
        os._exit(0)"""
    assert python(script, env) == ["interrupted", "False"]


def test_a_call_that_is_blocked_by_earlier_work_is_interrupted(python, pocl):
    script = f"""
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
        signal.signal(signal.SIGUSR1, lambda *_: print((other + 1).sum()))  # it raises nothing, so the call goes on
        {LOAD}
        state, other = device.zeros(1, "uint32"), gpushim.device("opencl").zeros(1, "int32")
        (other + 1).sum()
        program.spin(state, 10**12, size=1)
        def fill_the_queue():
            while True:
                program.spin(state, 1, size=1)
        for call in (
            lambda: state.copy(other.device),
            lambda: other.device.queue.after(device.queue.record()),
            fill_the_queue,
            lambda: state.fill(1),
        ):
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGUSR1]).start()
            threading.Timer(0.6, os.kill, [os.getpid(), signal.SIGINT]).start()
            try:
                call()
            except KeyboardInterrupt:
                print("interrupted", flush=True)
        os._exit(0)"""
    assert python(script, pocl | {"GPUSHIM_DEVICE": "host"}, timeout=60) == ["1", "interrupted"] * 4


def test_the_interpreter_keeps_its_signal_handlers(python, env):
    script = f"""
        import os, signal
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
        for number in (signal.SIGFPE, signal.SIGTERM, signal.SIGUSR1):
            signal.signal(number, lambda *_: print("handled"))
        {LOAD}
        program.divide(device.array([7], "int32"), 0, size=1)
        device.queue.wait()
        for number in (signal.SIGFPE, signal.SIGTERM, signal.SIGUSR1):
            signal.raise_signal(number)"""
    assert python(script, env) == ["handled"] * 3


def test_a_forked_child_gets_an_error_for_inherited_arrays_and_falls_back_to_host(python, pocl):
    script = """
        import multiprocessing
        def work(inherited):
            try:
                return (x if inherited else gpushim.device().array([1, 2])).sum(), gpushim.device().id
            except gpushim.Error as error:
                return error.status, "-"
        def fork(inherited):
            with multiprocessing.get_context("fork").Pool(1) as pool:
                print(*pool.apply(work, [inherited]))
        fork(False)
        x = gpushim.device().array([3, 4])
        fork(True), fork(False)
        print(x.sum())"""
    assert python(script, pocl) == ["3", "opencl:0", "forked", "-", "3", "host", "7"]


def test_exit_is_clean_with_live_handles_and_queued_work(python, env):
    script = f"""
        import atexit, threading
        {LOAD}
        x, late, graph = device.zeros(9, "float32"), [device.zeros(9)], device.new_graph()
        shared = gpushim.from_dlpack(np.zeros(3)), np.from_dlpack(gpushim.device("host").zeros(3))
        x.device.cycle = x, program, shared
        atexit.register(lambda: print(late.pop().sum()))
        threading.Thread(target=[device.zeros(9)].clear).start()
        for _ in range(100):
            program.add(x, 1, size=9)"""
    assert python(script, env) == ["0.0"]


@pytest.mark.parametrize(
    "work",
    [
        "y + y",
        "with gpushim.record_trace(): y + y",
        "cycle = [device.empty(300 << 20, 'uint8')]; cycle.append(cycle)",
        "device.load('kernel void k(global int* x) { *x = %d; }' % next(count))",
    ],
    ids=["arithmetic", "listener", "collector", "build"],
)
def test_exit_is_clean_while_a_daemon_thread_is_in_a_call(python, env, work):
    script = f"""
        import itertools, threading, time
        device, count, has_run = gpushim.device(), itertools.count(), threading.Event()
        y = device.zeros(64)
        def loop():
            while True:
                {work}
                has_run.set()
        class SlowToEnd:  # gives the thread time to ask for the GIL while the interpreter finalizes
            def __del__(self, sleep=time.sleep):
                sleep(0.05)
        gpushim.slow_to_end = SlowToEnd()
        threading.Thread(target=loop, daemon=True).start()
        print(has_run.wait(60))
        time.sleep(0.02)"""
    assert python(script, env | {"GPUSHIM_CACHE": "off"}) == ["True"]


def test_a_daemon_thread_that_runs_out_of_memory_during_exit_ends_quietly(python, no_driver):
    script = """
        import atexit, gc, threading
        gc.disable()
        device = gpushim.device("host")
        def make_garbage():
            while True:
                cycle = [device.empty(device.memory // 16, "uint8")]
                cycle.append(cycle)
        atexit._run_exitfuncs()
        thread = threading.Thread(target=make_garbage, daemon=True)
        thread.start()
        thread.join(60)
        print(thread.is_alive())"""
    assert python(script, no_driver) == ["False"]


def test_threads_drop_exported_tensors_while_a_trace_is_recorded(python, no_driver):
    script = """
        from concurrent.futures import ThreadPoolExecutor
        device = gpushim.device("cuda")
        def export(_):
            device.zeros(4, "int32").__dlpack__()
        with gpushim.record_trace() as events, ThreadPoolExecutor(3) as pool:
            list(pool.map(export, range(600)))
        print(sum(event.name == "gpushim_buffer_create" for event in events))"""
    assert python(script, no_driver | {"GPUSHIM_CUDA_LIBRARY": str(fake("cuda"))}) == ["600"]


def test_exit_waits_for_a_daemon_thread_that_is_building(python, no_driver, tmp_path):
    script = """
        import os, threading, time
        device = gpushim.device("host")
        device.load("kernel void first() {}")
        print(sum(len(files) for _, _, files in os.walk(os.environ["GPUSHIM_CACHE"])))
        with gpushim.record_trace() as events:
            threading.Thread(target=device.load, args=["kernel void second() {}"], daemon=True).start()
            while not any(event.kind == "note" for event in events):  # the build's cache lookup
                time.sleep(0.001)"""
    cache = tmp_path / "cache"
    (before,) = python(script, no_driver | {"GPUSHIM_CACHE": str(cache)})
    assert sum(path.is_file() for path in cache.rglob("*")) > int(before)


def test_arrays_in_cycles_are_collected_before_device_memory_piles_up(python, env):
    script = """
        import gc
        gc.disable()
        device = gpushim.device()
        before, peak = device.free_memory, 0
        for _ in range(64):
            cycle = [device.empty(32 << 20, "uint8")]
            cycle.append(cycle)
            peak = max(peak, before - device.free_memory)
        print(peak >> 20)"""
    (peak,) = python(script, env)
    assert 32 <= int(peak) <= 320


def test_dropped_arrays_never_run_a_device_out_of_memory(python, no_driver):
    script = """
        import gc
        gc.disable()
        for _ in range(100):
            cycle = [gpushim.device("cuda").zeros(16 << 20, "uint8")]
            cycle.append(cycle)
        try:
            kept = [gpushim.device("cuda").empty(16 << 20, "uint8") for _ in range(100)]
        except gpushim.Error as error:
            print(error.status)"""
    assert python(script, no_driver | {"GPUSHIM_CUDA_LIBRARY": str(fake("cuda"))}) == ["out_of_memory"]


def test_libraries_that_pip_installed_are_tried(python, no_driver, tmp_path):
    library = tmp_path / "site" / "nvidia" / "cu13" / "lib" / "libcuda.so.1"
    library.parent.mkdir(parents=True)
    shutil.copy(fake("cuda"), library)
    env = no_driver | {"PYTHONPATH": str(tmp_path / "site"), "GPUSHIM_CUDA_LIBRARY": ""}
    if python("print(gpushim.driver('cuda').ok)", env | {"PYTHONPATH": ""}) == ["True"]:
        pytest.skip("this machine has a CUDA driver, which comes first")
    assert python("print(gpushim.driver('cuda').attempts[-1].path)", env) == [str(library)]


def test_each_rank_takes_a_device_and_writes_a_trace(python, tmp_path):
    if shutil.which("mpirun") is None:
        rigs.missing("mpi", "mpirun is not installed")
    env = rigs.only_vendors(
        tmp_path, rigs.POCL, POCL_DEVICES="pthread pthread", PYTHONPATH=rigs.BUILD / "bindings/python"
    )
    options = ["--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "--mca", "pml", "ob1", "-n", 2]
    done = rigs.run("mpirun", *options, sys.executable, rigs.ROOT / "examples" / "ranks.py", env=env, cwd=tmp_path)
    assert done.stdout.split() == ["opencl:0", "opencl:1", str(sum(n * n for n in range(1000)))], done.stderr
    for rank in range(2):
        trace = json.loads((tmp_path / f"rank-{rank}.json").read_text())
        assert f"rank {rank}" in {
            event.get("name") for event in (trace if isinstance(trace, list) else trace["traceEvents"])
        }


def test_a_vendor_that_aborts_is_left_out(python, tmp_path):
    env = rigs.only_vendors(tmp_path, fake("aborts"), rigs.POCL, GPUSHIM_CACHE="off")
    assert python("print(gpushim.device().id)", env) == ["opencl:0"]


def test_the_manuals_sample_prints_its_results(python, pocl):
    assert " ".join(python(sample("python", "python"), pocl)).startswith("[12. 24. 36.] 168.0 6.81")


def test_a_keyboard_interrupt_still_gives_the_summary(no_driver):
    env = no_driver | {"GPUSHIM_TRACE": "summary", "PYTHONPATH": str(rigs.python_package())}
    done = rigs.run(sys.executable, "-c", "import gpushim; gpushim.device(); raise KeyboardInterrupt", env=env)
    assert done.returncode == -signal.SIGINT
    assert "[gpushim] gpushim_device_select" in done.stderr
