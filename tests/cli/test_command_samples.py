"""The sample kernels against NumPy, on PoCL and on a GPU through both backends."""

import math
import struct

import numpy as np
import pytest
import rigs
from command_line import KERNELS, as_json, buffers, on_gpu, succeed


@pytest.fixture(params=["pocl", "opencl-gpu"])
def opencl(request, pocl):
    return pocl if request.param == "pocl" else on_gpu(request.param)


@pytest.fixture
def random():
    return np.random.default_rng(5)


@pytest.fixture
def result(tmp_path):
    """Runs a sample, with arrays passed as .npy files, and returns the final contents of one parameter."""

    def run(env, file, kernel, parameter, *words):
        words = list(words)
        for index, word in enumerate(words):
            if isinstance(word, np.ndarray):
                words[index] = tmp_path / f"{index}.npy"
                np.save(words[index], word)
        succeed(env, "run", rigs.SAMPLES / file, kernel, *words, "--save", f"{parameter}={tmp_path}/result.npy")
        return np.load(tmp_path / "result.npy")

    return run


def test_saxpy_agrees_with_numpy_at_a_prime_size(opencl, result, random):
    x, y = random.random((2, 10007), np.float32)
    actual = result(opencl, "saxpy.cl", "saxpy", "y", "--global", x.size, 2.5, x, y)
    np.testing.assert_allclose(actual, 2.5 * x + y, rtol=1e-6)


def test_group_sum_agrees_with_numpy(opencl, result, random):
    values = random.integers(-1000, 1000, 4096, np.int32)
    words = ["--global", values.size, "--local", 64, values, "zeros:i32:1", "local:256"]
    assert result(opencl, "group_sum.cl", "group_sum", "total", *words).tolist() == [values.sum()]


def test_matmul_agrees_with_numpy_when_one_input_is_in_fortran_order(opencl, result, random):
    a, b = random.random((2, 48, 48), np.float32)
    actual = result(opencl, "matmul.cl", "matmul", "c", "--global", "48,48", 48, a, b.T, np.zeros_like(a))
    np.testing.assert_allclose(actual, a @ b.T, rtol=1e-5)


@pytest.mark.parametrize(("real", "dtype", "tolerance"), [("float", "f4", 1e-3), ("double", "f8", 1e-11)])
def test_black_scholes_agrees_with_the_formula(opencl, result, real, dtype, tolerance):
    spot, strike, rate, sigma, years = np.arange(50.0, 150.0), 100, 0.05, 0.2, 2
    normal = np.vectorize(lambda x: (1 + math.erf(x / math.sqrt(2))) / 2)
    d1 = (np.log(spot / strike) + (rate + sigma**2 / 2) * years) / (sigma * math.sqrt(years))
    expected = spot * normal(d1) - strike * math.exp(-rate * years) * normal(d1 - sigma * math.sqrt(years))
    words = [f"-Dreal={real}", "--global", 100, spot.astype(dtype), np.zeros(100, dtype), strike, rate, sigma, years]
    actual = result(opencl, "black_scholes.cl", "call_price", "price", *words)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def test_tone_takes_its_struct_as_bytes_and_agrees_with_numpy(opencl, result, random):
    pixels, gain, shift = random.integers(0, 256, (64, 4), np.uint8), [0.5, 1, 1.5, 2], 3
    bias = np.arange(64) % 4 + 0.5
    expected = pixels[:, ::-1] * gain + np.column_stack([np.full(64, 1), np.full(64, -2), bias, bias])
    expected -= (expected < 64) * 2**shift
    tone = struct.pack("=b15x4fi12x", 1, *gain, shift)  # a float4 is aligned to 16 bytes
    words = ["--global", 64, pixels, np.zeros_like(pixels), "buf:f32:1,-2", f"bytes:{tone.hex()}"]
    np.testing.assert_array_equal(result(opencl, "tone.cl", "tone", "out", *words), np.trunc(expected.clip(0, 255)))


@pytest.mark.parametrize("sizes", [[], ["--local", "8,8", "--round-up"]], ids=["exact", "rounded up"])
def test_ptx_on_cuda_agrees_with_numpy(result, random, sizes):
    a, b = random.random((2, 37, 37), np.float32)
    words = ["--device", "cuda", "--global", "37,37", *sizes, 37, a, b, np.zeros_like(a)]
    np.testing.assert_allclose(result(on_gpu("cuda"), "multiply.ptx", "multiply", "c", *words), a @ b, rtol=1e-5)


def test_a_cuda_template_is_compiled_once():
    words = [KERNELS / "templates.cu", "scale<double>", "-DOFFSET=0", "--global", 3, -2, "buf:f64:1,2,3"]
    done = succeed(on_gpu("cuda") | {"GPUSHIM_TRACE": "1", "GPUSHIM_CACHE": "off"}, "run", *words)
    assert "[-2, -4, -6]" in done.stdout
    assert done.stderr.count("nvrtcCompileProgram(") == 2  # for the code, and for its parameters' types


@pytest.mark.parametrize("shared", [16, 60000])
def test_cuda_cpp_gets_its_defines_and_dynamic_shared_memory(shared):
    words = ["-DOFFSET=10", "--global", 4, "--local", 4, "--shared", shared, "range:i32:4"]
    assert buffers(on_gpu("cuda"), KERNELS / "templates.cu", "reverse", *words) == [[13, 12, 11, 10]]


def test_info_on_cuda_has_cudas_properties_and_leaves_opencl_closed():
    env = on_gpu("cuda")
    device = as_json(env, "info", "--device", "cuda")["devices"][0]
    assert (device["id"][:5], device["warpSize"], len(device["maxGridSize"])) == ("cuda:", 32, 3)
    trace = succeed(env | {"GPUSHIM_TRACE": "1"}, "info", "--device", "cuda").stderr
    assert "[CUDA]" in trace
    assert "[OpenCL]" not in trace
