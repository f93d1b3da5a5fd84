"""Checks our declarations against the headers of the drivers and of DLPack, by compiling them together."""

import os
import re
import shlex
from pathlib import Path

import pytest
import rigs
from fake_machine import fake

HERE = Path(__file__).parent


def cuda_folders():
    listed = os.environ.get("GPUSHIM_TEST_CUDA_INCLUDE")
    toolkit = Path(os.environ.get("CUDA_HOME") or "/usr/local/cuda")
    folders = [Path(folder) for folder in listed.split(os.pathsep)] if listed else [toolkit / "include"]
    for header in ("cuda.h", "nvrtc.h", "cupti.h"):
        if not any((folder / header).is_file() for folder in folders):
            rigs.missing("cuda-headers", f"{header} is not in {', '.join(map(str, folders))}")
    return folders


def dlpack_folders():
    found = list(rigs.ROOT.glob("build-tools/lib/python*/site-packages/tvm_ffi/include"))
    return found or rigs.missing("dlpack", "the current dlpack.h is not there: run scripts/install-tools")


def compile_check(source, *first_folders, flags=()):
    """A header in `first_folders` takes the place of the repository's."""
    vendor_folders = {"opencl.cpp": list, "dlpack.cpp": dlpack_folders}.get(source, cuda_folders)
    folders = [*first_folders, rigs.ROOT, *vendor_folders()]
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    includes = [f"-I{folder}" for folder in folders]
    return rigs.run(*compiler, "-std=c++20", "-fsyntax-only", *flags, *includes, HERE / source, env=rigs.environment())


@pytest.mark.parametrize("source", ["cuda.cpp", "dlpack.cpp", "opencl.cpp", "trace.cpp"])
def test_every_declaration_agrees_with_the_vendors_header(source):
    done = compile_check(source)
    assert done.returncode == 0, done.stderr


# These prove that the checks can fail. Each is a file, a correct text in it, a wrong text to put in its place, and the
# name that the compiler's error must then contain.
MISTAKES = {
    "cuda.cpp": [
        ("loader/cuda/driver.hpp", "cuMemAlloc, v2,", "cuMemAlloc, v2_or_bare,", "cuMemAlloc"),
        ("loader/cuda/driver.hpp", "cuStreamGetCtx, bare,", "cuStreamGetCtx, v2_or_bare,", "cuStreamGetCtx_v2"),
        (
            "loader/cuda/driver.hpp",
            "(Out<size_t> bytes, CUdevice",
            "(Out<unsigned> bytes, CUdevice",
            "cuDeviceTotalMem_v2",
        ),
        ("loader/cuda/types.hpp", "X(CU_JIT_INPUT_PTX, 1)", "X(CU_JIT_INPUT_PTX, 2)", "CU_JIT_INPUT_PTX"),
        ("loader/cuda/types.hpp", "_PORTABLE, 1)", "_PORTABLE, 2)", "CU_MEMHOSTALLOC_PORTABLE"),
        ("loader/cuda/types.hpp", "_STUB_LIBRARY, 34)", "_STUB_LIBRARY, 35)", "CUDA_ERROR_STUB_LIBRARY"),
        ("loader/cuda/types.hpp", "CUlinkState = CUlinkState_st*;", "CUlinkState = void*;", "CUlinkState"),
        (
            "loader/cuda/driver.hpp",
            "cuGraphAddKernelNode, bare,",
            "cuGraphAddKernelNode, v2,",
            "cuGraphAddKernelNode_v2",
        ),
        ("loader/cuda/types.hpp", "unsigned value, elementSize;", "unsigned elementSize, value;", "elementSize"),
        ("loader/cuda/types.hpp", "size_t Pitch = 0, Height = 0;", "size_t Height = 0, Pitch = 0;", "dstPitch"),
        ("loader/cuda/nvrtc.hpp", "(Out<int> numArchs)", "(Out<size_t> numArchs)", "nvrtcGetNumSupportedArchs"),
        ("loader/cuda/nvrtc.hpp", "_COMPILATION, 6)", "_COMPILATION, 8)", "NVRTC_ERROR_COMPILATION"),
        ("loader/cuda/attributes.hpp", "A(WARP_SIZE, 10)", "A(WARP_SIZE, 11)", "CU_DEVICE_ATTRIBUTE_WARP_SIZE"),
    ],
    "dlpack.cpp": [
        ("bindings/python/native/dlpack_1.hpp", "kIsCopied = 2", "kIsCopied = 4", "kIsCopied"),
        ("bindings/python/native/dlpack_1.hpp", "uint64_t flags", "uint32_t flags", "flags"),
        ("bindings/python/native/dlpack_1.hpp", "int32_t device_id", "int64_t device_id", "current_work_stream"),
    ],
    "opencl.cpp": [("loader/opencl/driver.hpp", "size_t arg_size", "cl_uint arg_size", "clSetKernelArg")],
    "trace.cpp": [
        ("loader/forward/cuda/cupti_types.hpp", "unused_3[13]", "unused_3[11]", "name"),
        ("loader/forward/cuda/cupti_types.hpp", "kPinned = 2", "kPinned = 3", "kPinned"),
        ("loader/forward/cuda/queries.hpp", "(CUevent*, unsigned)", "(CUevent*)", "cuEventCreate"),
    ],
}


