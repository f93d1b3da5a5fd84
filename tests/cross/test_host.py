"""The host device's limits and threads."""

import os
from pathlib import Path

import pytest
import rigs
from command_line import as_json, buffers, fail

KERNELS = Path(__file__).parent / "kernels"
BARRIER_OR_NOTHING = ["", "barrier(CLK_LOCAL_MEM_FENCE)"]


def host_info(env, **options):
    return as_json(env, "info", "--device", "host", **options)["devices"][0]


def large_private_args(count, wait):
    """The arguments of `gpushim run` for a kernel with `count` private ints. `wait` is a barrier or nothing."""
    return [
        KERNELS / "large_private.cl",
        "large",
        "--global",
        8,
        "--local",
        4,
        f"-DCOUNT={count}",
        f"-DWAIT={wait}",
        "range:i32:8",
    ]


@pytest.mark.parametrize("wait", BARRIER_OR_NOTHING)
def test_a_private_array_of_16_mib_works(clang, wait):
    count = 4 << 20
    assert buffers(clang, *large_private_args(count, wait)) == [[(count - 1) * item + 5 for item in range(8)]]


@pytest.mark.parametrize("wait", BARRIER_OR_NOTHING)
def test_a_private_array_above_the_limit_is_refused_with_both_numbers(no_driver, wait):
    message = fail(no_driver, 1, "run", *large_private_args(25 << 20, wait))
    assert "100.0 MiB" in message
    assert "63.0 MiB" in message


def test_compute_units_follow_the_cpu_affinity_and_the_thread_setting(no_driver):
    cores = os.sched_getaffinity(0)
    assert 1 <= host_info(no_driver)["compute_units"] <= len(cores)
    assert host_info(no_driver, preexec_fn=lambda: os.sched_setaffinity(0, [min(cores)]))["compute_units"] == 1
    one_thread = no_driver | {"GPUSHIM_THREADS": "1"}
    assert host_info(one_thread)["compute_units"] == 1
    assert buffers(one_thread, *large_private_args(16, BARRIER_OR_NOTHING[1])) == [[15 * item + 5 for item in range(8)]]


@pytest.fixture
def many_cores(no_driver, tmp_path):
    """An environment whose processes seem to have 128 cores."""
    if rigs.SANITIZER:
        pytest.skip("a sanitizer's library must be the first to be loaded")
    rigs.succeed("cc", "-shared", "-fPIC", Path(__file__).parent / "many_cores.c", "-o", tmp_path / "many_cores.so")
    return no_driver | {"LD_PRELOAD": str(tmp_path / "many_cores.so"), "OPENBLAS_NUM_THREADS": "1"}


def test_a_program_with_a_local_variable_takes_few_mappings_on_128_cores(many_cores, python):
    script = f"""
        def mappings():
            return len(open("/proc/self/maps").readlines())

        def load():
            return gpushim.load_file({str(KERNELS / "barriers.cl")!r})

        programs = [load()]
        before = mappings()
        programs += [load() for _ in range(20)]
        print(programs[0].device.compute_units, (mappings() - before) // 20, sep="\\n")
    """
    cores, mappings_per_program = map(int, python(script, many_cores))
    assert cores == 128
    assert mappings_per_program <= 2


@pytest.mark.parametrize("kernels", [1, 20], ids=["one bank of copies", "three banks"])
def test_each_of_128_workers_has_its_own_local_variables(many_cores, tmp_path, kernels):
    kernel = """kernel void k{}(global int* out) {{
      volatile local int values[250000];
      values[0] = values[249999] = get_group_id(0);
      for (int round = 0; round < 100000; ++round) values[0] += 1;
      out[get_group_id(0)] = values[0] + values[249999];
    }}"""
    (tmp_path / "k.cl").write_text("\n".join(map(kernel.format, range(kernels))))
    found = buffers(many_cores, tmp_path / "k.cl", f"k{kernels - 1}", "--global", 2000, "--local", 1, "zeros:i32:2000")
    assert found == [[2 * group + 100000 for group in range(2000)]]


@pytest.mark.parametrize(
    ("name", "value"), [("GPUSHIM_THREADS", "0"), ("GPUSHIM_THREADS", "many"), ("GPUSHIM_HOST_TARGET", "ptx")]
)
def test_a_wrong_setting_is_refused_by_name(no_driver, name, value):
    assert f'{name} is "{value}"' in fail(no_driver | {name: value}, 1, "run", *large_private_args(16, ""))
