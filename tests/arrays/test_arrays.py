"""Runs each case of the arrays program on each rig.

The program can also be run whole. GPUSHIM_DEVICE chooses its device, ARRAYS_SEED its shapes and values, and ARRAYS_BLAS
and ARRAYS_LAPACK name Netlib's libraries.
"""

import functools
import json
import os
import re
from pathlib import Path

import intel
import pytest
import rigs

PROGRAM = rigs.BUILD / "tests" / "arrays" / "arrays"
TILINGS = PROGRAM.with_name("tilings")
PTX = rigs.ROOT / "ops" / "kernels" / "kernels.ptx"


def library(pattern, *roots):
    found = [path for root in (*roots, Path("/")) for path in sorted(root.glob(f"usr/lib/*/{pattern}"))]
    return found[0] if found else None


REFERENCE = {
    "ARRAYS_BLAS": os.environ.get("ARRAYS_BLAS") or library("blas/libblas.so.3"),
    "ARRAYS_LAPACK": os.environ.get("ARRAYS_LAPACK") or library("lapack/liblapack.so.3"),
}
RUSTICL = library("libRusticlOpenCL.so.1", rigs.ROOT / "build-rusticl")

EVERY_CASE = ""
ALGEBRA = "product(?!s sum in blocks)|LU|LAPACK|singular|Cholesky|system|vendor|empty"
CLBLAST = {"GPUSHIM_VENDOR_LIBRARIES": "always", "ARRAYS_VENDOR_CALLS": "CLBlastSgemm"}
BLAS = {"GPUSHIM_VENDOR_LIBRARIES": "always", "GPUSHIM_BLAS_LIBRARY": REFERENCE["ARRAYS_BLAS"]}
OPENBLAS = {"GPUSHIM_BLAS_LIBRARY": "libopenblas.so.0", "ARRAYS_VENDOR_CALLS": "sgemm_,sgetrf_,sgetrs_,spotrf_"}
CUBLAS = {"ARRAYS_VENDOR_CALLS": "cublasSgemm_v2,cusolverDnSgetrf,cusolverDnSgetrs,cusolverDnSpotrf"}

# Each setup has the rig that it needs, a pattern that picks its cases, and its settings.
SETUPS = {
    "host": ("host", EVERY_CASE, {}),
    "host-blas": ("host", ALGEBRA, BLAS | {"ARRAYS_VENDOR_CALLS": "sgemm_"}),
    "host-openblas": ("openblas", ALGEBRA, BLAS | OPENBLAS | {"ARRAYS_LARGE_ROWS": 1024}),
    "host-checked": ("host", "transposes|NaN and inf|solutions", {"GPUSHIM_CHECK": 1, "GPUSHIM_HOST_TARGET": "x86-64"}),
    "pocl": ("pocl", EVERY_CASE, {}),
    "pocl-64-items": ("pocl", "transpose|BLAS, however|solutions|Cholesky agrees", {"POCL_MAX_WORK_GROUP_SIZE": 64}),
    "pocl-clblast": ("clblast", "any transposes|reach their own|solutions|vendor", CLBLAST),
    "oclgrind": ("oclgrind", "blocks, rows|reach their own|refuses what|badly scaled|one size work|0-d array", {}),
    "intel-cpu": ("intel-cpu", EVERY_CASE, {}),
    "no-fp64": ("rusticl", EVERY_CASE, {}),
    "no-fp64-clblast": ("rusticl", "any transposes|solutions|vendor", CLBLAST),
    "cuda": ("cuda", EVERY_CASE, {}),
    "cuda-libraries": ("cuda", ALGEBRA, CUBLAS | {"GPUSHIM_VENDOR_LIBRARIES": "always", "ARRAYS_LARGE_ROWS": 4096}),
    "opencl-gpu": ("opencl-gpu", EVERY_CASE, {}),
    "opencl-gpu-clblast": ("opencl-gpu", ALGEBRA, CLBLAST),
}

