"""Devices, code, launches and graphs from Python."""

import ctypes
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import rigs

KERNELS = rigs.ROOT / "tests" / "bindings" / "kernels.cl"


@pytest.fixture
def program(device):
    return device.load_file(KERNELS)


def test_a_device_has_its_properties_as_attributes(gpushim, device):
    assert gpushim.device(device.id) is device
    assert device.properties["name"] == device.name
    assert isinstance(device.fp64, bool)
    assert len(device.max_local_size) == 3
    assert {"uuid", "total_cores"} <= set(dir(device)) & set(dict(device.properties))
    with pytest.raises(AttributeError, match="total_cores"):
        _ = device.total_core


def test_failures_have_a_status_and_say_why(gpushim):
    with pytest.raises(gpushim.Error, match="name=nothing") as raised:
        gpushim.device("name=nothing")
    assert pickle.loads(pickle.dumps(raised.value)).status == "no_device"
    assert [(one.ok, one.reason) for one in gpushim.drivers() if one.name == "host"] == [(True, "")]
    with pytest.raises(gpushim.Error, match="undeclared") as raised:
        gpushim.load("kernel void k() { missing = 1; }", "host")
    assert raised.value.status == "build_failed"
    with pytest.raises(TypeError, match="pickled"):
        pickle.dumps(gpushim.device("host"))
    with pytest.raises(TypeError, match="cannot create"):
        gpushim.Array()


def test_numbers_take_the_types_of_their_parameters(gpushim, device, program):
    out = device.empty(4, "float64")
    for numbers in ((-128, 2**32 - 1, 2**64 - 2048, 3), (np.int64(5), True, np.uint8(7), np.float64(0.5))):
        program.numbers(*numbers, out, size=1)
        assert out.numpy().tolist() == list(numbers)
    for wrong, name in (((128, 0, 0, 0), "small"), ((0, -1, 0, 0), "medium"), ((0, 0, 2**64, 0), "large")):
        with pytest.raises(gpushim.Error, match=name):
            program.numbers(*wrong, out, size=1)
    for wrong in ((0, 0.5, 0, 0, out), (0, "1", 0, 0, out)):
        with pytest.raises(gpushim.Error, match="medium"):
            program.numbers(*wrong, size=1)
    with pytest.raises(gpushim.Error, match="out.*f32"):
        program.numbers(0, 0, 0, 0, device.empty(8, "float32"), size=1)


def test_structs_null_pointers_local_memory_and_ranges_reach_the_kernel(gpushim, device, program):
    out = device.empty(1, "float32")
    program.pair(np.array((3, 1.5), "i4, f4")[()], out, None, size=1)
    assert float(out) == 5.5

    class Pair(ctypes.Structure):
        _fields_ = [("count", ctypes.c_int32), ("scale", ctypes.c_float)]

    program.pair(Pair(2, 0.5), out, None, **{"".join(["si", "ze"]): np.int8(1)})
    assert float(out) == 2
    places = device.empty((2, 4), "int32")
    program.places(places, gpushim.Local(8), grid=[2, 2], local=(2, 1), offset=10, queue=device.queue)
    assert places.numpy().tolist() == [[10, 11, 12, 13], [110, 111, 112, 113]]
    for wrong in (-1, (1, 1, 1, 1), 2**64):
        with pytest.raises(gpushim.Error, match="sizes"):
            program.add(out, 1, size=wrong)
    with pytest.raises(TypeError, match="size="):
        program.add(out, 1)
    with pytest.raises(TypeError, match="Queue"):
        program.add(out, 1, size=1, queue=5)
    with pytest.raises(gpushim.Error, match="it has.*places"):
        _ = program.place
    assert not hasattr(program, "place")


VECTORS = """
    typedef float3 Point;
    typedef struct { int count; float scale; } Pair;
    kernel void put(global float2* to, float2 value) { *to = value; }
    kernel void put4(global float4* to, float4 value) { *to = value; }
    kernel void stretch(global Point* points) { points[get_global_id(0)] *= 2; }
    kernel void scale(global Pair* to, Pair value) { to->scale = value.count * value.scale; }"""


