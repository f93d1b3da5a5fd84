"""Intel's two OpenCL drivers, as scripts/install-intel leaves them."""

import rigs

FOLDER = rigs.ROOT / "build-intel"
CPU_RUNTIME = FOLDER / "cpu" / "lib" / "libintelocl.so"
GPU_LIBRARIES = FOLDER / "gpu" / "usr" / "lib" / "x86_64-linux-gnu"


def require(rig):
    """Ends a test of the rig `intel-cpu` or `intel-gpu-simulated` if it cannot run."""
    if not (FOLDER / "installed.txt").exists():
        rigs.missing(rig, "scripts/install-intel has not been run")
    if rigs.SANITIZER:
        rigs.missing(rig, "Intel's drivers are not tried under a sanitizer")


def cpu(folder, *other_vendors, **settings):
    """An environment with the CPU runtime."""
    require("intel-cpu")
    return rigs.only_vendors(folder, CPU_RUNTIME, *other_vendors, **settings)


def simulated_gpu(folder, family, **settings):
    """An environment with a GPU of that family. Its driver takes every call and makes machine code, but runs none."""
    require("intel-gpu-simulated")
    simulation = {
        "LD_LIBRARY_PATH": GPU_LIBRARIES,
        "NEOReadDebugKeys": 1,
        "SetCommandStreamReceiver": 1,
        "UseAubStream": 0,
        "AUBDumpCaptureFileName": "/dev/null",
        "ProductFamilyOverride": family,
    }
    if family == "dg2":  # which otherwise has no execution units, and divides by their number
        simulation["HardwareInfoOverride"] = "8x4x16"
    return rigs.only_vendors(folder, GPU_LIBRARIES / "intel-opencl" / "libigdrcl.so", **simulation, **settings)
