"""PyTorch, CuPy, JAX and Numba themselves. Each test is skipped where its library is missing."""

import os
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import rigs
from manual import sample

HERE = Path(__file__).parent
KERNELS = rigs.ROOT / "tests" / "bindings" / "kernels.cl"
SLOW = """
extern "C" __global__ void slow_add(void* memory, unsigned short amount) {
  unsigned short* x = (unsigned short*)memory;
  const unsigned short before = x[threadIdx.x];
  for (const long long start = clock64(); clock64() - start < 100000000;) {}
  x[threadIdx.x] = before + amount;
}"""


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture(params=["cpu", "cuda"])
def place(request, torch):
    """A device of PyTorch's, and the same one of gpushim's."""
    return request.param, request.getfixturevalue("host" if request.param == "cpu" else "cuda")


def python_frames_in(call):
    call()
    frames = []
    sys.setprofile(lambda frame, event, _: frames.append(frame.f_code.co_name) if event == "call" else None)
    call()
    sys.setprofile(None)
    return frames[1:]  # the first is `call` itself


def test_the_manuals_sample_prints_its_result(python, torch, place):
    script = sample("frameworks", "python")
    if place[0] == "cpu":
        script = script.replace('device="cuda"', 'device="cpu"').replace('"cuda"', '"host"')
    assert " ".join(python(script, rigs.environment())).startswith("tensor([3., 3., 3.]")


def test_a_launch_on_torch_tensors_and_parameters_has_no_python_frame(torch, place):
    name, device = place
    carry = device.load_file(KERNELS).carry
    x, y = torch.nn.Parameter(torch.arange(6.0, device=name)), torch.zeros(2, 4, device=name)
    row = y[1]
    frames = python_frames_in(lambda: carry(x, row, size=3))
    assert y.tolist() == [[0, 0, 0, 0], [1, 2, 3, 0]]
    assert frames == [] or not hasattr(torch.Tensor, "__dlpack_c_exchange_api__")


def test_a_launch_on_cupy_arrays_has_no_python_frame(cuda, cupy):
    carry, x, y = cuda.load_file(KERNELS).carry, cupy.arange(3, dtype="float32"), cupy.zeros(3, "float32")
    assert python_frames_in(lambda: carry(x, y, size=3)) == []
    assert y.tolist() == [1, 2, 3]


@pytest.mark.filterwarnings("ignore:.*FakeTensor")
def test_a_torch_tensor_that_a_kernel_would_misread_is_refused_by_name(gpushim, torch, place):
    name, device = place
    add, x = device.load_file(KERNELS).add, torch.zeros(4, 4, device=name)
    numbers = torch.ones(4, dtype=torch.complex64, device=name)
    freed = torch.zeros(4, device=name)[1:]
    freed.untyped_storage().resize_(0)
    with torch._subclasses.FakeTensorMode():
        fake = torch.ones(8, device=name)[4:]
    wrong = {
        "not contiguous": [x.T, x[:, 0], x[0].expand(4, 4)],
        "f64": [x.double()],
        "i16": [x.bfloat16()],
        "conjugate": [numbers.conj(), numbers[:1].conj().imag, numbers.conj().imag.as_strided((4,), (1,))],
        "cannot be shared": [x.to_sparse(), x.to("meta")],
        "no memory|null address|not all CUDA memory|cannot be shared": [freed, fake],
        **({"is on host": [x.cpu(), x.cpu().pin_memory()]} if name == "cuda" else {}),
    }
    for words, tensors in wrong.items():
        for tensor in tensors:
            with pytest.raises(gpushim.Error, match=f"parameter 0.*({words})"):
                add(tensor, 1, size=1)
    assert not x.any()


