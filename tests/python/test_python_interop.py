"""Memory that is shared with NumPy and other libraries, as far as that can be tested with no GPU."""

import weakref

import numpy as np
import pytest
import rigs
from fake_machine import fake

KERNELS = rigs.ROOT / "tests" / "bindings" / "kernels.cl"


def test_numpy_shares_memory_with_the_host_both_ways(gpushim):
    host, values = gpushim.device("host"), np.zeros((2, 2), "float32")
    host.load_file(KERNELS).add(values, 2, size=4)
    assert values.tolist() == [[2, 2], [2, 2]]
    shared = gpushim.from_dlpack(values)
    shared *= 3
    back = np.from_dlpack(shared)
    assert (back.ctypes.data, back.tolist()) == (values.ctypes.data, [[6, 6], [6, 6]])

    owner = weakref.ref(values)
    del values, shared
    host.queue.wait()
    assert owner() is not None
    del back
    host.queue.wait()
    assert owner() is None


def test_only_cuda_and_cpu_memory_is_exported(device):
    x = device.zeros(2, "float32")
    expected = {"cuda": 2, "host": 1, "opencl": 0}[device.backend]
    assert device.dlpack_device_type == expected
    assert hasattr(x, "__cuda_array_interface__") == (expected == 2)
    if expected == 0:
        for export in (x.__dlpack__, x.__dlpack_device__):
            with pytest.raises(BufferError, match="no address to share"):
                export()
    else:
        assert x.__dlpack_device__()[0] == expected


def test_an_export_follows_the_devices_dlpack_type_and_not_its_backends_name(python, no_driver):
    script = """
        host = gpushim.device("host")
        host.dlpack_device_type = 0  # hides the property, as if this were a new backend that shares nothing
        try:
            np.from_dlpack(host.zeros(2))
        except BufferError:
            print("refused")
        x = gpushim.device("cuda").zeros(2)
        print(*x.__dlpack_device__(), x.__cuda_array_interface__["version"])"""
    assert python(script, no_driver | {"GPUSHIM_CUDA_LIBRARY": str(fake("cuda"))}) == ["refused", "2", "0", "3"]


def test_a_tensor_that_cannot_be_shared_is_refused_by_name(gpushim, device):
    add, values = device.load_file(KERNELS).add, np.zeros(8, "float32")
    with pytest.raises(
        gpushim.Error, match="`x`.*" + ("not contiguous" if device.id == "host" else f"host.*{device.id}")
    ):
        add(values[::2], 1, size=4)
    with pytest.raises(gpushim.Error, match="x`.*" + ("f64" if device.id == "host" else "host")):
        add(values.astype("float64"), 1, size=4)
    with pytest.raises(gpushim.Error, match="from_dlpack"):
        device.new_graph().launch(add, values, 1, size=4)
    assert not values.any()


def test_the_cuda_array_interface_is_imported_unless_masked_or_on_the_per_thread_stream(python, no_driver):
    script = """
        x = gpushim.device("cuda").array([[1, 2], [3, 4]], "int32")
        for change in ({}, {"stream": 1}, {"strides": (8, 4)}, {"strides": (4, 8)}, {"stream": 2}, {"mask": x}):
            class Foreign:
                __cuda_array_interface__ = x.__cuda_array_interface__ | change
            try:
                print(gpushim.from_dlpack(Foreign())[0, 1])
            except gpushim.Error as error:
                print(*(word for word in ("per-thread", "masked") if word in str(error)))
        print(gpushim.from_dlpack(x).tolist() == [[1, 2], [3, 4]])"""
    printed = python(script, no_driver | {"GPUSHIM_CUDA_LIBRARY": str(fake("cuda"))})
    assert printed == ["2", "2", "2", "3", "per-thread", "masked", "True"]


@pytest.mark.parametrize(("clang", "advice"), [("off", "needs clang, which is missing"), ("", 'device="cuda:0"')])
def test_a_cuda_tensor_for_a_kernel_on_opencl_is_told_how_to_get_the_kernel_onto_cuda(python, pocl, clang, advice):
    script = f"""
        kernel = gpushim.load_file("{KERNELS}", "{"opencl" if not clang else "cuda|opencl"}").add
        class Foreign:
            values = gpushim.device("cuda").zeros(2, "float32")
            __cuda_array_interface__ = values.__cuda_array_interface__
        try:
            kernel(Foreign(), 1, size=2)
        except gpushim.Error as error:
            print(error)"""
    message = " ".join(python(script, pocl | {"GPUSHIM_CUDA_LIBRARY": str(fake("cuda")), "GPUSHIM_CLANG": clang}))
    assert "`x`, is on cuda:0, and the kernel on opencl:0" in message
    assert advice in message


