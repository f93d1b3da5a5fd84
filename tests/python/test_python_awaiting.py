"""Events and queues in asyncio, and their futures."""

import asyncio
import sys
import threading

import numpy as np
import pytest
import rigs
from fake_machine import fake

HOLD = "kernel void hold(volatile global int* go) { while (!*go) {} }"


def test_an_event_and_a_queue_can_be_awaited(device):
    async def double(values):
        x = device.array(values, "float32") * 2
        await device.queue.record()
        x += 1
        await device.queue
        return x.tolist()

    async def main():
        return await asyncio.gather(double([1, 2]), double([3]))

    assert asyncio.run(main()) == [[3, 5], [7]]


def test_the_loop_runs_while_work_is_awaited_and_a_timeout_leaves_the_work_alone(gpushim, host):
    go, queue = np.zeros(1, "int32"), host.new_queue()
    host.load(HOLD).hold(gpushim.from_dlpack(go), size=1, queue=queue)
    event = queue.record()

    async def main():
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(event, 0.05)
        asyncio.get_running_loop().call_later(0.05, go.fill, 1)
        await event
        return go[0]

    try:
        assert asyncio.run(main()) == 1
    finally:
        go[0] = 1
    assert event.wait(timeout=0)


def test_a_futures_callback_runs_on_another_thread_and_may_call_gpushim(gpushim, host):
    go, x, queue = np.zeros(1, "int32"), host.array([1, 2]), host.new_queue()
    host.load(HOLD).hold(gpushim.from_dlpack(go), size=1, queue=queue)
    future, seen, called = queue.completion(), [], threading.Event()
    future.add_done_callback(lambda _: seen.append((threading.get_ident(), (x * 2).tolist())) or called.set())
    was_cancelled = future.cancel()
    go[0] = 1
    assert called.wait(60)
    assert not was_cancelled
    assert seen[0][0] != threading.get_ident()
    assert seen[0][1] == [2, 4]


def test_awaiting_a_kernel_that_faults_raises_its_error(python, no_driver):
    script = f"""
        import asyncio, ctypes
        device, hold = gpushim.device("cuda"), ctypes.CDLL("{fake("cuda")}").fake_cuda_hold
        fault = device.load_file("{rigs.ROOT / "tests/drivers/kernels/card.ptx"}").fault
        async def main():
            hold(True)
            fault(size=1)
            asyncio.get_running_loop().call_later(0.05, hold, False)
            try:
                await device.queue
            except gpushim.Error as error:
                print(error.status)
        asyncio.run(main())"""
    assert python(script, no_driver | {"GPUSHIM_CUDA_LIBRARY": str(fake("cuda"))}) == ["device_lost"]


def test_the_interpreter_exits_and_forks_with_callbacks_pending(python, no_driver):
    script = f"""
        import os, warnings
        warnings.simplefilter("ignore")  # of a fork among threads
        host = gpushim.device("host")
        pending = host.new_queue()
        host.queue.completion().result()
        host.load("{HOLD}").hold(host.zeros(1, "int32"), size=1, queue=pending)
        for _ in range(100):
            pending.completion().add_done_callback(print)
        if os.fork() == 0:
            print(gpushim.device("host").queue.completion().result(60), flush=True)
            os._exit(0)
        print(os.wait()[1])"""
    assert python(script, no_driver) == ["None", "0"]


def test_a_future_is_refused_once_its_callback_could_not_be_made(no_driver):
    script = """if True:
        import atexit
        atexit.register(lambda: gpushim.device("host").queue.completion().result())
        import gpushim"""
    done = rigs.run(
        sys.executable, "-c", script, env=no_driver | {"PYTHONPATH": str(rigs.python_package())}, timeout=60
    )
    assert "RuntimeError: gpushim makes no callbacks once the interpreter is exiting" in done.stderr
