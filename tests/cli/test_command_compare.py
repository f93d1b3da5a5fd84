"""`gpushim run --compare`. PoCL is the reference, and `host` is compared with it."""

import json

import numpy as np
import pytest
import rigs
from command_line import KERNELS, SAXPY, as_json, fail
from fake_machine import CARD_PTX, fake

SAXPY_LAUNCH = ["saxpy", "--global", 3, "--compare", "f32:2", "buf:f32:1,2,3", "buf:f32:10,20,30"]
INF, NAN = float("inf"), float("nan")


@pytest.fixture
def run(pocl, tmp_path):
    """Runs a kernel whose `out` becomes the first array on PoCL, and the second on `host`."""

    def run(first, second, *options, kernel="choose"):
        files = [tmp_path / name for name in ("first.npy", "second.npy", "out.npy")]
        for file, array in zip(files, (first, second, np.zeros_like(first)), strict=True):
            np.save(file, array)
        words = [KERNELS / "disagree.cl", kernel, "--global", first.nbytes, "--local", 1, "--compare", *files]
        return rigs.run(rigs.COMMAND, "run", *words, *options, env=pocl)

    return run


@pytest.fixture
def compare(run):
    """What the JSON says about `out` on `host`. The exit status and the outcome must fit that."""

    def compare(first, second, *options, **kernel):
        done = run(first, second, "--json", *options, **kernel)
        printed = json.loads(done.stdout)
        host = printed["devices"][1]
        out = host["buffers"][2]
        expected = (1, False, "differs") if out["differing"] else (0, True, "agrees")
        assert (done.returncode, printed["agree"], host["outcome"]) == expected
        return out

    return compare


def indices(out):
    return [element["index"] for element in out["first"]]


def test_devices_that_agree_each_have_a_time_and_the_selector_chooses_the_reference(pocl):
    printed = as_json(pocl, "run", SAXPY, *SAXPY_LAUNCH, "--time", "--device", "host|opencl")
    assert (printed["reference"], printed["agree"]) == ("host", True)
    assert [(one["device"], one["outcome"]) for one in printed["devices"]] == [
        ("host", "reference"),
        ("opencl:0", "agrees"),
    ]
    assert all(one["time"]["count"] >= 1 for one in printed["devices"])
    assert [(one["name"], one["largest_difference"]) for one in printed["devices"][1]["buffers"]] == [
        ("x", 0),
        ("y", 0),
    ]


def test_the_text_has_indices_by_shape_with_both_values_and_the_reference_is_saved(run, tmp_path):
    first = np.arange(6, dtype="i4").reshape(2, 3)
    done = run(first, first + np.int32([[0, 1, 0], [0, 0, -40]]), "--save", f"out={tmp_path / 'saved.npy'}")
    assert (done.returncode, done.stderr) == (1, "gpushim: the results on host differ from those on opencl:0\n")
    assert done.stdout.splitlines()[-6:] == [
        "  first: agrees exactly",
        "  second: agrees exactly",
        "  out: 2 of 6 elements differ",
        "    [0, 1]: 1 on opencl:0, 2 on host",
        "    [1, 2]: 5 on opencl:0, -35 on host",
        "    the largest difference is 40, at [1, 2]",
    ]
    np.testing.assert_array_equal(np.load(tmp_path / "saved.npy"), first)


@pytest.mark.parametrize("code", ["i1", "i8", "u8"])
def test_integers_must_be_equal_whatever_the_tolerance(compare, code):
    low, high = np.iinfo(code).min, np.iinfo(code).max
    out = compare(np.array([high, low, 1], code), np.array([high - 1, high, 1], code), "--tolerance", "1,1")
    assert (indices(out), out["largest_difference"]) == ([[0], [1]], high - low)
    assert out["first"][0] == {"index": [0], "reference": high, "value": high - 1}


@pytest.mark.parametrize(("code", "tolerance"), [("f2", 2e-3), ("f4", 1e-5), ("f8", 1e-12)])
def test_floats_have_a_tolerance_for_their_type(compare, code, tolerance):
    first = np.array([1, 1, 0, 0], code)
    second = np.array([1 + tolerance, 1 + 3 * tolerance, tolerance / 2, 2 * tolerance], code)
    assert indices(compare(first, second)) == [[1], [3]]


def test_a_matrix_product_agrees_in_another_order_of_summation_but_not_without_a_term(compare):
    a, b = np.random.default_rng(1).standard_normal((2, 64, 1024), "f4")
    terms = a[:, None, :] * b[None, :, :]
    forward, backward = terms.cumsum(axis=2), terms[:, :, ::-1].cumsum(axis=2)
    out = compare(forward[:, :, -1], backward[:, :, -1])
    assert out["differing"] == 0
    assert out["largest_difference"] > 1e-5
    assert compare(forward[:, :, -1], backward[:, :, -2])["differing"] > 0.9 * out["compared"]


