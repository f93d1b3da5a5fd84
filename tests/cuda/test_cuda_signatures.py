"""What is known of CUDA kernels' parameters, and what a launch refuses because of it."""

import pytest
import rigs
from command_line import as_json, buffers, fail, succeed
from cuda_rigs import KERNELS, SAXPY, SAXPY_CU, with_fake_gpu, without_gpu, write

FIELDS = ("name", "type_name", "type", "element", "read_only", "size")
DECLARED = {
    "numbers": [
        ("x", "real", "f32", "unknown", False, 4),
        ("y", "short", "i16", "unknown", False, 2),
        ("z", "unsigned long long", "u64", "unknown", False, 8),
        ("flag", "bool", "u8", "unknown", False, 1),
        ("h", "__half", "f16", "unknown", False, 2),
        ("mode", "Mode", "u32", "unknown", False, 4),
        ("", "int", "i32", "unknown", False, 4),
    ],
    "pointers": [
        ("a", "input", "buffer", "f32", True, 8),
        ("b", "real*", "buffer", "f32", False, 8),
        ("c", "const void*", "buffer", "unknown", True, 8),
        ("d", "Pair*", "buffer", "unknown", False, 8),
        ("rows", "float[4]*", "buffer", "f32", False, 8),
        ("table", "int**", "buffer", "u64", False, 8),
        ("halves", "__half*", "buffer", "f16", False, 8),
        ("brains", "const __nv_bfloat16*", "buffer", "u16", True, 8),
    ],
    "vectors": [
        ("a", "float4", "bytes", "f32", False, 16),
        ("b", "float3", "bytes", "f32", False, 12),
        ("c", "Pair", "bytes", "unknown", False, 16),
        ("d", "const int2*", "buffer", "i32", True, 8),
        ("e", "float3*", "buffer", "f32", False, 8),
        ("f", "half2*", "buffer", "f16", False, 8),
    ],
    "fill": [("target", "double*", "buffer", "f64", False, 8), ("value", "double", "f64", "unknown", False, 8)],
    "blas::copy<short>": [("from", "Source", "buffer", "i16", True, 8), ("to", "short*", "buffer", "i16", False, 8)],
    "(anonymous namespace)::hidden": [("bytes", "unsigned char*", "buffer", "u8", False, 8)],
}


# From sm_100 on, NVRTC has another back end.
@pytest.mark.parametrize("target", ["sm_75", "sm_120"])
def test_each_parameter_is_described_as_the_source_declares_it(no_gpu, target):
    listed = as_json(no_gpu, "kernels", KERNELS / "types.cu", "--instantiate", "blas::copy<short>", "--target", target)
    found = {
        kernel["name"]: [tuple(parameter[field] for field in FIELDS) for parameter in kernel["parameters"]]
        for kernel in listed["kernels"]
    }
    assert found == DECLARED


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["2", "buf:f64:1", "buf:f32:1"], "`const float* source`, takes a buffer of f32, and was given one of f64"),
        (["2", "buf:f32:1", "buf:i32:1"], "`float* target`, takes a buffer of f32, and was given one of i32"),
        (["2", "4096", "buf:f32:1"], "`const float* source`, takes a buffer, and was given a number"),
        (["buf:f32:1", "buf:f32:1", "buf:f32:1"], "`float factor`, takes f32, and was given a buffer"),
    ],
)
def test_a_wrong_argument_is_refused_by_its_parameters_name(tmp_path, arguments, words):
    assert words in fail(with_fake_gpu(tmp_path), 1, "run", SAXPY_CU, "saxpy", "--global", 1, *arguments)


def test_a_struct_of_the_users_is_not_taken_for_cudas_of_the_same_name(no_gpu, tmp_path):
    text = """namespace my { struct float4 { double x; }; template <class T> struct complex { T x, y; int tag; }; }
        __global__ void k(my::float4* a, my::complex<float> b) {}"""
    (kernel,) = as_json(no_gpu, "kernels", write(tmp_path, "k.cu", text), "--cuda-flag=-dopt=on")["kernels"]
    assert [(one["name"], one["element"]) for one in kernel["parameters"]] == [("a", "unknown"), ("b", "unknown")]


def test_the_types_are_cached_with_the_code(tmp_path):
    env = with_fake_gpu(tmp_path, GPUSHIM_CACHE=tmp_path / "cache", GPUSHIM_TRACE=1)
    cold, warm = (succeed(env, "kernels", SAXPY_CU) for _ in range(2))
    assert (cold.stderr.count("nvrtcCompileProgram("), warm.stderr.count("nvrtcCompileProgram(")) == (2, 0)
    assert cold.stdout == warm.stdout == "saxpy(float factor, const float* source, float* target)\n"
    assert buffers(env, SAXPY_CU, *SAXPY)[-1] == [12, 24, 36]


def layouts(env, file):
    kernels = as_json(env, "kernels", file)["kernels"]
    return {
        one["symbol"]: ([(each["offset"], each["size"]) for each in one["parameters"]], one["required_local"])
        for one in kernels
    }


def test_a_cubin_and_a_fatbin_list_their_kernels_with_no_driver(no_driver):
    for file in ("saxpy.sm_75.cubin", "saxpy.sm_90.cubin", "saxpy.fatbin"):
        found = layouts(no_driver, rigs.KERNELS / "generated" / file)
        assert found == {"saxpy": ([(0, 4), (8, 8), (16, 8)], None)}


@pytest.mark.parametrize("target", ["sm_75", "sm_90a", "sm_120"])
def test_a_cubin_has_the_layouts_of_the_ptx_that_it_was_assembled_from(tmp_path, target):
    ptxas = rigs.ROOT / "build-tools" / "cuda" / "bin" / "ptxas"
    if not ptxas.exists():
        rigs.missing("ptxas", "scripts/install-tools has not been run")
    text = """.version 8.1\n.target sm_75\n.address_size 64
        .visible .func helper() { ret; }
        .visible .entry none() { ret; }
        .visible .entry small(.param .u8 a, .param .align 16 .b8 b[32], .param .f32 c) .reqntid 8, 4 { ret; }
        .visible .entry large(.param .u32 a, .param .align 4 .b8 b[5000], .param .u64 c) { ret; }"""
    ptx = write(tmp_path, "k.ptx", text)
    rigs.succeed(ptxas, f"-arch={target}", ptx, "-o", tmp_path / "k.cubin")
    env = without_gpu(tmp_path)
    assert layouts(env, tmp_path / "k.cubin") == layouts(env, ptx)
    assert len(layouts(env, ptx)) == 3