def test_a_missing_clang_is_named_with_the_way_to_install_it(python, pocl):
    script = f"""
        try:
            gpushim.load_file("{KERNELS}").add(np.zeros(2, "float32"), 1, size=2)
        except gpushim.Error as error:
            print(error)"""
    message = " ".join(python(script, pocl | {"GPUSHIM_CLANG": "/no/clang"}))
    assert "To run OpenCL C on host, gpushim needs clang" in message
    assert "install clang 14 or later" in message


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "u8", "f2", "f4", "f8", "c8", "c16", ">f4"])
@pytest.mark.parametrize("shape", [(), (0,), (4,), (4, 3), (1, 4)])
def test_a_numpy_array_is_checked_as_an_array_of_the_same_type_and_shape_is(verdicts, host, dtype, shape):
    assert verdicts(host, np.zeros(shape, dtype)) == verdicts(host, host.empty(shape, dtype))


def test_records_and_views_at_an_offset_are_arguments(gpushim, host):
    points = np.zeros(3, [("x", "f4"), ("y", "f4")])
    add = host.load_file(KERNELS).add
    add(points[1:], 2, size=3)
    assert points.tolist() == [(0, 0), (2, 2), (2, 0)]
    misaligned = np.zeros(9, "uint8")[1:].view("float32")
    with pytest.raises(gpushim.Error, match="`global float. x`, needs memory at a multiple of 4"):
        add(misaligned, 1, size=2)


def test_a_read_only_array_fits_only_a_const_parameter(gpushim, host):
    carry, source, target = host.load_file(KERNELS).carry, np.float32([1, 2]), np.zeros(2, "float32")
    source.flags.writeable = False
    for given in (source, gpushim.from_dlpack(source), gpushim.from_dlpack(source)[:]):
        target[:] = 0
        carry(given, target, size=2)
        assert target.tolist() == [2, 3]
        with pytest.raises(gpushim.Error, match="`global float. to`, was given read-only memory"):
            carry(target, given, size=2)
    assert source.tolist() == [1, 2]


WRITES = [
    "x.fill(0)",
    "x.set(np.zeros((2, 2)))",
    "x.copy_from(y)",
    "x += 1",
    "x @= y",
    "x[0] = 0",
    "x[x > 0] = 0",
    "x.T[0].fill(0)",
    "x.T.set(np.zeros((2, 2)))",
    "x.reshape(4)[1:].set([0, 0, 0])",
    "np.sqrt(y, out=x)",
    "np.dot(y, y, out=x)",
    "np.cumsum(y, axis=0, out=x)",
    "graph.fill(x, 0)",
    "graph.copy(x, y)",
    "graph.fill(x, 0, step=graph.fill(y, 0))",
    "graph.copy(x, y, step=graph.fill(y, 0))",
]


@pytest.mark.parametrize("write", WRITES)
def test_nothing_writes_to_the_array_of_a_read_only_tensor(gpushim, host, write):
    values = np.float64([[1, 2], [3, 4]])
    values.flags.writeable = False
    x = gpushim.from_dlpack(values)
    with pytest.raises(ValueError, match="read-only"):
        exec(write, {"x": x, "y": host.ones((2, 2)), "np": np, "graph": host.new_graph()})
    for result in (x * 1, x.copy(), x.T + 0, gpushim.from_dlpack(values, copy=True)):
        result += 1
    assert x.tolist() == values.tolist() == [[1, 2], [3, 4]]


def test_numpys_view_of_an_array_is_taken_back(gpushim, host):
    x = host.array([1, 2], "float32")
    back, target = gpushim.from_dlpack(np.from_dlpack(x)), np.zeros(2, "float32")
    x += 1
    host.load_file(KERNELS).carry(np.from_dlpack(x), target, size=2)
    assert (back.tolist(), target.tolist()) == ([2, 3], [3, 4])


def test_a_tensor_of_any_layout_is_imported_as_a_view(gpushim):
    values = np.arange(24.0).reshape(2, 3, 4)
    for view in (values.T, values[::-1, 1, ::-2], values[:, :0], values[1, 2, 3, ...], values[:, None, 1]):
        shared = gpushim.from_dlpack(view)
        expected = (view * 2).tolist()
        shared *= 2
        assert shared.tolist() == view.tolist() == expected


