"""How `run` and `kernels` build a file, and the signatures that `kernels` prints."""

import os

import pytest
import rigs
from command_line import ARGUMENTS, KERNELS, SAXPY, as_json, buffers, fail, succeed

MULTIPLY_PTX = rigs.SAMPLES / "multiply.ptx"
DEFINES = [KERNELS / "defines.cl", "defines", "--global", 1]
SAXPY_LAUNCH = ["saxpy", "--global", 3, 2, "buf:f32:1,2,3", "buf:f32:10,20,30"]

# PoCL keeps a build's log, and repeats it for any file that preprocesses to the same text.
UNCACHED = {"POCL_KERNEL_CACHE": "0"}


def in_windows_format(path):
    """The file's bytes with a byte order mark, a comment that is not ASCII, and CRLF line ends."""
    return ("\ufeff// Écrit à Zürich\n" + path.read_text()).replace("\n", "\r\n").encode()


def test_defines_are_taken_in_both_spellings_and_never_split_at_commas(pocl):
    assert buffers(pocl, *DEFINES, "-DFIRST=max(3,4)", "-D", "SECOND=min(-5, 6)", "zeros:i32:2") == [[4, -5]]


def test_a_define_needs_no_value(pocl):
    assert buffers(pocl, *DEFINES, "-D", "FIRST", "-DSECOND=2", "zeros:i32:2") == [[1, 2]]


def test_include_folders_may_have_spaces_commas_and_accents(pocl, tmp_path):
    first, second = tmp_path / "my headers", tmp_path / "en-têtes, bis"
    for folder, name, text in [(first, "first.h", "#define FIRST 8\n"), (second, "second.h", "#define SECOND 9\n")]:
        folder.mkdir()
        (folder / name).write_text(text)
    (tmp_path / "k.cl").write_text('#include "first.h"\n#include <second.h>\n' + DEFINES[0].read_text())
    assert buffers(pocl, tmp_path / "k.cl", *DEFINES[1:], "-I", first, f"-I{second}", "zeros:i32:2") == [[8, 9]]


def test_a_file_with_a_byte_order_mark_and_crlf_runs(pocl, tmp_path):
    path = tmp_path / "mes noyaux" / "café (1).cl"
    path.parent.mkdir()
    path.write_bytes(in_windows_format(SAXPY))
    assert buffers(pocl, path, *SAXPY_LAUNCH)[1] == [12, 24, 36]


def test_a_path_that_is_not_utf_8_is_opened(pocl, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.cl")
    path.write_bytes(SAXPY.read_bytes())
    done = succeed(pocl | UNCACHED, "run", path, *SAXPY_LAUNCH)
    assert "[12, 24, 36]" in done.stdout
    assert done.stderr == ""


def test_the_stated_kind_wins_over_the_content(pocl):
    assert buffers(pocl, SAXPY, *SAXPY_LAUNCH, "--kind", "opencl-c")[1] == [12, 24, 36]
    assert "CUDA" in fail(pocl, 1, "run", SAXPY, *SAXPY_LAUNCH, "--kind", "cuda-cpp")


def test_strict_maths_rounds_the_product_before_adding(pocl):
    # (1 + 2^-12)^2 is 1 + 2^-11 + 2^-24, whose last term only a fused operation keeps.
    words = [ARGUMENTS, "multiply_add", "--global", 1, 1 + 2**-12, 1 + 2**-12, -1 - 2**-11, "buf:f32:9"]
    assert buffers(pocl, *words, "--math", "strict") == [[0]]


def test_fast_maths_reaches_the_compiler(pocl):
    words = [ARGUMENTS, "relaxed", "--global", 1, "zeros:i32:1"]
    assert buffers(pocl, *words) == [[0]]
    assert buffers(pocl, *words, "--math", "fast") == [[1]]


def test_warnings_go_to_stderr(pocl, tmp_path):
    (tmp_path / "k.cl").write_text("#warning mind the gap\n" + SAXPY.read_text())
    done = succeed(pocl | UNCACHED, "run", tmp_path / "k.cl", *SAXPY_LAUNCH)
    assert "mind the gap" in done.stderr
    assert "mind the gap" not in done.stdout


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "empty"),
        (SAXPY.read_text().encode("utf-16"), "UTF-16"),
        (b"\nkernel void k() { undeclared = 1; }", "bad.cl:2"),
    ],
    ids=["empty", "utf-16", "compile error"],
)
def test_bad_code_is_refused_with_the_cause(pocl, tmp_path, contents, cause):
    (tmp_path / "bad.cl").write_bytes(contents)
    assert cause in fail(pocl, 1, "kernels", "bad.cl", cwd=tmp_path)