@pytest.mark.parametrize("source", MISTAKES)
def test_each_kind_of_mistake_is_found(source, tmp_path):
    for file, right, wrong, _ in MISTAKES[source]:
        copy = tmp_path / file
        text = (copy if copy.exists() else rigs.ROOT / file).read_text()
        assert text.count(right) == 1, right
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(text.replace(right, wrong))
    done = compile_check(source, tmp_path)
    assert done.returncode != 0
    assert set(re.findall(r"error: .*differs: (\w+)", done.stderr)) >= {name for *_, name in MISTAKES[source]}


@pytest.mark.parametrize(
    ("header", "flags", "right", "wrong", "name"),
    [
        ("cusolverDn.h", [], "real* Workspace, int Lwork", "real* Workspace, size_t Lwork", "potrf"),
        ("clblast_c.h", ["-DCLBLAST"], "size_t c_ld", "int c_ld", "CLBlastSgemm"),
    ],
)
def test_the_linear_algebra_libraries_agree_with_their_headers(header, flags, right, wrong, name, tmp_path):
    folder = Path("/usr/include" if flags else f"{os.environ.get('CUDA_HOME') or '/usr/local/cuda'}/include")
    if not (folder / header).is_file():
        rigs.missing("clblast" if flags else "cuda-toolkit", f"{header} is not in {folder}")
    done = compile_check("blas.cpp", folder, flags=flags)
    assert done.returncode == 0, done.stderr
    (tmp_path / "loader/blas").mkdir(parents=True)
    (tmp_path / "loader/blas/libraries.hpp").write_text(
        (rigs.ROOT / "loader/blas/libraries.hpp").read_text().replace(right, wrong)
    )
    assert re.search(f"differs: \\w*{name}", compile_check("blas.cpp", tmp_path, folder, flags=flags).stderr)


@pytest.mark.parametrize("version", ["10_2", "11_4", "12_0", "13_0"])
def test_a_fake_of_an_old_driver_exports_only_what_that_driver_did(version):
    """cudaTypedefs.h has a type for each ABI of a function, named for the version that introduced it."""
    text = "".join(file.read_text() for folder in cuda_folders() for file in folder.glob("cudaTypedefs.h"))
    abis = re.findall(r"\*\s*PFN_(\w+)_v(\d+)\)", text)
    major, minor = map(int, version.split("_"))

    def came_later(symbol):
        name, _, abi = symbol.partition("_v")
        versions = sorted({int(since) for function, since in abis if function == name})
        return versions[int(abi or 1) - 1] > major * 1000 + minor * 10

    def exports(variant):
        return set(re.findall(r" T (cu\w+)", rigs.succeed("nm", "-D", fake(variant))))

    newest = exports("cuda_13_0")
    assert len(newest) > 50
    assert exports(f"cuda_{version}") == {symbol for symbol in newest if not came_later(symbol)}
