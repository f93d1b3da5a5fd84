"""A kernel that needs an optional feature of OpenCL goes on to a device that has it."""

import json

import pytest
import rigs
from fake_machine import fake
from test_without_fp64 import RUSTICL

# Each turns 1 into 3 in one work-item.
FEATURES = {
    "half": ("half2 h = (half2)(x[0]); x[0] = (h + h + h).y;", "CL1.2"),
    "sub-groups": ("x[0] = sub_group_reduce_add(x[0]) + 2 + get_sub_group_local_id();", "CL2.0"),
    "collectives": ("x[0] = work_group_reduce_add(x[0]) + 2;", "CL3.0"),
    "collectives in 2.0": ("x[0] = work_group_reduce_add(x[0]) + 2;", "CL2.0"),
    "generic pointers": ("float* p = x; *p += 2;", "CL3.0"),
}


def environment(rig, folder):
    if rig == "oclgrind":
        return rigs.only_vendors(folder, rigs.OCLGRIND, **rigs.asan_with("detect_leaks=0"))
    if RUSTICL is None or rigs.SANITIZER:
        rigs.missing("rusticl", "it needs scripts/unpack-rusticl, and a build with no sanitizer")
    return rigs.only_vendors(folder, RUSTICL, RUSTICL_ENABLE="llvmpipe")


@pytest.mark.parametrize(
    ("rig", "feature"),
    [
        ("oclgrind", "collectives in 2.0"),
        ("rusticl", "half"),
        *(rigs.exhaustive("rusticl", feature) for feature in ("sub-groups", "collectives", "generic pointers")),
    ],
)
def test_a_kernel_goes_to_the_next_device(rig, feature, tmp_path):
    body, version = FEATURES[feature]
    file = tmp_path / "k.cl"
    file.write_text(f"#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k(global float* x) {{ {body} }}\n")
    arguments = [file, "k", "--global", 1, "--json", f"--opencl-flag=-cl-std={version}", "buf:f32:1"]
    printed = rigs.succeed(rigs.COMMAND, "run", *arguments, "--device", "opencl|host", env=environment(rig, tmp_path))
    assert (json.loads(printed)["device"], json.loads(printed)["buffers"][0]["values"]) == ("host", [3])


def test_a_selector_passes_over_a_device_without_images_and_says_why(tmp_path):
    env = rigs.only_vendors(tmp_path, fake("single"))
    listed = json.loads(rigs.succeed(rigs.COMMAND, "info", "--json", "--device", "images", env=env))
    assert [device["id"] for device in listed["devices"]] == ["host"]
    kernel = [rigs.ROOT / "examples/kernels/saxpy.cl", "saxpy", "--global", 1]
    refused = rigs.run(rigs.COMMAND, "run", *kernel, "--device", "opencl,images", env=env)
    assert "is a gpu without fp64, without images" in refused.stderr