def test_kernels_prints_a_line_for_each_kernel(pocl):
    assert succeed(pocl, "kernels", SAXPY).stdout == "saxpy(float a, global const float* x, global float* y)\n"
    assert succeed(pocl, "kernels", rigs.SAMPLES / "matmul.cl").stdout.endswith("needs --local 16,16,1\n")
    names = {line.partition("(")[0] for line in succeed(pocl, "kernels", ARGUMENTS).stdout.splitlines()}
    assert len(names) == 15
    assert {"echo_i8", "echo_f64", "keep"} < names


@pytest.mark.parametrize(("real", "name", "size"), [("float", "f32", 4), ("double", "f64", 8)])
def test_kernels_json_follows_the_defines(pocl, real, name, size):
    words = ["kernels", rigs.SAMPLES / "black_scholes.cl", f"-Dreal={real}", "--device", "opencl"]
    [kernel] = as_json(pocl, *words)["kernels"]
    assert (kernel["name"], kernel["required_local"]) == ("call_price", None)
    spot, price, strike = kernel["parameters"][:3]
    assert (spot["name"], spot["type"], spot["element"], spot["read_only"]) == ("spot", "buffer", name, True)
    assert (price["position"], price["read_only"]) == (1, False)
    assert (strike["type"], strike["size"], strike["offset"]) == (name, size, 16)


def test_kernels_reads_ptx_with_no_driver(no_driver, tmp_path):
    (tmp_path / "saved.ptx").write_bytes(in_windows_format(MULTIPLY_PTX))
    for path in (MULTIPLY_PTX, tmp_path / "saved.ptx"):
        [kernel] = as_json(no_driver, "kernels", path)["kernels"]
        described = [(parameter["name"], parameter["type"], parameter["offset"]) for parameter in kernel["parameters"]]
        assert described == [("n", "u32", 0), ("a", "u64", 8), ("b", "u64", 16), ("c", "u64", 24)]
    assert succeed(no_driver, "kernels", MULTIPLY_PTX).stdout.startswith("multiply(")


def test_kernels_ignores_neither_a_define_nor_a_device_for_ptx(no_driver):
    assert "-D" in fail(no_driver, 1, "kernels", MULTIPLY_PTX, "-DX=1")
    assert "cuda" in fail(no_driver, 1, "kernels", MULTIPLY_PTX, "--device", "cuda")


def test_an_opencl_flag_reaches_run_kernels_and_pack(no_driver, tmp_path):
    source, bundle, flag = tmp_path / "k.cl", tmp_path / "k.gsb", "--opencl-flag=-cl-std=CL2.0"
    source.write_text("#if __OPENCL_C_VERSION__ == 200\nkernel void k(global int* x) { *x = 2; }\n#endif\n")
    assert succeed(no_driver, "kernels", source, flag).stdout == "k(global int* x)\n"
    assert buffers(no_driver, source, "k", "--global", 1, flag, "zeros:i32:1") == [[2]]
    succeed(no_driver, "pack", source, "-o", bundle, "--targets", "ptx", flag)
    assert succeed(no_driver, "kernels", bundle).stdout == "k(global int* x)\n"
