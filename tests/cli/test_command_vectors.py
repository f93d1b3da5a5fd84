"""Vectors that `gpushim run` takes by their elements."""

import math
import os

import numpy as np
import pytest
import rigs
from command_line import KERNELS, buffers, environment_of, fail


def echo(kernel, word, out):
    """The words after `run` that pass `word` to a kernel of vectors.cl, which copies it to a buffer such as f32:3."""
    return [KERNELS / "vectors.cl", f"echo_{kernel}", "--global", 1, word, f"zeros:{out}"]


@pytest.mark.parametrize(
    ("kernel", "word", "out", "values"),
    [
        ("colour", "1,2,3.5,4", "f32:4", [1, 2, 3.5, 4]),
        ("colour", "f32:1, 2, 3, 4", "f32:4", [1, 2, 3, 4]),
        ("point", "-.5,2,3", "f32:3", [-0.5, 2, 3]),
        ("int2", "-1,2", "i32:2", [-1, 2]),
        ("uchar3", "255,0,7", "u8:3", [255, 0, 7]),
        ("ulong2", f"{2**64 - 1},1", "u64:2", [2**64 - 1, 1]),
        ("double2", f"-inf,{math.pi}", "f64:2", ["-Infinity", math.pi]),
        ("pair", "i32:-7,8", "i32:2", [-7, 8]),
    ],
)
def test_a_vector_arrives_with_its_elements(pocl, kernel, word, out, values):
    assert buffers(pocl, *echo(kernel, word, out)) == [values]


def test_halves_are_rounded_as_numpy_rounds_them(tmp_path):
    if not os.path.exists(rigs.OCLGRIND):
        rigs.missing("oclgrind", "it is not installed, and PoCL has no half vectors")
    env = rigs.only_vendors(tmp_path, rigs.OCLGRIND, GPUSHIM_DEVICE="opencl")
    values = [0.1, -65519, 6e-8, 2049, 2051, 0, 1 - 2**-13, -math.inf]
    assert buffers(env, *echo("half8", ",".join(map(str, values)), "u16:8")) == [np.float16(values).view("u2").tolist()]
    assert "65504" in fail(env, 1, "run", *echo("half8", "65520,0,0,0,0,0,0,0", "u16:8"))


@pytest.mark.parametrize("rig", ["host", "cuda"])
def test_a_typedef_of_float3_takes_three_numbers_and_one_of_float4_does_not(rig, tmp_path):
    env = environment_of(rig, tmp_path)
    assert buffers(env, *echo("point", "1,2,3", "f32:3")) == [[1, 2, 3]]
    assert "takes 4 numbers, and was given 3" in fail(env, 1, "run", *echo("colour", "1,2,3", "f32:4"))


@pytest.mark.parametrize(
    ("kernel", "word", "out", "cause"),
    [
        ("colour", "1,2,3", "f32:4", "takes 4 numbers, and was given 3"),
        ("colour", "1", "f32:4", "takes 4 numbers, and was given 1"),
        ("point", "1,2,3,4", "f32:3", "takes 3 numbers, and was given 4"),
        ("point", "1,2,1e39", "f32:3", "'1e39' is out of range"),
        ("uchar3", "u8:1,256,3", "u8:3", "0 to 255"),
        ("int2", "1,2.5", "i32:2", "'2.5' is not an integer"),
        ("int2", "f32:1,2", "i32:2", "takes a vector of i32, and was given one of f32"),
        ("pair", "1,2", "i32:2", "has no known element type"),
        ("pair", "i32:1,2,3", "i32:2", "takes 8 bytes"),
        ("double", "f32:1,5", "f64:1", "is not a vector"),
    ],
)
def test_a_vector_that_does_not_fit_is_refused_by_the_parameters_name(pocl, kernel, word, out, cause):
    message = fail(pocl, 1, "run", *echo(kernel, word, out))
    assert f"`{kernel} value`" in message
    assert cause in message
