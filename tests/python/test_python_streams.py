"""Which stream a launch goes on, and which events it needs. A stand-in for CuPy has the tensors, on the fake driver."""

import re
import textwrap

import pytest
import rigs
from fake_machine import fake

PRELUDE = f"""
    import ctypes, sys, types
    device = gpushim.device("cuda")
    saxpy = device.load_file("{rigs.ROOT / "tests/drivers/kernels/card.ptx"}").saxpy
    cuda = ctypes.CDLL("{fake("cuda")}")
    context = ctypes.c_void_p()
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    cuda.cuCtxSetCurrent(context)

    class Stream(ctypes.c_void_p):
        ptr = property(lambda self: self.value or 0)
        def __cuda_stream__(self):
            return 0, self.ptr

    class ndarray:
        def __init__(self, *values):
            self.array = device.array(values, "float32")
            address = self.array.__cuda_array_interface__["data"][0]
            self.data = types.SimpleNamespace(ptr=address, device_id=0)
            self.nbytes, self.shape, self.dtype = self.array.nbytes, self.array.shape, self.array.dtype
            self.__dlpack__, self.__dlpack_device__ = self.array.__dlpack__, self.array.__dlpack_device__

    legacy, side, other = Stream(), Stream(), Stream()
    for stream in (side, other):
        cuda.cuStreamCreate(ctypes.byref(stream), 1)
    current = side
    streams = types.SimpleNamespace(get_current_stream=lambda index: current)
    sys.modules["cupy"] = types.SimpleNamespace(ndarray=ndarray, cuda=streams)
    x, y, own = ndarray(1, 2), ndarray(10, 20), device.array([1, 2], "float32")
    device.queue.wait()
"""


@pytest.fixture
def run(python, no_driver):
    env = no_driver | {"GPUSHIM_CUDA_LIBRARY": str(fake("cuda"))}
    return lambda script: python(textwrap.dedent(PRELUDE) + textwrap.dedent(script), env)


@pytest.mark.parametrize(
    ("setting", "call", "stream", "waits"),
    [
        ("", "saxpy(2, x, y, size=2)", "side", False),
        ("current = legacy", "saxpy(2, x, y, size=2)", "legacy", False),
        ("ndarray._c_contiguous = True", "saxpy(2, x, y, size=2)", "side", False),
        ("", "saxpy(2, x, y, size=2, queue=side)", "side", False),
        ("", "saxpy(2, own, y, size=2)", "side", False),
        ("own.copy_from(x.array)", "saxpy(2, own, y, size=2)", "side", True),
        ("", "saxpy(2, own, y.array, size=2, queue=other)", "other", False),
        ("", "saxpy(2, x, y, size=2, queue=other)", "default", True),
        ("", "saxpy(2, x, y, size=2, queue=device.queue)", "default", True),
    ],
)
def test_a_launch_goes_on_the_tensors_stream_unless_it_is_given_another(run, setting, call, stream, waits):
    printed = run(f"""
        {setting}
        with gpushim.record_trace() as events:
            {call}
        names = {{hex(side.ptr): "side", hex(other.ptr): "other", "0x1": "legacy"}}
        print(*y.array.tolist())
        for event in events:
            if event.name == "cuLaunchKernel":
                print(names.get(event.line.split("hStream=")[1].split(",")[0], "default"))
            elif event.name == "cuStreamWaitEvent":
                print("wait")""")
    assert printed[:2] == ["12.0", "24.0"]
    assert [word for word in printed[2:] if word != "wait"] == [stream]
    assert ("wait" in printed) == waits


def test_a_capture_takes_launches_and_exports_and_refuses_the_rest_by_name(run):
    printed = run("""
        cuda.cuStreamBeginCapture_v2(side, 0)
        saxpy(2, x, y, size=2)
        saxpy(1, own, y, size=2)
        own.__dlpack__(stream=side.ptr)
        del own
        for call in (lambda: saxpy(2, x, y, size=2, queue=device.queue), lambda: gpushim.from_dlpack(x)):
            try:
                call()
            except gpushim.Error as error:
                print(error.status, error, "|")
        graph, executable = ctypes.c_void_p(), ctypes.c_void_p()
        print(cuda.cuStreamEndCapture(side, ctypes.byref(graph)), *y.array.tolist())
        cuda.cuGraphInstantiateWithFlags(ctypes.byref(executable), graph, 0)
        cuda.cuGraphLaunch(executable, side)
        print(*y.array.tolist())""")
    with_queue, imported, rest = " ".join(printed).split(" | ")
    assert re.match("unsupported saxpy: .*parameter 1.* needs an event on its stream", with_queue)
    assert imported.startswith("unsupported the tensor needs an event on its stream, which a graph capture")
    assert rest == "0 10.0 20.0 13.0 26.0"


def test_a_stream_is_refused_for_a_kernel_that_is_not_on_cuda(gpushim, host):
    class Stream:
        def __cuda_stream__(self):
            return 0, 0

    add, x = host.load_file(rigs.ROOT / "tests/bindings/kernels.cl").add, host.zeros(1, "float32")
    with pytest.raises(gpushim.Error, match="`queue` is a CUDA stream, and the kernel is on host"):
        add(x, 1, size=1, queue=Stream())
    with pytest.raises(TypeError, match="gpushim.Queue or another library's CUDA stream, not int"):
        add(x, 1, size=1, queue=0)
