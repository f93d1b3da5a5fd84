"""Each form of ARGUMENT, and how values are printed."""

import numpy as np
import pytest
from command_line import ARGUMENTS, SAXPY, TYPES, buffers, fail, keep, succeed

INTEGERS = [name for name in TYPES if name[0] != "f"]


def echo(name, word):
    """The words after `run` that pass `word` to a parameter of the type `name`, and copy it to a buffer."""
    return [ARGUMENTS, f"echo_{name}", "--global", 1, word, f"zeros:{name}:1"]


def printed(env, *words):
    """The last buffer's values as the JSON spells them."""
    return succeed(env, "run", *words, "--json").stdout.rpartition("[")[2].partition("]")[0]


@pytest.mark.parametrize("name", INTEGERS)
def test_an_integers_extremes_arrive_exactly_with_or_without_a_stated_type(pocl, name):
    limits = np.iinfo(TYPES[name])
    assert buffers(pocl, *echo(name, limits.max)) == [[limits.max]]
    assert buffers(pocl, *echo(name, limits.min)) == [[limits.min]]
    assert buffers(pocl, *echo(name, f"{name}:{limits.max}")) == [[limits.max]]
    assert buffers(pocl, *keep(f"buf:{name}:{limits.min},{limits.max}")) == [[limits.min, limits.max]]


@pytest.mark.parametrize("name", INTEGERS)
def test_an_integer_just_outside_its_type_is_refused_with_the_range(no_driver, name):
    limits = np.iinfo(TYPES[name])
    for word in (f"{name}:{limits.max + 1}", f"buf:{name}:0,{limits.min - 1}"):
        assert f"{limits.min} to {limits.max}" in fail(no_driver, 2, "run", *keep(word))


@pytest.mark.parametrize(
    ("name", "word", "json"),
    [
        ("f32", "0.1", "0.1"),
        ("f32", "12", "12"),
        ("f32", "+1.5", "1.5"),
        ("f32", "-3", "-3"),
        ("f32", "-.5", "-0.5"),
        ("f32", "-2.5e-3", "-0.0025"),
        ("f32", "-0", "-0"),
        ("f32", "f32:16777217", "16777216"),
        ("f32", "inf", '"Infinity"'),
        ("f32", "-inf", '"-Infinity"'),
        ("f32", "-nan", '"NaN"'),
        ("f64", "0.30000000000000004", "0.30000000000000004"),
        ("f64", "f64:-1e300", "-1e+300"),
        ("i32", "1e3", "1000"),
        ("i32", "-0", "0"),
    ],
)
def test_a_number_is_printed_in_the_shortest_form_that_reads_back(pocl, name, word, json):
    assert printed(pocl, *echo(name, word)) == json


@pytest.mark.parametrize("code", ["f2", "f4", "f8"])
def test_floats_of_every_magnitude_survive_json(pocl, tmp_path, code):
    values = np.frombuffer(np.random.default_rng(1).bytes(400_000), code)
    np.save(tmp_path / "bits.npy", values)
    [listed] = buffers(pocl, *keep(tmp_path / "bits.npy"))
    np.testing.assert_array_equal(np.array([float(value) for value in listed]).astype(code), values)


@pytest.mark.parametrize("name", TYPES)
def test_zeros_and_range_make_buffers_of_each_type(pocl, name):
    assert buffers(pocl, *keep(f"zeros:{name}:5")) == [[0] * 5]
    assert buffers(pocl, *keep(f"range:{name}:128")) == [list(range(128))]


def test_a_range_of_several_megabytes_is_printed_whole(pocl):
    assert buffers(pocl, *keep("range:u64:1200001")) == [list(range(1200001))]


def test_spaces_may_follow_the_commas_of_a_buffer(pocl):
    assert buffers(pocl, *keep("buf:f64:1, -2.5, 3")) == [[1, -2.5, 3]]


@pytest.mark.parametrize("word", ["buf:f32:", "zeros:f32:0", "range:f32:0"])
def test_a_buffer_may_be_empty(pocl, word):
    assert buffers(pocl, *keep(word)) == [[]]
    assert "values: f32[0] = []" in succeed(pocl, "run", *keep(word)).stdout


