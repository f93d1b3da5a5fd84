"""`gpushim run --time`. No test here depends on how long anything takes."""

import json
import re

import pytest
from command_line import KERNELS, SAXPY, as_json, buffers, environment_of, fail, on_gpu, succeed
from fake_machine import CARD_PTX, fake

SAXPY_LAUNCH = ["saxpy", "--global", 3, "--time", "f32:2", "buf:f32:1,2,3", "buf:f32:10,20,30"]


@pytest.mark.parametrize("rig", ["pocl", "host", "cuda", "opencl-gpu"])
def test_every_launch_has_the_given_inputs_and_the_results_are_those_of_one(rig, tmp_path):
    words = [KERNELS / "in_place.cl", "step_and_print", "--global", 1, "buf:i32:3", "buf:i32:5", "--time", "--json"]
    lines = succeed(environment_of(rig, tmp_path), "run", *words).stdout.splitlines()
    (printed,) = (json.loads(line) for line in lines if line.startswith("{"))
    found = [line for line in lines if not line.startswith("{")]
    time = printed["time"]
    assert [buffer["values"] for buffer in printed["buffers"]] == [[13], [6]]
    assert set(found) == {"found 3 and 5"}
    assert len(found) >= time["count"] + 2  # a warm-up, and the launch that gives the results
    assert 1 <= time["count"] <= 100
    assert 0 <= time["minimum_seconds"] <= time["median_seconds"]


def test_the_timed_launches_leave_no_trace_in_a_modules_variables():
    words = [KERNELS / "counter.ptx", "count_launches", "--global", 1, "zeros:u32:1", "--time"]
    assert buffers(on_gpu("cuda"), *words) == [[1]]


def test_the_text_has_the_time_after_the_device(pocl):
    lines = succeed(pocl, "run", SAXPY, *SAXPY_LAUNCH).stdout.splitlines()
    assert re.fullmatch(r"device time: median [\d.]+ [um]?s, minimum [\d.]+ [um]?s, \d+ launch(es)?", lines[1])
    assert lines[2:] == ["x: f32[3] = [1, 2, 3]", "y: f32[3] = [12, 24, 36]"]


def test_inputs_with_no_room_for_a_copy_are_uploaded_again(no_driver):
    env = no_driver | {"GPUSHIM_CUDA_LIBRARY": str(fake("cuda")), "FAKE_CUDA_MEMORY": str(5 << 20)}
    words = ["saxpy", "--global", 3, "--time", "f32:2", f"range:f32:{1 << 20}", "buf:f32:10,20,30"]
    assert "y: f32[3] = [10, 22, 34]" in succeed(env, "run", CARD_PTX, *words).stdout


def test_a_driver_that_cannot_time_fails_a_run_but_is_still_compared(no_driver):
    env = no_driver | {"GPUSHIM_CUDA_LIBRARY": str(fake("cuda_no_timing")), "FAKE_CUDA_DEVICES": "2"}
    assert "--time: " in fail(env, 1, "run", CARD_PTX, *SAXPY_LAUNCH)
    report = as_json(env, "run", CARD_PTX, *SAXPY_LAUNCH, "--compare")["devices"][1]
    assert (report["outcome"], report["time"]["count"]) == ("agrees", 0)
    assert "cuEventElapsedTime" in report["time"]["reason"]