def test_complex_numbers_and_records_are_checked_by_their_parts(gpushim, device):
    program, value = device.load(VECTORS), np.complex64(1 + 2j)
    for right in ("c8", "f4,f4", "V8"):
        to = device.zeros(2, right)
        program.put(to, value, size=1)
        assert to.numpy().view("f4").tolist() == [1, 2, 0, 0]
    for wrong in ("c16", "f8,f8", "i4,f4", ">f4", "M8[s]", np.longdouble):
        with pytest.raises(gpushim.Error, match="to`, takes a buffer of f32"):
            program.put(device.empty(2, wrong), value, size=1)
    pair = device.zeros(1, "i4,f4")
    program.scale(pair, np.array((3, 1.5), "i4,f4")[()], size=1)
    assert pair.numpy().tolist() == [(0, 4.5)]


def test_a_numpy_scalar_of_the_right_size_is_refused_for_a_vector_or_struct(gpushim, device):
    program, to = device.load(VECTORS), device.zeros(4, "f4")
    for wrong in (np.float64(1.5), np.int64(7), np.array((3, 1.5), "i4,f4")[()]):
        with pytest.raises(gpushim.Error, match="float2 value"):
            program.put(to, wrong, size=1)
    with pytest.raises(gpushim.Error, match="vector of f32.*f64"):
        program.put4(to, np.complex128(1), size=1)
    with pytest.raises(gpushim.Error, match="Pair value"):
        program.scale(to, np.float64(1.5), size=1)


def test_three_component_vectors_take_only_padded_rows(gpushim, device):
    program = device.load(VECTORS)
    for shape, dtype in (((4, 3), "f4"), (4, "f4,f4,f4"), (9, "f4")):
        with pytest.raises(gpushim.Error, match="padded"):
            program.stretch(device.zeros(shape, dtype), size=1)
    points = device.array([[1, 2, 3, 0], [4, 5, 6, 0]], "f4")
    program.stretch(points, size=2)
    assert points.numpy()[:, :3].tolist() == [[2, 4, 6], [8, 10, 12]]


def test_threads_that_append_to_one_graph_each_get_their_own_steps(device, program):
    x, graph = device.zeros(1, "float32"), device.new_graph()

    def work(_):
        return [(graph.launch(program.add, x, 1, size=1), graph.fill(x, 0)) for _ in range(1000)]

    with ThreadPoolExecutor(4) as pool:
        launches, fills = np.concatenate(list(pool.map(work, range(4)))).T
    assert sorted([*launches, *fills]) == list(range(8000))
    for step in launches:
        graph.set_argument(step, 1, 2)


def test_build_options_apply_to_source_and_to_bundles(gpushim, device, tmp_path):
    folder = tmp_path / "café au lait"
    folder.mkdir()
    (folder / "a.h").write_bytes(b"\xef\xbb\xbf#define A 1\r\n")
    source = '#include "a.h"\n#include "b.h"\nkernel void k(global int* x) { *x = A + B + C; }'
    options = {"include_folders": [folder], "headers": {"b.h": "#define B 20"}, "defines": {"C": 300}, "math": "strict"}
    (folder / "k.gsb").write_bytes(bytes(gpushim.Code.of(source).pack(options)))
    assert gpushim.Code.read(folder / "k.gsb").signatures[0].parameters[0][:3] == ("x", "buffer", "i32")
    for program in (device.load(source, **options), gpushim.load_file(folder / "k.gsb", device=device.id)):
        x = device.zeros(1, "int32")
        program["k"](x, size=1)
        assert int(x) == 321


