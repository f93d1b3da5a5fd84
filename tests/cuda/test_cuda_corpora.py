"""The .cu files of public projects compile unchanged. They are read from their wheels, which are not installed."""

import zipfile

import packages
import pytest
import rigs
from command_line import as_json

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("cuda corpora")]

WHEELS = ["nabu==2026.1.3", "rwkv==0.8.32", "tike==0.26.0", "tomobar==2026.2.0.0"]
# These include a header of CuPy's.
NEED_CUPY = ["ElementOp.cu", "fourier_wavelets.cu", "transpose.cu"]
# Its kernel has a texture reference, which CUDA 12 removed.
OUTDATED = ["backproj_polar.cu"]
# What each project gives its compiler for a file.
OPTIONS = {
    **{f"rwkv{number}.cu": ["-D_N_=64", "--instantiate", "kernel_forward<float>"] for number in (5, 6, 7)},
    "flatfield.cu": ["-DN_FLATS=2", "-DN_DARKS=1"],
    "bucket.cu": ["--instantiate", "fwd<float2>"],
    "convolution.cu of tike": ["--instantiate", "fwd_patch<float2,float2,float>"],
    "grid.cu": ["--instantiate", "make_grids<float,float>"],
    "interp.cu": ["--instantiate", "fwd_lanczos_interp2D<float2,float>"],
    "usfft.cu": ["--instantiate", "gather<float2,float>"],
    "primal_dual_for_total_variation.cu": ["--instantiate", "primal_dual_for_total_variation_3D<__half,true,false>"],
    "rudin_osher_fatemi_total_variation.cu": ["--instantiate", "TV_kernel3D<float>"],
}


def download(folder):
    pip = rigs.ROOT / "build-tools" / "bin" / "pip"
    rigs.succeed(pip, "download", "--no-deps", "--only-binary=:all:", *WHEELS, cwd=folder.parent)
    for wheel in folder.parent.glob("*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(folder, [name for name in archive.namelist() if name.endswith((".cu", ".cuh", ".h"))])


@pytest.mark.parametrize(("project", "count"), [("nabu", 17), ("rwkv", 4), ("tike", 5), ("tomobar", 4)])
def test_each_file_compiles_and_each_parameter_has_its_type(no_gpu, project, count):
    if "corpora" not in rigs.REQUIRED:
        pytest.skip("corpora: it downloads packages, so only when GPUSHIM_TEST_REQUIRE has corpora")
    found = (packages.made_once("cuda wheels", download) / project).rglob("*.cu")
    files = [file for file in found if file.name not in NEED_CUPY + OUTDATED]
    assert len(files) == count
    for file in files:
        options = OPTIONS.get(f"{file.name} of {project}", OPTIONS.get(file.name, []))
        kernels = as_json(no_gpu, "kernels", file, *options)["kernels"]
        parameters = [parameter for kernel in kernels for parameter in kernel["parameters"]]
        assert parameters, file
        assert [one for one in parameters if not one["name"] or one["type_name"].startswith(".")] == [], file
