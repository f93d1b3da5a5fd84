"""`gpushim bench`: what it runs, checks and prints. No test depends on how long anything takes."""

import importlib.util
import json
import sys

import pytest
import rigs
from command_line import as_json, fail, on_gpu, succeed

COPY_SIZES = [
    *(f"{size}B" for size in (4, 16, 64, 256)),
    *(f"{size}KiB" for size in (1, 4, 16, 32, 64, 128, 256, 512)),
    *("1MiB", "2MiB", "4MiB", "pinned"),
]
POOL_ROWS = [f"allocate.{name}" for name in ("pooled", "64KiB", "4MiB", "64MiB")]
QUICK_ROWS = [
    *(f"launch.{name}" for name in ("queued", "calls", "wait", "share", "heap", "threads")),
    *("graph.replay", "graph.captured"),
    *(f"copy.{size}.{way}" for size in COPY_SIZES for way in ("up", "down")),
    *(f"call.{size}" for size in ("small", "4KiB", "16KiB", "64KiB", "256KiB", "512KiB", "1MiB", "2MiB", "4MiB")),
    *("held.threads", "held.pinned", "allocate.bare", "allocate.used", *POOL_ROWS, "flat.host", "flat.device"),
    *("start.warm", "start.bundle"),
]
ROWS_WITHOUT_RAW = {"launch.heap", "held.threads", "held.pinned", "flat.host", "flat.device"}


def rows_of(env, *starts, quick=True):
    words = [word for start in starts for word in ("--only", start)] + ["--quick"] * quick
    return {row["id"]: row for row in as_json(env, "bench", *words)["rows"]}


def measured(env, *expected_skips, is_cuda=False):
    """The rows of a quick run. Each must be ok, except `expected_skips`, and start.bundle if there is no clang."""
    rows = rows_of(env)
    assert list(rows) == QUICK_ROWS
    for name in expected_skips:
        assert rows.pop(name) == {"id": name, "status": "skipped", "reason": "host has no driver"}
    if "it needs clang" in rows["launch.queued"].get("reason", ""):
        rigs.missing("clang", rows["launch.queued"]["reason"])
    for name in [] if is_cuda else ["graph.captured", *POOL_ROWS]:
        assert rows.pop(name)["reason"].startswith("only CUDA has ")
    if "it needs clang" in rows["start.bundle"].get("reason", ""):
        del rows["start.bundle"]
    assert [row for row in rows.values() if row["status"] != "ok"] == []
    return rows


def test_on_pocl_every_row_has_figures_and_no_verdict(pocl):
    for name, row in measured(pocl).items():
        assert " ".join(row) == "id status note unit rounds raw gpushim measure ratio target met"
        assert (row["raw"] is None) == (name in ROWS_WITHOUT_RAW)
        assert (row["ratio"] is None) == (row["measure"] == "figure")
        assert row["met"] is None
        for spread in filter(None, (row["raw"], row["gpushim"], row["ratio"])):
            assert spread["low"] <= spread["median"] <= spread["high"]


def test_on_host_only_copies_and_allocations_have_a_raw_side(no_driver):
    for name, row in measured(no_driver, "launch.share", "copy.pinned.up", "copy.pinned.down").items():
        assert (row["raw"] is not None) == name.startswith(("copy.", "allocate.", "start.bundle"))


@pytest.mark.parametrize("rig", ["cuda", "opencl-gpu"])
def test_on_a_gpu_each_verdict_follows_from_its_figure(rig):
    for row in measured(on_gpu(rig), is_cuda=rig == "cuda").values():
        if row["target"] is not None:
            [(bound, limit)] = row["target"].items()
            figure = (row["ratio"] or row["gpushim"])["median"]
            assert row["met"] == (figure <= limit if bound == "at_most" else figure >= limit)


def test_a_ratio_of_time_or_speed_is_gpushims_over_raws(pocl):
    for row in rows_of(pocl, "launch.wait", "copy.4B", "copy.1MiB", "start.warm").values():
        # The quartiles of three rounds are the extremes, so the ratio of the medians lies between them.
        ratio = row["gpushim"]["median"] / row["raw"]["median"]
        expected = 1 / ratio if (row["measure"], row["unit"]) == ("speed", "us") else ratio
        assert row["ratio"]["low"] * 0.9999 <= expected <= row["ratio"]["high"] * 1.0001


