"""Every NumPy-style operation gives NumPy's result, or an error that suggests an alternative."""

import ast
import copy
import graphlib
import inspect
import pickle
import pydoc
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
import rigs
from numpy.testing import assert_allclose, assert_array_equal

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    ("device", "seed", "count", "types"),
    [
        ("host", 1, 8000, ""),
        pytest.param("pocl", 2, 120, "? f4", marks=pytest.mark.slow),
        rigs.exhaustive("pocl", 3, 20000, ""),
        rigs.exhaustive("host", 4, 100000, ""),
        ("cuda", 5, 20000, ""),
        ("opencl-gpu", 6, 20000, ""),
    ],
    indirect=["device"],
)
def test_generated_expressions_give_what_numpy_2_does(device, seed, count, types):
    command = [rigs.python_with_numpy_2(), HERE / "expressions.py", device.id, seed, count, *types.split()]
    printed = rigs.succeed(*command, env=rigs.environment(PYTHONPATH=rigs.python_package()))
    counts = re.fullmatch(r"(\d+) agreed, \d+ refused, \d+ left out, 0 differed\n", printed)
    assert counts, printed
    assert int(counts[1]) > 0.7 * count


def test_masks_promotion_aliasing_and_scalar_results_match_numpy(gpushim, device):
    values = np.array([3.5, -1, 2, 8])
    x, m = device.array(values), device.array([[1.0, 2], [3, 4]])
    assert values[(x > 2).numpy()].tolist() == [3.5, 8]
    assert_allclose((10.0 ** device.array([-2, -1, 0, 1])).numpy(), [0.01, 0.1, 1, 10])
    assert (device.array(np.int32([3000])) * 1e6).tolist() == [3e9]
    assert gpushim.linalg.norm(m, 1) == 6
    m.T[0] *= 10
    assert m.tolist() == [[10, 2], [30, 4]]
    x[0], x[1] = x[1], x[0]
    assert x.tolist() == [-1, 3.5, 2, 8]
    assert (device.array([1, 0]) == np.True_).tolist() == [True, False]
    assert [type(one) for one in (x @ x, x.sum(), m[1, 0])] == [np.float64] * 3


def test_the_example_gives_numpys_results_and_fetches_only_numbers(gpushim, device):
    example = runpy.run_path(rigs.ROOT / "examples" / "algorithms.py")
    points, labels = example["sample"]()
    given = device.array(points), device.array(labels)
    with gpushim.record_trace() as events:
        found = example["run_all"](*given)
        device.queue.wait()
    assert {event.bytes for event in events if (event.kind, event.name) == ("work", "read")} == {8}
    for name, expected in example["run_all"](points, labels).items():
        assert isinstance(found[name], gpushim.Array)
        assert_allclose(found[name].numpy(), expected, rtol=1e-7, atol=1e-9, err_msg=name)


def test_float32_is_used_where_float64_is_not_the_default(python, no_driver):
    script = """
        x = gpushim.device().array([1, 2])
        print((x / 2).dtype, (x * 0.5).dtype, x.mean().dtype, np.sqrt(x).dtype, (x * np.float64(2)).dtype)
        print(np.round(x * 0 + 123456789, -1)[0], (x.astype("f8") * 0 + 0.1 == [0.1, 0.1]).all())"""
    assert python(script, no_driver | {"GPUSHIM_REAL": "f32"}) == ["float32"] * 5 + ["123456790", "True"]


def test_an_array_is_printed_as_numpy_prints_it_and_only_its_edges_are_downloaded(gpushim, host):
    values = np.arange(2 * 300 * 40).reshape(2, 300, 40)
    x = host.array(values)
    with gpushim.record_trace() as events:
        assert str(x.T) == str(values.T)
        host.queue.wait()
    assert max(event.bytes for event in events if event.name == "read") == 8 * 8 * 2 * 8
    assert repr(host.array([1.5, 2], "f4")) == "Array([1.5, 2. ], dtype=float32, device='host')"
    assert f"{host.array(2.5):.2f} {host.array([1, 2])}" == "2.50 [1 2]"


def test_copies_and_pickles_are_by_value(device):
    for values in (np.arange(6, dtype="f2").reshape(2, 3), np.ones((2, 2), "i1, c8"), np.zeros((0, 2), bool)):
        x = device.array(values)
        copies = [copy.copy(x.T), copy.deepcopy([x.T])[0], pickle.loads(pickle.dumps(x.T))]
        x[...] = np.zeros((), x.dtype)
        for one in copies:
            assert one.device is device
            assert_array_equal(one.numpy(), values.T, strict=True)


def test_a_pickle_of_version_1_1_opens_on_the_default_device_if_its_own_is_missing(gpushim):
    x = pickle.loads((HERE / "saved-by-1.1.pickle").read_bytes())
    assert x.device is gpushim.device()
    assert_array_equal(x.numpy(), np.float32([[1, 2.5], [-3, np.inf]]), strict=True)


def test_views_of_any_plain_type_are_read_written_and_moved(gpushim, device, host):
    for dtype in ("c16", "i1, f4", "M8[s]", "u1"):
        values = np.arange(12 * np.dtype(dtype).itemsize, dtype="u1").view(dtype).reshape(3, 4)
        x = device.array(values)
        x[::2, 1].set(values[0, :2])
        x[:, 3].copy_from(host.array(values)[::-1, 0])
        values[:, 3], values[::2, 1] = values[::-1, 0].copy(), values[0, :2].copy()
        assert x.T[::-1].copy(host).numpy().tobytes() == values.T[::-1].tobytes()