def test_a_graph_is_replayed_and_changed(gpushim, device, program):
    x, result, graph = device.empty(3, "float32"), device.empty(3, "float32"), device.new_graph()
    graph.fill(x, 1)
    step = graph.launch(program.add, x, 2, size=3)
    assert (step, graph.copy(result, x), len(graph)) == (1, 2, 3)
    graph.replay()
    assert result.numpy().tolist() == [3, 3, 3]
    graph.set_argument(step, 1, 0.5)
    graph.fill(x, 10, step=0)
    graph.replay()
    assert result.numpy().tolist() == [10.5] * 3
    with pytest.raises(gpushim.Error, match="not a launch"):
        graph.set_argument(0, 0, 1)


def test_events_order_queues_and_time_a_kernel(device, program):
    first, second, x = device.new_queue(), device.new_queue(), device.array([0], "float32")
    assert 0 < first.time(lambda: program.add(x, 1, size=1, queue=first)) < 60
    program.add(x, 1, size=1, queue=first)
    second.after(first.record())
    assert x.numpy(queue=second).tolist() == [2]
    assert second.record().wait(timeout=60)


def test_threads_that_share_a_kernel_each_get_their_own_arguments(device, program):
    def work(amount):
        x, queue = device.array([0], "float32"), device.new_queue()
        for _ in range(200):
            program.add(x, amount, size=1, queue=queue)
        return x.numpy(queue=queue).item()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [200 * amount for amount in range(8)]


def test_a_trace_is_recorded(gpushim, device, program):
    x = device.array([0], "float32")
    with gpushim.record_trace() as events, gpushim.trace_range("stage é"):
        program.add(x, 1, size=1)
    seen = [(event.kind, event.name) for event in events]
    assert {("call", "gpushim_launch"), ("range", "stage é")} <= set(seen)
    x.numpy()
    assert len(events) == len(seen)
    assert gpushim.settings()["cache"] == str(rigs.CACHE)


def test_a_kernel_that_the_device_cannot_run_is_listed_and_keeps_no_other_from_running(gpushim, host):
    source = """kernel void piped(read_only pipe int in, global int* x) { read_pipe(in, x); }
        kernel void plain(global int* x) { *x = 7; }"""
    program, x = host.load(source, opencl_flags=["-cl-std=CL2.0"]), host.zeros(1, "int32")
    assert {"piped", "plain"} <= set(dir(program))
    program.plain(x, size=1)
    assert int(x) == 7
    with pytest.raises(gpushim.Error, match="pipe") as raised:
        program["piped"]
    assert raised.value.status == "unsupported"


def test_a_vector_by_value_is_a_tuple_a_list_or_a_numpy_array(gpushim, device):
    kernel = device.load(
        """kernel void k(int2 at, float3 color, ulong2 big, global float* out) {
          vstore8((float8)(convert_float2(at), color, convert_float2(big % 10), 0), 0, out);
        }"""
    ).k
    out, big, graph = device.empty(8, "float32"), (2**64 - 1, 3), device.new_graph()
    for at, color in (((1, -2), [0.5, 4, -np.inf]), (np.float64([1, -2]), np.float16([0.5, 0, 4, 0, -np.inf])[::2])):
        kernel(at, color, big, out.fill(9), size=1)
        assert out.numpy().tolist() == [1, -2, 0.5, 4, -np.inf, 5, 3, 0]
    graph.launch(kernel, np.int32([6, 7]), (0, 0, 0), big, out, size=1)
    graph.replay()
    assert out.numpy()[:2].tolist() == [6, 7]
    for wrong in ((1, 2, 3), (1.5, 2), (2**31, 0), ("1", "2"), np.zeros((1, 2), "int32"), np.array(1), (np.nan, 0)):
        with pytest.raises(gpushim.Error, match="`at`.*2 numbers that fit int32"):
            kernel(wrong, (0, 0, 0), big, out, size=1)
    with pytest.raises(gpushim.Error, match="`color`.*3 numbers that fit float32"):
        kernel((0, 0), (1e39, 0, 0), big, out, size=1)