# The cases of a setup that take longest, since the driver compiles many kernels for them.
SLOW = {
    "pocl": "any transposes|conversions|any byte|any, all|variance|promoted|INT64_MAX",
    "pocl-64-items": EVERY_CASE,
    "intel-cpu": EVERY_CASE,
}
# Cases that seldom depend on the driver. Host and PoCL cover them, so other drivers run them only in exhaustive runs.
DRIVER_INDEPENDENT = (
    "the formulas|every type|floor division|any byte|any, all|variance|deep products|tolerance|INT64_MAX|promot"
    "|conversions (to f16|of an untyped|between types)|0-d array|a strided|empty arrays broadcast|result's shape|comput"
)
EXHAUSTIVE = {
    "pocl": "reductions|NaN and infinities|functions of one argument|binary operations"
    "|the formulas|extremes and means|floor division|deep products|tolerance",
    "intel-cpu": f"{DRIVER_INDEPENDENT}|conversions",
    "no-fp64": DRIVER_INDEPENDENT,
    "pocl-64-items": "any transposes|BLAS, however|solutions",
    "pocl-clblast": EVERY_CASE,
}


def environment_of(rig, folder):
    if rig in ("cuda", "opencl-gpu"):
        return rigs.environment(GPUSHIM_DEVICE="cuda" if rig == "cuda" else "opencl,gpu")
    if rig in ("host", "openblas"):
        return rigs.only_vendors(folder, rigs.POCL, GPUSHIM_DEVICE="host")
    if rig == "intel-cpu":
        return intel.cpu(folder, GPUSHIM_DEVICE="opencl")
    if rig == "oclgrind":
        checks = {"OCLGRIND_DATA_RACES": 1, "OCLGRIND_LOG": folder / "oclgrind.log", "OCLGRIND_MAX_WGSIZE": 256}
        return rigs.only_vendors(folder, rigs.OCLGRIND, GPUSHIM_DEVICE="opencl", **checks)
    vendor = RUSTICL if rig == "rusticl" else rigs.POCL
    return rigs.only_vendors(folder, vendor, GPUSHIM_DEVICE="opencl", RUSTICL_ENABLE="llvmpipe")


@pytest.fixture(scope="session")
def missing_for(tmp_path_factory):
    """Says what the machine lacks for a rig, if anything."""

    @functools.cache
    def of(rig):
        needed = {"openblas": "libopenblas.so.0", "clblast": "libclblast.so.1"}.get(rig)
        if not all(REFERENCE.values()) or (needed and library(needed) is None):
            return f"{needed or 'the reference BLAS or LAPACK'} is not installed"
        if rig in ("clblast", "rusticl") and rig not in rigs.REQUIRED:
            return "it is slow, so it runs only when GPUSHIM_TEST_REQUIRE has it"
        env = environment_of(rig, tmp_path_factory.mktemp(rig))
        done = rigs.run(rigs.COMMAND, "info", "--json", "--device", env["GPUSHIM_DEVICE"], env=env)
        if done.returncode != 0:
            return f"no device matches {env['GPUSHIM_DEVICE']}"
        assert json.loads(done.stdout)["devices"][0]["fp64"] == (rig != "rusticl")
        return None

    return of


def marks_of(setup, case):
    tables = [(pytest.mark.slow, SLOW), (pytest.mark.exhaustive, EXHAUSTIVE)]
    return [mark for mark, patterns in tables if setup in patterns and re.search(patterns[setup], case)]


CASES = rigs.cases(PROGRAM)
RUNS = [
    pytest.param(setup, case, marks=marks_of(setup, case))
    for setup, (_, pattern, _) in SETUPS.items()
    for case in CASES
    if re.search(pattern, case)
]


def run_case(program, case, rig, settings, missing_for, tmp_path):
    if reason := missing_for(rig):
        rigs.missing(rig, reason)
    settings = REFERENCE | {"GPUSHIM_CLANG": "off", "GPUSHIM_VENDOR_LIBRARIES": "off"} | settings
    env = environment_of(rig, tmp_path) | {name: str(value) for name, value in settings.items()}
    done = rigs.run_case(program, case, env)
    log = tmp_path / "oclgrind.log"
    assert not log.exists() or log.read_text() == ""
    assert done.stderr == "" or rig not in ("host", "pocl")  # other drivers and libraries print what they like