def test_a_kernel_takes_a_strided_view_only_where_it_cannot_write(gpushim, device):
    kernel = device.load(
        "kernel void twice(global const int* x, global int* y) { y[get_global_id(0)] = 2 * x[get_global_id(0)]; }"
    ).twice
    m = device.array([[1, 2], [3, 4]], "i4")
    kernel(m[::-1, 0], m[1], size=2)
    assert m.tolist() == [[1, 2], [6, 2]]
    with pytest.raises(gpushim.Error, match="`y`.*not contiguous.*copy"):
        kernel(m[0], m[:, 1], size=2)
    with pytest.raises(gpushim.Error, match="`x`.*graph"):
        device.new_graph().launch(kernel, m[:, 0], m[1], size=2)
    with pytest.raises(gpushim.Error, match="contiguous"):
        device.new_graph().fill(m.T, 0)


def test_a_view_is_shared_through_dlpack_with_its_strides(host):
    m = host.array(np.arange(12).reshape(3, 4))
    assert np.from_dlpack(m.T[1:, ::2]).tolist() == [[1, 9], [2, 10], [3, 11]]
    with pytest.raises(BufferError, match="copy"):
        np.from_dlpack(m[::-1])


def test_linear_algebra_takes_integers_views_and_stacks(host):
    random = np.random.default_rng(3)
    a, b = random.integers(-9, 9, (2, 3, 3)) + 30 * np.eye(3, dtype=int), random.normal(size=(3, 2)).astype("f4")
    for call in (
        lambda a, b: np.linalg.solve(a[0].T, b[:, 1]),
        lambda a, b: np.linalg.solve(a, b[None]),
        lambda a, b: np.linalg.inv(a),
        lambda a, b: np.linalg.cholesky(a[1] @ a[1].T),
        lambda a, b: np.linalg.det(a[0, ::-1]),
        lambda a, b: np.linalg.det(a),
        lambda a, b: np.linalg.slogdet(b.T @ b)[1],
    ):
        found, expected = np.asarray(call(host.array(a), host.array(b))), call(a, b)
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        assert_allclose(found, expected, rtol=1e-5)
    with pytest.raises(np.linalg.LinAlgError, match="singular"):
        np.linalg.inv(host.ones((2, 2)))


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("x[x > 1]", r"where\(\)"),
        ("x[[0, 1]]", r"numpy\(\)\[index\]"),
        ("x[x > 1] = [5, 6]", "where"),
        ("x.cumsum()", r"x.numpy\(\)"),
        ("np.hypot(x, x)", r"numpy\(\)"),
        ("np.add.accumulate(x)", r"numpy\(\)"),
        ("np.asarray(x)[0] = 9", "read-only"),
        ("x += np.ma.array(values)", "not a MaskedArray"),
        ("x[0] = 2**63", "out of bounds"),
        ("x.ravel('K')", "x.T"),
        ("np.shares_memory(x, x)", "subscript is a view"),
        ("x.device.ones(2, gpushim.bfloat16)", "bits"),
        ("x.device.zeros(2, 'f4, i4')[0]['f0'] = 1", "read-only"),
        ("x == None", "not a NoneType"),
        ("x * 1j", r"numpy\(\)"),
        ("x << 1", r"use \*"),
        ("x ** -1", "float"),
        ("x += 0.5", "f64.*i64"),
        ("x + x[:2]", r"\(3,\) and \(2,\)"),
        ("bool(x)", r"any\(\)"),
        ("np.linalg.norm(x[None], 2)", "numpy"),
    ],
)
def test_what_the_device_does_not_do_is_refused_and_changes_nothing(gpushim, host, code, advice):
    values = np.array([1, 2, 3])
    x = host.array(values)
    with pytest.raises((TypeError, ValueError, IndexError, AttributeError, OverflowError), match=advice):
        exec(code, {"np": np, "gpushim": gpushim, "x": x, "values": values})
    assert x.tolist() == values.tolist() == [1, 2, 3]


def test_what_numpy_changes_on_the_host_is_not_lost(host):
    m, values = host.zeros((2, 2)), np.ones((2, 2))
    np.fill_diagonal(m, 5)
    assert np.cumsum(m, axis=1, out=m) is m
    values -= m
    assert (m.tolist(), values.tolist()) == ([[5, 5], [0, 5]], [[-4, -4], [1, -4]])
    assert np.array(m).flags.writeable


def test_every_public_name_has_its_own_help(gpushim):
    named = [(module, name) for module in (gpushim, gpushim.linalg) for name in module.__all__]
    classes = [
        getattr(gpushim, name) for name in ("Array", "Code", "Device", "Event", "Graph", "Kernel", "Program", "Queue")
    ]
    named += [(cls, name) for cls in classes for name in dir(cls) if not name.startswith("_")]
    assert len(named) > 130
    for owner, name in named:
        thing = getattr(owner, name)
        if name in ("bfloat16", "linalg"):
            continue
        assert (thing.__doc__ or "").strip().endswith("."), name
        if inspect.isfunction(thing):
            assert f"{name}{inspect.signature(thing)}" in pydoc.render_doc(thing, renderer=pydoc.plaintext)
    assert list(inspect.signature(gpushim.linalg.norm).parameters) == ["x", "ord", "axis", "keepdims"]


def test_the_modules_import_each_other_in_no_cycle_and_only_at_the_top(gpushim):
    folder = Path(gpushim.__file__).parent
    imports = {}
    for file in folder.glob("*.py"):
        statements = ast.parse(file.read_text()).body
        functions = [node for one in statements for node in ast.walk(one) if isinstance(node, ast.FunctionDef)]
        assert not [node for one in functions for node in ast.walk(one) if isinstance(node, ast.ImportFrom)], file
        own = [one for one in statements if isinstance(one, ast.ImportFrom) and one.level == 1]
        imports[file.stem] = {one.module or alias.name for one in own for alias in one.names}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) > 20
