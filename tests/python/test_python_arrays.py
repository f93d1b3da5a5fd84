"""Basic array operations, compared with NumPy's results."""

import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

VALUES = np.random.default_rng(7).uniform(0.1, 0.9, (2, 5, 3)).astype("float32")


def test_any_plain_array_survives_an_upload_and_a_download(gpushim, device):
    for values in (VALUES[:, ::2].T, np.float16(2), np.zeros((0, 3)), np.arange(3, dtype=">i2"), np.ones(2, "i1, c8")):
        assert_array_equal(np.asarray(device.array(values)), values)
    assert (device.array([1.5]).dtype, device.array([1]).dtype) == (device.real, np.int64)
    assert not device.zeros((2, 2), "uint8").numpy().any()
    x = device.empty(2, "int8")
    for refused in (
        lambda: device.array([object()]),
        lambda: device.empty((-1, -1)),
        lambda: x.set([1, 2, 3]),
        lambda: x.set([0.5, 1]),
        lambda: x.fill(300),
        lambda: x.numpy(np.empty(4, "int8")[::2]),
    ):
        with pytest.raises(gpushim.Error):
            refused()


def test_views_share_their_elements(gpushim, device):
    x, expected = device.array(VALUES), VALUES.copy()
    for array in (x, expected):
        array[1][2:4] = 7
        array[0][-1] = [1, 2, 3]
        array.reshape(-1)[:3] = array[1][0]
    assert_array_equal(x.numpy(), expected)
    assert [row.shape for row in x[1:9]] == [(5, 3)]
    assert_array_equal(x.copy(gpushim.device("host")).numpy(), expected)
    with pytest.raises(IndexError):
        x[2]


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "pow", "lt", "ge", "eq"])
def test_operators_match_numpy(device, name):
    operation, (a, b) = getattr(operator, name), VALUES
    x, y = device.array(a), device.array(b)
    for ours, theirs in (((x, y), (a, b)), ((x, 0.5), (a, 0.5)), ((2, y), (2, b)), ((np.float32(3), y), (3, b))):
        assert_allclose(operation(*ours).numpy(), operation(*theirs), rtol=3e-6)
    if in_place := getattr(operator, f"i{name}", None):
        assert in_place(x, y) is x
        assert_allclose(x.numpy(), operation(a, b), rtol=3e-6)


def test_functions_and_reductions_match_numpy(gpushim, device):
    x = device.array(VALUES)
    for name in ("sqrt", "arctan", "arctanh"):
        assert_allclose(getattr(gpushim, name)(abs(-x)).numpy(), getattr(np, name)(VALUES), rtol=1e-6)
    assert_array_equal(gpushim.maximum(0.5, x).numpy(), np.maximum(0.5, VALUES))
    for name in ("sum", "mean", "max", "argmin"):
        for axis in (None, 0, -1):
            assert_allclose(getattr(x, name)(axis), getattr(VALUES, name)(axis), rtol=1e-6)
    assert (x > 0.5).sum() == (VALUES > 0.5).sum()
    assert_array_equal((x * 10).astype("int32").sum(0), (VALUES * 10).astype("int32").sum(0))


def test_products_and_linear_algebra_match_numpy(gpushim, device):
    a, b, linalg = VALUES[0].astype("float64"), VALUES[1, :3].astype("float64"), gpushim.linalg
    x, y, gram = device.array(a), device.array(b), a.T @ a
    square = x.T @ x
    for ours, theirs in (
        (x @ y[0], a @ b[0]),
        (y[0] @ y, b[0] @ b),
        (y[0] @ y[1], b[0] @ b[1]),
        (linalg.solve(square, y), np.linalg.solve(gram, b)),
        (linalg.lu_factor(square).solve(y[0]), np.linalg.solve(gram, b[0])),
        (linalg.inv(square), np.linalg.inv(gram)),
        (linalg.cholesky(square), np.linalg.cholesky(gram)),
        (
            (linalg.det(y), *linalg.slogdet(y), linalg.norm(y)),
            (np.linalg.det(b), *np.linalg.slogdet(b), np.linalg.norm(b)),
        ),
    ):
        assert np.shape(ours) == np.shape(theirs)
        assert_allclose(ours, theirs, rtol=1e-10)
    with pytest.raises(gpushim.Error, match="singular") as raised:
        linalg.inv(device.zeros((2, 2)))
    assert raised.value.status == "singular"


def test_operands_that_do_not_fit_are_named(gpushim, device):
    x = device.array(VALUES[0])
    for refused, words in (
        (lambda: x + x.T, r"\(5, 3\).*\(3, 5\)"),
        (lambda: x @ x, "3 columns.*5 rows"),
        (lambda: x.astype("uint8") + 300, "300.*u8"),
        (lambda: device.zeros(3, "complex64") + 1, "complex64"),
    ):
        with pytest.raises(gpushim.Error, match=words):
            refused()
    with pytest.raises(TypeError):
        x + "1"


def test_values_that_would_change_are_refused(gpushim, device):
    small = device.zeros(2, "uint8")
    small[:] = [1, 255]
    for change in (lambda: small.set([1, 300]), lambda: small.set([-1, 0]), lambda: device.zeros(1).fill(None)):
        with pytest.raises(gpushim.Error, match=r"do not fit|not a valid element"):
            change()
    assert small.numpy().tolist() == [1, 255]
    with pytest.raises(gpushim.Error, match="plain data"):
        device.array(["a"])


def test_sizes_above_4_gib_are_exact(python, no_driver):
    script = """
        x = gpushim.device().empty(2**32 + 2, "uint8")
        x[2**32 :].fill(7)
        x[:2].fill(1)
        print(x.nbytes, x[2**32 :].numpy().sum(), x[:2].numpy().sum())"""
    assert python(script, no_driver) == ["4294967298", "14", "2"]


@pytest.mark.parametrize("shape", [(5,), (5, 3), (4, 2, 2), (0, 2), (2, 0)])
def test_rows_and_slices_of_a_contiguous_array_are_numpys(host, shape):
    values = np.arange(np.prod(shape), dtype="int16").reshape(shape)
    x, ends = host.array(values), [None, -9, -2, 0, 1, 4, 9, 2**70, np.int8(2)]
    for key in [*(slice(start, end) for start in ends for end in ends), *range(-len(values), len(values))]:
        assert (np.shape(x[key]), x[key].tolist()) == (values[key].shape, values[key].tolist()), key
        x[key] += 1
        values[key] += 1
    assert x.tolist() == values.tolist()
    for key, error in [(len(values), IndexError), (-len(values) - 1, IndexError), (slice(1.5), TypeError)]:
        with pytest.raises(error):
            x[key]


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"])
def test_a_fill_with_a_python_number_has_numpys_bits(host, dtype):
    is_real = dtype[0] == "f"
    limits = np.finfo(dtype) if is_real else np.iinfo(dtype)
    plain = float if is_real else int
    for value in [0, 7, 2.0, plain(limits.min), plain(limits.max), *([-0.0, 0.1, 1e-7, float("inf")] * is_real)]:
        assert bytes(host.empty(2, dtype).fill(value)) == np.full(2, value, dtype).tobytes(), value
