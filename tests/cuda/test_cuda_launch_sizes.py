"""The sizes of cooperative launches and clusters, on a fake card with room for 4 x 1024 threads."""

import re

import pytest
import rigs
from command_line import buffers, environment_of, fail, succeed
from cuda_rigs import SAXPY_CL, with_fake_gpu, write

HEAD = ".version 7.8\n.target sm_80\n.address_size 64\n"
ENTRY = ".visible .entry saxpy(.param .f32 a, .param .u64 x, .param .u64 y)"
SYNCS = ".func (.param .b32 r) wait() { mov.u32 %r1, %envreg2; }\n"
KERNELS = {
    "plain": f"{HEAD}{SYNCS}{ENTRY} {{ ret; }}",
    "syncs": f"{HEAD}{SYNCS}{ENTRY} {{ call.uni (r), wait, (); ret; }}",
    "pairs": f"{HEAD}{ENTRY} .reqnctapercluster 2, 1, 1 {{ ret; }}",
}


def words(folder, kernel, *options):
    """The fake's saxpy then stores each work-item's id in y."""
    return [write(folder, "k.ptx", KERNELS[kernel]), "saxpy", 1, "range:f32:8192", "zeros:f32:8192", *options]


def launch(env, folder, kernel, *options):
    """The driver's function that was called, and how many work-items ran."""
    trace = succeed(env | {"GPUSHIM_TRACE": "1"}, "run", *words(folder, kernel, *options)).stderr
    (function,) = re.findall(r"\] (cuLaunch\w+)\(", trace)
    return function, int(max(buffers(env, *words(folder, kernel, *options))[-1])) + 1


@pytest.mark.parametrize(
    ("kernel", "options", "expected"),
    [
        ("plain", ["--global", 8192], ("cuLaunchKernel", 8192)),
        ("plain", ["--global", 4096, "--cooperative"], ("cuLaunchKernelEx", 4096)),
        ("plain", ["--global", "max", "--local", 96], ("cuLaunchKernel", 4 * 10 * 96)),
        ("syncs", ["--global", 64], ("cuLaunchKernelEx", 64)),
        ("syncs", ["--global", "max"], ("cuLaunchKernelEx", 4096)),
        ("pairs", ["--global", 64], ("cuLaunchKernel", 64)),
        ("pairs", ["--global", 96, "--local", 32, "--round-up"], ("cuLaunchKernel", 128)),
        ("pairs", ["--global", 64, "--cluster", 2], ("cuLaunchKernel", 64)),
        ("plain", ["--global", 768, "--cluster", 3], ("cuLaunchKernelEx", 768)),
        ("plain", ["--global", "max", "--local", 256, "--cluster", 3], ("cuLaunchKernelEx", 15 * 256)),
    ],
)
def test_a_launch_gets_sizes_that_the_driver_takes(tmp_path, kernel, options, expected):
    assert launch(with_fake_gpu(tmp_path, 90), tmp_path, kernel, *options) == expected


def test_a_driver_before_clusters_has_its_own_function_for_a_cooperative_launch(tmp_path):
    env = with_fake_gpu(tmp_path, 80, "cuda_11_4")
    assert launch(env, tmp_path, "syncs", "--global", 64) == ("cuLaunchCooperativeKernel", 64)


@pytest.mark.parametrize(
    ("card", "kernel", "options", "cause"),
    [
        (
            90,
            "syncs",
            ["--global", 8192, "--local", 256],
            "all 32 work-groups of a cooperative launch must run at once",
        ),
        (90, "plain", ["--global", 8192, "--local", 256, "--cooperative"], "can run 16 of this size"),
        (90, "pairs", ["--global", 63], "cannot be shared out among clusters of 2"),
        (90, "pairs", ["--global", 96, "--local", 32], "3 work-groups along axis 0 are not a multiple of the cluster"),
        (90, "pairs", ["--global", 64, "--cluster", 4], "declares the cluster size 2, and was given 4"),
        (90, "plain", ["--global", 64, "--cluster", 32], "more than the 16"),
        (80, "plain", ["--global", 64, "--cluster", 2], "sm_90 or later"),
    ],
)
def test_sizes_that_cannot_run_are_refused(tmp_path, card, kernel, options, cause):
    assert cause in fail(with_fake_gpu(tmp_path, card), 1, "run", *words(tmp_path, kernel, *options))


@pytest.mark.parametrize(
    "options", [["--global", 2, "--cooperative"], ["--global", "max"], ["--global", 2, "--cluster", 2]]
)
def test_opencl_c_has_none_of_these(tmp_path, options):
    message = fail(environment_of("host", tmp_path), 1, "run", SAXPY_CL, "saxpy", 1, *["zeros:f32:2"] * 2, *options)
    assert "clusters" in message


def test_python_has_the_options_in_launches_and_graphs(tmp_path):
    script = f"""
        kernel = gpushim.load({KERNELS["plain"]!r}).saxpy
        x, y = kernel.device.array(np.ones(8192, "f4")), kernel.device.array(np.zeros(8192, "f4"))
        assert (kernel.resident_groups(96), kernel.resident_groups(256, cluster=3)) == (40, 15)
        assert (kernel.compiled_from, kernel.best_local_items, kernel.cooperative) == ("ptx", 1024, False)
        kernel(1, x, y, grid="max", local=512, cooperative=True)
        graph = kernel.device.new_graph()
        graph.launch(kernel, 1, x, y, size=64, cluster=2)
        graph.replay()
        try:
            graph.launch(kernel, 1, x, y, size=8192, cooperative=True)
        except gpushim.Error as error:
            print(error.status)
        print(y.numpy().sum())
    """
    assert rigs.run_python(script, with_fake_gpu(tmp_path, 90)).stdout.split() == ["limit_exceeded", "4160.0"]
