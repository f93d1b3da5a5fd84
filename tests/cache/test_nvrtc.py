"""Builds CUDA C++ with the real NVRTC, which needs no GPU. The fake driver loads the code, but does not run it."""

import re

import pytest
import rigs
from cached_project import KERNELS, ran_compiler
from command_line import as_json, fail
from cuda_rigs import with_fake_gpu
from fake_machine import SAXPY


@pytest.fixture
def env(tmp_path):
    return with_fake_gpu(tmp_path, GPUSHIM_CACHE=tmp_path / "cache")


def test_a_template_is_compiled_once_and_found_in_the_cache_by_its_name(env):
    args = (rigs.COMMAND, "run", KERNELS / "saxpy.cu", "saxpy<float>", *SAXPY[1:])
    cold, warm = (rigs.run(*args, env=env | {"GPUSHIM_TRACE": "1"}).stderr for _ in range(2))
    assert ran_compiler(cold)
    assert not ran_compiler(warm)
    for trace in (cold, warm):
        assert re.search(r"cuModuleGetFunction\(.*_Z5saxpyIfEvT_PKS0_PS0_", trace)


def test_defines_and_headers_reach_the_compiler_and_a_changed_header_rebuilds(env, tmp_path):
    folder = tmp_path / "mes noyaux é"
    folder.mkdir()
    (folder / "k.cu").write_text('#include "real.h"\nextern "C" __global__ void k(real a, WHOLE b, char* c) {}\n')
    for real, size in (("float", 4), ("double", 8)):
        (folder / "real.h").write_text(f"typedef {real} real;\n")
        [kernel] = as_json(env, "kernels", folder / "k.cu", "-DWHOLE=short")["kernels"]
        assert [parameter["size"] for parameter in kernel["parameters"]] == [size, 2, 8]


def test_an_error_names_its_file_and_its_true_line(env, tmp_path):
    (tmp_path / "brisé.cu").write_text("\n\n__global__ void k() { wrong; }\n")
    message = fail(env, 1, "kernels", tmp_path / "brisé.cu", "-DA=1", "-DB=2")
    assert 'brisé.cu(3): error: identifier "wrong" is undefined' in message


@pytest.mark.parametrize(("math", "fused"), [([], True), (["--math", "strict"], False)], ids=["default", "strict"])
def test_strict_maths_keeps_a_product_and_a_sum_apart(env, tmp_path, math, fused):
    (tmp_path / "k.cu").write_text("__global__ void k(float* x) { x[0] = x[1] * x[2] + x[3]; }\n")
    rigs.run(rigs.COMMAND, "run", tmp_path / "k.cu", "k", "--global", 1, "zeros:f32:4", *math, env=env)
    [ptx] = (text for file in (tmp_path / "cache").iterdir() if b".entry" in (text := file.read_bytes()))
    assert (b"fma.rn.f32" in ptx) == fused