@pytest.mark.parametrize(("tolerance", "differing"), [("0", 3), ("1e-5", 2), ("0.2", 0), ("0.2,0", 1), ("0,0.01", 1)])
def test_the_user_can_set_the_tolerance(compare, tolerance, differing):
    first, second = np.float32([1, 1, 0, 0]), np.float32([1 + 2**-23, 1.1, 0.001, -0.0])
    assert compare(first, second, "--tolerance", tolerance)["differing"] == differing


def test_neither_tiny_values_nor_huge_markers_hide_a_difference(compare):
    assert compare(np.float32([1e-20, 2e-20, 0]), np.float32([1e-20, 3e-20, 0]))["differing"] == 1
    assert compare(np.float32([3e38, 3e38, 1]), np.float32([3e38, 3e38, 1.001]))["differing"] == 1


def test_nan_equals_nan_and_an_infinity_equals_only_itself(compare):
    first, second = (
        np.float32([NAN, INF, -INF, NAN, 1, INF, INF, 1]),
        np.float32([-NAN, INF, -INF, 1, NAN, -INF, 1, INF]),
    )
    out = compare(first, second, "--tolerance", "1e300")
    assert (indices(out), out["largest_difference"]) == ([[3], [4], [5], [6], [7]], "Infinity")


def test_differences_are_found_in_every_chunk_of_a_large_buffer(compare):
    first = np.arange(1100 * 1000, dtype="f4").reshape(1100, 1000)
    second = first.copy()
    second.flat[[2**20 - 1, 2**20]] += 100
    second[-1, -10:] = 0
    out = compare(first, second)
    assert (out["compared"], out["differing"]) == (first.size, 12)
    assert indices(out) == np.argwhere(first != second)[:5].tolist()
    assert (out["largest_difference"], out["largest_at"]) == (first.size - 1, [1099, 999])


def test_the_padding_of_a_float3_is_not_compared(compare):
    out = compare(
        np.float32([[1, 2, 3, 0], [4, 5, 6, 0]]), np.float32([[1, 2, 3, 9], [4, 5, 7, 9]]), kernel="choose_triples"
    )
    assert (out["compared"], indices(out)) == (6, [[1, 2]])


@pytest.fixture
def two_cards(no_driver):
    return no_driver | {"GPUSHIM_CUDA_LIBRARY": str(fake("cuda")), "FAKE_CUDA_DEVICES": "2"}


def test_a_device_that_cannot_run_the_code_is_skipped_with_the_reason(two_cards):
    reports = as_json(two_cards, "run", CARD_PTX, *SAXPY_LAUNCH)["devices"]
    assert [report["outcome"] for report in reports] == ["reference", "agrees", "skipped"]
    assert "only CUDA can run" in reports[2]["reason"]


def test_a_device_that_fails_fails_the_command_even_if_the_others_agree(tmp_path):
    source = tmp_path / "saxpy.cl"
    source.write_text(f"#ifdef POCL_DEVICE_ADDRESS_BITS\n#error not here\n#endif\n{SAXPY.read_text()}")
    env = rigs.only_vendors(tmp_path, fake("discrete"), rigs.POCL)
    done = rigs.run(rigs.COMMAND, "run", source, *SAXPY_LAUNCH, "--json", env=env)
    printed = json.loads(done.stdout)
    assert [report["outcome"] for report in printed["devices"]] == ["reference", "failed", "agrees"]
    assert "not here" in printed["devices"][1]["reason"]
    assert (done.returncode, printed["agree"]) == (1, False)


def test_fewer_than_two_devices_that_ran_is_an_error_and_saves_nothing(two_cards, tmp_path):
    words = [CARD_PTX, *SAXPY_LAUNCH, "--save", f"y={tmp_path / 'y.npy'}", "--device"]
    message = fail(two_cards, 1, "run", *words, "cuda:1|host")
    assert "only cuda:1 did\n  host was skipped: " in message
    assert "no device fits" in fail(two_cards, 1, "run", *words, "cuda:7")
    assert not list(tmp_path.glob("*y.npy*"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["zeros:f32:1", "--tolerance", "0"], "--compare"),
        (["zeros:f32:1", "--compare", "--tolerance", "-1"], "0 or more"),
        (["zeros:f32:1", "--compare", "--tolerance", "nan"], "finite"),
        (["zeros:f32:1", "--compare", "--tolerance", "tight"], "not a number"),
        (["zeros:f32:1", "--compare", "--tolerance", "1,2,3"], "REL,ABS"),
        (["1", "--compare"], "no argument is one"),
    ],
)
def test_a_malformed_comparison_is_refused_before_any_driver_is_needed(no_driver, words, cause):
    assert cause in fail(no_driver, 2, "run", SAXPY, "saxpy", "--global", 1, *words)