def test_a_broadcast_tensor_is_imported_read_only(gpushim):
    shared = gpushim.from_dlpack(np.lib.stride_tricks.as_strided(np.ones(1), (3,), (0,)))
    assert (shared + 1).tolist() == [2, 2, 2]
    with pytest.raises(ValueError, match="read-only or broadcast"):
        shared += 1


def test_an_import_copies_when_it_is_asked_to_or_given_another_device(gpushim, device):
    values = np.float32([1, 2])
    moved, copied = gpushim.from_dlpack(values, device=device), gpushim.from_dlpack(values, copy=True)
    values += 1
    assert (moved.device, copied.tolist()) == (device, [1, 2])
    assert moved.tolist() == ([2, 3] if device.id == "host" else [1, 2])
    if device.id != "host":
        with pytest.raises(BufferError, match="without a copy"):
            gpushim.from_dlpack(values, device=device.id, copy=False)


def test_numpy_2_gets_writable_views_read_only_views_and_copies(python, pocl):
    script = """
        x = gpushim.device("host").array([1.0, 2.0])
        view, copied = np.from_dlpack(x, copy=False), np.from_dlpack(x[::-1], copy=True)
        view += 1
        print(*x.tolist(), *copied)
        view.flags.writeable = False
        print(np.from_dlpack(gpushim.from_dlpack(view)).flags.writeable)
        for selector in ("cuda", "opencl"):
            far = gpushim.device(selector).array([3.0, 4.0])
            print(*np.from_dlpack(far, device="cpu"))
            for options in ({"dl_device": (1, 0), "copy": False}, {"dl_device": (2, 5)}, {"dl_device": (4, 0)}):
                try:
                    far.__dlpack__(**options)
                except BufferError:
                    print("refused")
        print("versioned" in repr(x.__dlpack__(max_version=(1, 3))), "versioned" in repr(x.__dlpack__()))"""
    printed = python(script, pocl | {"GPUSHIM_CUDA_LIBRARY": str(fake("cuda"))}, python=rigs.python_with_numpy_2())
    assert printed == ["2.0", "3.0", "2.0", "1.0", "False", *["3.0", "4.0", *["refused"] * 3] * 2, "True", "False"]


def test_a_read_only_array_is_exported_only_where_that_can_be_said(gpushim):
    shared = gpushim.from_dlpack(np.frombuffer(bytes(8), "float32"))
    with pytest.raises(BufferError, match="read-only"):
        shared.__dlpack__()

    class Versioned:
        __dlpack__, __dlpack_device__ = staticmethod(shared.__dlpack__), staticmethod(shared.__dlpack_device__)

    with pytest.raises(ValueError, match="read-only"):
        gpushim.from_dlpack(Versioned()).fill(1)


def test_a_library_with_the_exchange_table_is_read_with_no_python_frame(python, no_driver):
    script = f"""
        import sys, tvm_ffi
        add, values = gpushim.device("host").load_file("{KERNELS}").add, np.zeros((2, 2), "float32")
        for tensor in (tvm_ffi.core.DLTensorTestWrapper(tvm_ffi.from_dlpack(values)), values):
            add(tensor, np.float32(1), size=4)
            frames = []
            sys.setprofile(lambda frame, event, _: frames.append(frame) if event == "call" else None)
            add(tensor, np.float32(2), size=3)
            sys.setprofile(None)
            print(len(frames))
        print(*values.flat)"""
    assert python(script, no_driver, python=rigs.python_with_tvm_ffi()) == ["0", "0", "6.0", "6.0", "6.0", "2.0"]


def test_a_numpy_array_outlives_a_launch_that_ctrl_c_has_interrupted(python, no_driver):
    script = """
        import os, signal, threading, time, weakref
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
        host = gpushim.device("host")
        hold = host.load("kernel void hold(volatile global int* go, global int* x) { while (!*go) {} *x = 1; }").hold
        go, x = np.zeros(1, "int32"), np.zeros(1, "int32")
        alive = weakref.ref(x)
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            hold(go, x, size=1)
        except KeyboardInterrupt:
            del x
        print(alive() is not None)
        go[0] = 1
        while alive() is not None:
            host.queue.wait()
            time.sleep(0.01)"""
    assert python(script, no_driver) == ["True"]