@pytest.mark.parametrize(("setup", "case"), RUNS)
def test_case(setup, case, missing_for, tmp_path):
    rig, _, settings = SETUPS[setup]
    run_case(PROGRAM, case, rig, settings, missing_for, tmp_path)


# A CPU never chooses the tilings that a GPU does, so the tilings program runs each of them on whatever device it has.
# Each setup has a rig, a pattern that picks its cases, its settings and its marks.
TILING_SETUPS = {
    "plans": ("host", "plan", {}, []),
    "oclgrind": ("oclgrind", "not full", {"OCLGRIND_LOCAL_MEM_SIZE": 48 << 10}, [pytest.mark.slow]),
    "oclgrind-4-kib": ("oclgrind", "not full", {"OCLGRIND_LOCAL_MEM_SIZE": 4 << 10}, [pytest.mark.exhaustive]),
    "pocl": ("pocl", "any size", {}, [pytest.mark.exhaustive]),
    "pocl-64-items": ("pocl", "any size", {"POCL_MAX_WORK_GROUP_SIZE": 64}, [pytest.mark.exhaustive]),
    "pocl-16-items": ("pocl", "any size", {"POCL_MAX_WORK_GROUP_SIZE": 16}, [pytest.mark.exhaustive]),
    "intel-cpu": ("intel-cpu", "any size", {}, [pytest.mark.exhaustive]),
    "cuda": ("cuda", "every tiling", {}, []),
    "opencl-gpu": ("opencl-gpu", "every tiling", {}, []),
}
TILING_CASES = rigs.cases(TILINGS)
TILING_RUNS = [
    pytest.param(setup, case, marks=marks)
    for setup, (_, pattern, _, marks) in TILING_SETUPS.items()
    for case in TILING_CASES
    if re.search(pattern, case)
]


@pytest.mark.parametrize(("setup", "case"), TILING_RUNS)
def test_tilings(setup, case, missing_for, tmp_path):
    rig, _, settings, _ = TILING_SETUPS[setup]
    run_case(TILINGS, case, rig, settings, missing_for, tmp_path)


@pytest.mark.parametrize("device", ["host", "opencl"])
@pytest.mark.parametrize("real", ["", "f32"])
@pytest.mark.parametrize(("name", "printed"), [("matrices", [1, 2, 2]), ("vectors", [12])])
def test_an_example_prints_its_result_and_leaks_nothing(pocl, device, real, name, printed):
    settings = {"GPUSHIM_DEVICE": device, "GPUSHIM_REAL": real, "GPUSHIM_CLANG": "off", "GPUSHIM_TRACE": "summary"}
    done = rigs.run(rigs.BUILD / "examples" / name, env=pocl | settings)
    assert [float(word) for word in done.stdout.split()] == pytest.approx(printed, rel=1e-5), done.stderr
    assert ("_f32" in done.stderr) == (device == "opencl" and real == "f32")
    assert "never released: nothing" in done.stderr


def generated_ptx(*kernels):
    return rigs.succeed(rigs.BUILD / "generate-ptx", *kernels, env=rigs.environment(GPUSHIM_CLANG="clang-14"))


@pytest.mark.slow
def test_the_ptx_is_small_and_its_digest_and_a_sample_are_current():
    assert PTX.stat().st_size < 2_000_000
    sample = ["sin_f32", "product_f32", "power_f64", "reduce_sum_f64", "lu_panel_f64", "divide_i32", "transpose_i64"]
    made, stored = (text.split("//// ") for text in (generated_ptx(*sample), PTX.read_text()))
    assert len(made) == 1 + len(sample)
    is_current = set(made) <= set(stored)
    assert is_current, "run scripts/generate-ptx"


@pytest.mark.exhaustive
def test_all_of_the_ptx_is_current():
    is_current = generated_ptx() == PTX.read_text()
    assert is_current, "run scripts/generate-ptx"