def test_a_launch_makes_no_heap_allocation(pocl):
    assert rows_of(pocl, "launch.heap")["launch.heap"]["gpushim"]["median"] == 0


def test_the_count_of_allocations_sees_those_of_a_launch_that_is_checked(pocl):
    assert rows_of(pocl | {"GPUSHIM_CHECK": "1"}, "launch.heap")["launch.heap"]["gpushim"]["median"] > 0


def test_a_wrong_result_fails_its_row_and_the_run_and_the_other_rows_go_on(pocl):
    env = pocl | {"POCL_EXTRA_BUILD_FLAGS": "-Dget_global_id=get_global_size", "GPUSHIM_CACHE": "off"}
    done = rigs.run(
        rigs.COMMAND, "bench", "--quick", "--json", "--only", "launch.wait", "--only", "copy.4B.up", env=env
    )
    launch, copy = json.loads(done.stdout)["rows"]
    assert (launch["status"], copy["status"]) == ("failed", "ok")
    assert launch["reason"] == "wrong result from raw: the count of launches is 0, not 100"
    assert (done.returncode, done.stderr) == (1, "gpushim: these rows failed: launch.wait\n")


def test_a_size_beyond_the_device_is_skipped_with_the_reason(pocl):
    row = rows_of(pocl | {"POCL_MEMORY_LIMIT": "1"}, "copy.4GiB.up", quick=False)["copy.4GiB.up"]
    assert row["status"] == "skipped"
    assert row["reason"].startswith("it needs 4096 MiB, and the device's largest buffer is ")


def test_without_clang_hosts_kernels_are_skipped_and_its_copies_run(no_driver):
    rows = rows_of(no_driver | {"GPUSHIM_CLANG": "off"}, "launch.wait", "copy.4B.up", "call.small", "start")
    assert rows.pop("copy.4B.up")["status"] == "ok"
    assert [row["reason"].split(":")[0] for row in rows.values()] == ["it needs clang"] * 4


def test_the_table_has_a_line_for_each_row(no_driver):
    lines = succeed(no_driver, "bench", "--only", "copy.pinned.up", "--quick", "--only=copy.4B").stdout.splitlines()
    assert lines[0].startswith("host, ")
    assert lines[1].split() == ["row", "raw", "gpushim", "ratio", "quartiles", "target"]
    assert [(line.split()[0], line.split()[-2:]) for line in lines[2:4]] == [
        ("copy.4B.up", [">=", "0.97"]),
        ("copy.4B.down", [">=", "0.97"]),
    ]
    assert lines[4:] == ["copy.pinned.up    skipped: host has no driver"]


@pytest.mark.parametrize(
    ("words", "status", "mentioned"),
    [
        (["--only", "upload"], 2, "no row's name begins with 'upload'; they begin with launch, "),
        (["--only", "copy.4GiB", "--quick"], 2, "'copy.4GiB' under --quick"),
        (["--only"], 2, "--only"),
        (["launch"], 2, "launch"),
        (["--device", "cuda"], 1, "no device fits"),
    ],
)
def test_a_wrong_request_is_refused_before_anything_is_printed(no_driver, words, status, mentioned):
    assert mentioned in fail(no_driver, status, "bench", *words)


def test_the_comparison_with_pyopencl_has_figures_for_each_row(pocl):
    if importlib.util.find_spec("pyopencl") is None:
        rigs.missing("programs", "PyOpenCL is not installed")
    script = rigs.ROOT / "bench" / "comparisons" / "overhead.py"
    lines = rigs.succeed(sys.executable, script, "--gpushim", rigs.COMMAND, "--quick", env=pocl).splitlines()
    assert "PyOpenCL" in lines[1]
    figures = {line.split()[0]: [float(word) for word in line.split()[1:]] for line in lines[2:]}
    copies = [f"copy.{size}.{way}" for size in ("4KiB", "1MiB") for way in ("up", "down")]
    assert list(figures) == ["launch.queued", "launch.wait", *copies, "allocate.bare", "allocate.used"]
    assert {len(row) for row in figures.values()} == {4}
