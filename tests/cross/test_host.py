"""What is particular to the host device."""

import os
from pathlib import Path

import pytest
from command_line import as_json, buffers, fail

KERNELS = Path(__file__).parent / "kernels"
WAITS = ["", "barrier(CLK_LOCAL_MEM_FENCE)"]


def host(env, **options):
    return as_json(env, "info", "--device", "host", **options)["devices"][0]


def large(count, wait):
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


@pytest.mark.parametrize("wait", WAITS)
def test_a_private_array_of_16_mib_works(clang, wait):
    count = 4 << 20
    assert buffers(clang, *large(count, wait)) == [[(count - 1) * me + 5 for me in range(8)]]


@pytest.mark.parametrize("wait", WAITS)
def test_a_private_array_above_the_limit_is_refused_with_both_numbers(no_driver, wait):
    message = fail(no_driver, 1, "run", *large(25 << 20, wait))
    assert "100.0 MiB" in message
    assert "63.0 MiB" in message


def test_it_has_the_cores_that_the_process_may_use_and_the_threads_that_it_may_start(no_driver):
    cores = os.sched_getaffinity(0)
    assert 1 <= host(no_driver)["compute_units"] <= len(cores)
    assert host(no_driver, preexec_fn=lambda: os.sched_setaffinity(0, [min(cores)]))["compute_units"] == 1
    one = no_driver | {"GPUSHIM_THREADS": "1"}
    assert host(one)["compute_units"] == 1
    assert buffers(one, *large(16, WAITS[1])) == [[15 * me + 5 for me in range(8)]]


def test_the_machine_code_suits_the_processor(no_driver):
    flags = set(Path("/proc/cpuinfo").read_text().split())
    expected = "x86-64-avx2" if {"avx2", "fma", "bmi2"} <= flags else "x86-64" if "sse2" in flags else "aarch64"
    assert host(no_driver)["architecture"] == expected


@pytest.mark.parametrize(
    ("name", "value"), [("GPUSHIM_THREADS", "0"), ("GPUSHIM_THREADS", "many"), ("GPUSHIM_HOST_TARGET", "ptx")]
)
def test_a_wrong_setting_is_refused_by_name(no_driver, name, value):
    assert f'{name} is "{value}"' in fail(no_driver | {name: value}, 1, "run", *large(16, ""))