def test_a_torch_without_the_exchange_table_launches_on_its_stream_too(python, torch, place):
    script = f"""
        import contextlib, torch
        class Older(torch.Tensor):
            __dlpack_c_exchange_api__ = None
        add = gpushim.device("{place[1].id}").load_file("{KERNELS}").add
        x = torch.zeros(2, device="{place[0]}").as_subclass(Older).requires_grad_()
        graph = torch.cuda.CUDAGraph() if x.is_cuda else None
        with torch.cuda.graph(graph) if graph else contextlib.nullcontext():
            add(x, 2, size=2)
        if graph:
            graph.replay()
        print(*x.tolist())"""
    assert python(script, rigs.environment()) == ["2.0", "2.0"]


@pytest.mark.parametrize("dtype", ["int16", "float16", "bfloat16"])
@pytest.mark.parametrize("own_stream", [False, True])
def test_a_torch_tensor_argument_is_synchronized_with_its_stream(cuda, torch, dtype, own_stream):
    kernel = cuda.load(SLOW).slow_add
    for _ in range(2):  # the first use of each of torch's kernels waits for the device
        with torch.cuda.stream(torch.cuda.Stream() if own_stream else None):
            bits = torch.zeros(32, dtype=torch.int16, device="cuda")
            torch.cuda._sleep(100_000_000)
            bits += 5
            kernel(bits.view(getattr(torch, dtype)), 2, size=32)
            bits *= 3
            assert bits.tolist() == [21] * 32


def test_a_cupy_array_is_an_argument_that_may_be_dropped_after_the_launch(gpushim, cuda, cupy):
    kernel = cuda.load(SLOW).slow_add
    with cupy.cuda.Stream(non_blocking=True):
        for _ in range(2):
            x = cupy.full(32, 5, "uint16")
            kernel(x, 2, size=32)
            assert (x * 3).tolist() == [21] * 32
        dropped = cupy.zeros(32, "uint16")
        address = dropped.data.ptr
        kernel(dropped, 1, size=32)
        del dropped
        successor = cupy.full(32, 7, "uint16")
        cupy.cuda.Device().synchronize()
        assert (successor.data.ptr, successor.tolist()) == (address, [7] * 32)
    with pytest.raises(gpushim.Error, match="parameter 0.*not contiguous"):
        kernel(x[::2], 1, size=16)


def test_torch_and_cupy_take_an_array_with_no_copy(gpushim, cuda, torch, cupy):
    kernel, x = cuda.load(SLOW).slow_add, cuda.zeros((4, 8), "int16")
    for turn, take in enumerate((torch.from_dlpack, cupy.from_dlpack, cupy.asarray, torch.as_tensor), 1):
        kernel(x, 1, size=32)
        theirs = take(x, device="cuda") if take is torch.as_tensor else take(x)
        assert theirs.tolist() == [[turn] * 8] * 4
    theirs[0, 0] = 9
    torch.cuda.synchronize()
    assert x.numpy()[0, 0] == 9
    halves = torch.ones(3, dtype=torch.bfloat16, device="cuda", requires_grad=True)
    assert gpushim.from_dlpack(halves).dtype == gpushim.bfloat16
    assert torch.from_dlpack(gpushim.from_dlpack(halves)).data_ptr() == halves.data_ptr()


def test_the_cuda_array_interface_alone_is_enough(cuda, cupy):
    class Foreign:
        values = cupy.full(32, 5, "uint16")
        __cuda_array_interface__ = values.__cuda_array_interface__

    cuda.load(SLOW).slow_add(Foreign(), 2, size=32)
    assert Foreign.values.tolist() == [7] * 32


def test_a_thread_keeps_its_cuda_context(cuda, cupy):
    driver = cupy.cuda.driver
    before, own = driver.ctxGetCurrent(), driver.ctxCreate(0)
    try:
        assert (cuda.array([1.0, 2.0]) * 2).sum() == 6
        assert driver.ctxGetCurrent() == own
    finally:
        driver.ctxDestroy(own)
        driver.ctxSetCurrent(before)


@pytest.mark.parametrize("dtype", ["?", "u1", "i4", "f2", "f4", "f8", "c8"])
def test_a_cupy_array_is_checked_as_an_array_of_the_same_type_and_shape_is(verdicts, cuda, cupy, dtype):
    for shape in [(), (0,), (4,), (4, 3)]:
        assert verdicts(cuda, cupy.zeros(shape, dtype)) == verdicts(cuda, cuda.empty(shape, dtype))