def test_bytes_are_passed_in_the_order_written(pocl):
    assert buffers(pocl, *echo("u32", "bytes:01aB0000")) == [[int(np.frombuffer(b"\x01\xab\0\0", "u4")[0])]]


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("", "not a number"),
        ("two", "not a number"),
        ("1,five", "'five' is not a number"),
        ("f32:1,", "'' is not a number"),
        ("2.5f", "not a number"),
        ("+-1", "not a number"),
        ("1e999", "out of range"),
        (str(2**64), "out of range"),
        (str(-(2**63) - 1), "out of range"),
        ("i8:300", "-128 to 127"),
        ("i32:2.5", "not an integer"),
        ("i32:", "not an integer"),
        ("f32:1e39", "out of range"),
        ("f8:1", "'f8' is not a type"),
        ("buf:f16:65520", "magnitudes go up to 65504"),
        ("ones:f32:3", "'ones' is not buf"),
        ("buf:f32", "buf:TYPE:VALUE"),
        ("buf:float:1", "'float' is not a type"),
        ("buf:f32:1,,2", "'' is not a number"),
        ("buf:f32:1,2,", "'' is not a number"),
        ("zeros:f32:-1", "out of range"),
        ("zeros:f32:1k", "not an integer"),
        (f"zeros:f64:{2**61}", "64 bits"),
        (f"range:f32:{2**62 + 1}", "64 bits"),
        ("range:i8:129", "ends at 127"),
        ("local:-4", "out of range"),
        ("bytes:", "two hexadecimal digits"),
        ("bytes:abc", "two hexadecimal digits"),
        ("bytes:0g", "'0g'"),
        ("bytes:-1", "'-1'"),
    ],
)
def test_a_malformed_argument_is_refused_by_position_and_cause(no_driver, word, cause):
    message = fail(no_driver, 2, "run", SAXPY, "saxpy", "--global", 1, "2", word, "buf:f32:1")
    assert f"argument 1, '{word}'" in message
    assert cause in message


@pytest.mark.parametrize(
    ("words", "parameter"),
    [
        (echo("i8", "300"), "value"),
        (echo("u32", "-1"), "value"),
        (echo("i64", 2**63), "value"),
        (echo("i32", "2.5"), "value"),
        (echo("f32", "f64:1"), "value"),
        (echo("f32", "i32:1"), "value"),
        (echo("f32", "1e39"), "value"),
        (echo("f32", "1,5"), "value"),
        (echo("f32", "buf:f32:1"), "value"),
        (echo("f32", "bytes:00"), "value"),
        ([ARGUMENTS, "echo_f32", "--global", 1, "1", "zeros:f64:1"], "out"),
        ([ARGUMENTS, "echo_f32", "--global", 1, "1", "1"], "out"),
        ([ARGUMENTS, "echo_f32", "--global", 1, "1"], "out"),
    ],
)
def test_an_argument_that_does_not_fit_is_refused_by_the_parameters_name(pocl, words, parameter):
    assert parameter in fail(pocl, 1, "run", *words)


@pytest.mark.parametrize("form", ["zeros", "range"])
@pytest.mark.parametrize("count", [2**30 + 1, 2**60])
def test_a_buffer_above_the_devices_largest_is_refused_with_its_exact_size(pocl, form, count):
    message = fail(pocl | {"POCL_MEMORY_LIMIT": "1"}, 1, "run", *keep(f"{form}:f32:{count}"))
    assert "argument 0" in message
    assert str(4 * count) in message


def test_halves_are_numbers_and_buffers_too(no_driver, tmp_path):
    (tmp_path / "k.cl").write_text(
        """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(half a, global half* x, global half* y) { y[get_global_id(0)] += a * x[get_global_id(0)]; }"""
    )
    words = [tmp_path / "k.cl", "k", "--global", 3, "f16:0.5", "range:f16:3", "buf:f16:1,-2,65504"]
    assert buffers(no_driver, *words) == [[0, 1, 2], [1, -1.5, 65504]]