def test_a_modules_variable_is_read_after_a_launch_on_a_side_stream(cuda, torch):
    source = "__device__ int count;" + SLOW.replace("x[threadIdx.x] = before + amount;", "count += amount;")
    program, x = cuda.load(source), torch.zeros(1, dtype=torch.int16, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        for turn in (1, 2):
            program.slow_add(x, 1, size=1)
            assert program.variable("count", "int32").tolist() == [turn]


def test_tensors_on_two_streams_and_a_given_queue_are_put_in_order(cuda, torch, cupy):
    slow, carry = cuda.load(SLOW).slow_add, cuda.load_file(KERNELS).carry
    for queue in (None, cuda.new_queue(), torch.cuda.Stream(), cupy.cuda.Stream(non_blocking=True)):
        with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
            x, y = torch.zeros(32, device="cuda"), cupy.zeros(32, "float32")
            torch.cuda._sleep(100_000_000)
            x += 5
            slow(cupy.zeros(32, "uint16"), 0, size=32, queue=queue)
            carry(x, y, size=32, queue=queue)
            x += 100
            assert (y * 2).tolist() == [12] * 32


def test_the_default_queue_times_a_launch_on_torchs_default_stream(cuda, torch):
    kernel, x = cuda.load(SLOW).slow_add, torch.zeros(32, dtype=torch.int16, device="cuda")
    cuda.queue.time(lambda: kernel(x, 1, size=32))
    assert torch.cuda.current_stream().query()


def test_dlpack_copies_and_moves_for_torch_and_cupy(gpushim, cuda, host, torch, cupy):
    x = cuda.array([1.0, 2.0])
    copies = [torch.from_dlpack(x, copy=True), cupy.from_dlpack(x, copy=True), torch.from_dlpack(x, device="cpu")]
    copies.append(cupy.from_dlpack(x[::-1].copy()[::-1], copy=True))
    x += 1
    assert [one.tolist() for one in copies] == [[1, 2]] * 4
    tensor = torch.arange(6.0, device="cuda").reshape(2, 3).T
    assert gpushim.from_dlpack(tensor).tolist() == gpushim.from_dlpack(tensor, device=host).tolist() == tensor.tolist()


@pytest.mark.parametrize("is_blocking", [False, True])
@pytest.mark.parametrize("allocator", ["pool", "async"])
def test_cupy_captures_a_launch(gpushim, cuda, cupy, is_blocking, allocator):
    carry = cuda.load_file(KERNELS).carry
    stream = cupy.cuda.Stream(non_blocking=not is_blocking)
    allocate = cupy.cuda.malloc_async if allocator == "async" else cupy.cuda.MemoryPool().malloc
    with stream, cupy.cuda.using_allocator(allocate):
        x, y = cupy.zeros(4, "float32"), cupy.zeros(4, "float32")
        stream.begin_capture()
        between = cupy.empty(4, "float32")
        carry(x, between, size=4)
        carry(between, y, size=4)
        del between
        graph = stream.end_capture()
        x += 5
        graph.launch()
        assert y.tolist() == [7] * 4


def test_a_call_that_cannot_be_captured_leaves_torchs_capture_whole(gpushim, cuda, torch):
    carry, own = cuda.load_file(KERNELS).carry, cuda.ones(8, "float32")
    x, y, graph = torch.zeros(4, device="cuda"), torch.zeros(4, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for call in (
            lambda: carry(x, y, size=4, queue=cuda.queue),
            lambda: carry(own[::2], y, size=4),
            lambda: gpushim.from_dlpack(x),
        ):
            with pytest.raises(gpushim.Error, match="a graph capture that is under way"):
                call()
        carry(own, own[4:], size=4, queue=torch.cuda.current_stream())
        carry(torch.from_dlpack(own[4:]), y, size=4)
    graph.replay()
    assert y.tolist() == [3] * 4


@pytest.mark.parametrize("platform", ["cpu", "gpu"])
def test_a_jax_array_is_an_argument(request, python, platform):
    pytest.importorskip("jax")
    device = request.getfixturevalue("host" if platform == "cpu" else "cuda")
    script = f"""
        import jax
        device = gpushim.device("{device.id}")
        x, y = jax.device_put(np.float32([1, 2]), jax.devices("{platform}")[0]), device.zeros(2, "float32")
        device.load_file("{KERNELS}").carry(x * 2, y, size=2)
        print(*(jax.numpy.from_dlpack(y) + x).tolist(), *gpushim.from_dlpack(x).tolist())"""
    env = rigs.environment(XLA_PYTHON_CLIENT_PREALLOCATE="false", JAX_PLATFORMS="cpu" if platform == "cpu" else "")
    assert rigs.run_python(script, env).stdout.split() == ["4.0", "7.0", "1.0", "2.0"]


@pytest.mark.parametrize("has_stream", [False, True])
def test_a_numba_array_is_an_argument(cuda, monkeypatch, has_stream):
    monkeypatch.setattr(np, "row_stack", np.vstack, raising=False)  # numba-cuda needs it, and NumPy 2.5 has dropped it
    numba_cuda = pytest.importorskip("numba.cuda")
    stream = numba_cuda.stream() if has_stream else 0
    x = numba_cuda.to_device(np.full(32, 5, "uint16"), stream=stream)
    cuda.load(SLOW).slow_add(x, 2, size=32)
    host = x.copy_to_host(stream=stream)
    numba_cuda.synchronize()
    assert host.tolist() == [7] * 32
    assert numba_cuda.as_cuda_array(cuda.array([1, 2]) * 2).copy_to_host().tolist() == [2, 4]


@pytest.fixture(scope="module")
def operator_example(gpushim):
    pytest.importorskip("torch", "2.4")
    return runpy.run_path(str(rigs.ROOT / "examples" / "torch_operator.py"))


def test_the_example_operator_passes_torchs_own_checks(torch, place, operator_example):
    swish = operator_example["swish"]
    x = torch.randn(5, 7, dtype=torch.float64, device=place[0], requires_grad=True)
    for given in (x, x.T, x[:0], x.float()):
        torch.library.opcheck(swish, (given.detach().requires_grad_(), 1.5))
    assert torch.autograd.gradcheck(swish, (x, 1.5))


def test_the_example_operator_runs_in_the_cuda_graphs_of_torch_compile(cuda, torch, operator_example):
    compiled = torch.compile(operator_example["loss"], mode="reduce-overhead", fullgraph=True)
    for _ in range(5):
        x = torch.randn(64, 100, device="cuda", requires_grad=True)
        found = torch.autograd.grad(compiled(x), x)
        torch.testing.assert_close(found, torch.autograd.grad(operator_example["loss_in_pytorch"](x), x))


def run_script(*command):
    return rigs.succeed(*command, env=rigs.environment(PYTHONPATH=rigs.python_package()))


def test_the_example_operator_agrees_with_torch(torch):
    printed = run_script(sys.executable, rigs.ROOT / "examples" / "torch_operator.py")
    assert printed.count("agree with PyTorch's") == (4 if torch.cuda.is_available() else 2)


@pytest.mark.parametrize("is_sanitized", [False, True])
def test_the_stress_gives_torchs_own_results(cuda, torch, is_sanitized):
    command = [sys.executable, HERE / "torch_stress.py", "--seconds", 10]
    if is_sanitized:
        path = os.pathsep.join([os.environ["PATH"], "/usr/local/cuda/bin"])
        sanitizer = shutil.which("compute-sanitizer", path=path) or rigs.missing("cuda-toolkit", "no compute-sanitizer")
        command = [sanitizer, "--error-exitcode", 1, *command, "--keep-programs"]
    printed = run_script(*command)
    print(printed)
    assert printed.count("agreed") == 2
    assert not is_sanitized or "ERROR SUMMARY: 0 errors" in printed
