"""The formats of a trace (lines, JSON and the summary), and the listener."""

import json
import os
import re
import signal

import pytest
import rigs
from traced_program import PROGRAM, traced

LAUNCHES = {"OpenCL": "clEnqueueNDRangeKernel", "host": "launch", "CUDA": "cuLaunchKernel"}
ODD_NAME = 'a "range"\\\n\t%s é 日本 \x01' + os.fsdecode(b"\xff\xc3(")


def events_in(file):
    return json.loads(file.read_bytes().decode())


def encloses(outer, inner):
    return outer["ts"] <= inner["ts"] and inner["ts"] + inner["dur"] <= outer["ts"] + outer["dur"] + 0.001


def test_json_nests_calls_on_thread_tracks_and_shows_device_times_on_queue_tracks(device, tmp_path):
    env, source = device
    waited = float(traced(env, tmp_path / "t.json", "two_queues", "step").stdout) * 1e6
    events = events_in(tmp_path / "t.json")
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    spans = [event for event in events if event["ph"] == "X"]
    assert {span["tid"] for span in spans} <= set(tracks)

    assert {span["name"] for span in spans if span["cat"] == "gpushim" and not span["name"].startswith("gpushim_")} == {
        "step"
    }
    launches = [span for span in spans if span["name"] == "gpushim_launch"]
    assert (len(launches), len({span["tid"] for span in launches})) == (6, 2)
    for span in launches:
        inside = [one["name"] for one in spans if one["tid"] == span["tid"] and encloses(span, one)]
        assert inside.count(LAUNCHES[source]) == 1
        assert sum(one["name"] == "step" and one["tid"] == span["tid"] and encloses(one, span) for one in spans) == 1

    queues = [track for track, name in tracks.items() if " queue " in name]
    assert len(queues) == 2
    for queue in queues:
        work = [span for span in spans if span["tid"] == queue]
        assert [(one["name"], one["cat"], one["args"]["bytes"]) for one in work] == [
            (name, source, 1024) for name in ("write", "spin", "spin", "spin", "read")
        ]
        # The launch returned at once, so only the device can have said how long this took.
        long = work[2]
        assert 1000 < long["dur"] <= waited + 1000
        assert launches[0]["ts"] < long["ts"] < max(span["ts"] for span in launches)


def test_timing_on_the_device_can_be_left_out(pocl, tmp_path):
    traced(pocl | {"GPUSHIM_TRACE_TIMING": "off"}, tmp_path / "t.json", "two_queues")
    names = {event["name"] for event in events_in(tmp_path / "t.json")}
    assert "clEnqueueNDRangeKernel" in names
    assert names.isdisjoint({"spin", "clEnqueueMarkerWithWaitList"})


def test_a_name_with_special_characters_is_escaped_in_every_format(no_driver, tmp_path):
    traced(no_driver, tmp_path / "é t.JSON", "two_queues", ODD_NAME)
    assert ODD_NAME[:-3] + "\ufffd\ufffd(" in [event["name"] for event in events_in(tmp_path / "é t.JSON")]
    for destination in ("1", "summary"):
        lines = [
            line for line in traced(no_driver, destination, "two_queues", ODD_NAME).stderr.split("\n") if "日本" in line
        ]
        assert lines
        assert all(r'"a \"range\"\\\n' in line for line in lines)


def test_the_summary_counts_calls_time_and_bytes_by_function_and_by_kernel(device):
    env, source = device
    text = traced(env, "summary", "two_queues", "step").stderr
    assert re.search(rf"^ +6 +[\d.]+ +[\d.]+ +0  \[{source}\] {LAUNCHES[source]}$", text, re.M)
    assert re.search(r'^ +2 +[\d.]+ +[\d.]+ +0  range "step"$', text, re.M)
    on_device = re.search(rf'^ +6 +[\d.]+ +([\d.]+) +6144  \[{source}\] "spin"$', text, re.M)
    assert float(on_device[1]) > 2
    assert source == "host" or re.search(r" 2048  \[\w+\] (cuMemcpyHtoDAsync_v2|clEnqueueWriteBuffer)$", text, re.M)
    assert text.endswith("never released: nothing\n")
    # The long launches take milliseconds, and the program waits for them.
    times = {what: float(time) for time, what in re.findall(r"^ +([\d.]+) ms  (?:\S+ was )?(\w+)", text, re.M)}
    assert 1 < times["busy"] <= times["from"]
    assert 1 < times["waiting"] <= times["from"]
    assert 0 < times["compiling"] <= times["from"]


def test_the_summary_has_the_peak_of_memory_and_what_was_never_released(device):
    env, source = device
    ending = traced(env, "summary", "leak_buffer").stderr.splitlines()[-3:]
    assert ending[0].startswith(f"peak of device memory: [{source}] 71000 bytes")
    assert ending[1].startswith(f"never released: [{source}] buffer x 1, 1000 bytes")
    creator = {"OpenCL": "clCreateBuffer", "CUDA": "cuMemAlloc_v2", "host": "operator new"}[source]
    assert ending[2].startswith(f"  1 of 1000 bytes from {creator}, first 0x")


def test_a_launch_has_its_arguments_values_and_its_source_is_saved(device, tmp_path):
    env, _ = device
    lines = traced(env | {"GPUSHIM_TRACE_PROGRAMS": str(tmp_path / "saved")}, 1, "write_at", "2").stderr
    assert re.search(r'arguments of "write_at": \w+=0x\w+\+0 \(12 bytes\), \w+=2\n', lines)
    [saved] = tmp_path.glob("saved/*.cl")
    assert saved.read_bytes() == (rigs.ROOT / "tests" / "tracing" / "work.cl").read_bytes()


@pytest.mark.parametrize("timing", ["on", "off"])
def test_the_summary_blames_a_program_only_for_what_it_did_not_release(device, timing):
    env, source = device
    env = env | {"GPUSHIM_TRACE_TIMING": timing}
    assert re.findall("never released: (.*)", traced(env, "summary", "release_all").stderr) == ["nothing"]
    if source != "host":  # the host backend's events are not driver objects
        left = re.findall("never released: (.*)", traced(env, "summary", "leak_event").stderr)
        assert left == [f"[{source}] event x 1"]


def test_lines_from_many_threads_are_whole(fake_cuda):
    lines = traced(fake_cuda | {"GPUSHIM_POOL_LIMIT": "0"}, 1, "allocate_on_threads").stderr.splitlines()
    pattern = r"\[CUDA\] cuMemAlloc_v2\(dptr=0x\w+, bytesize=8\) = CUDA_SUCCESS [\d.]+ us, thread (\d+) at [\d.]+ s"
    threads = [re.fullmatch(pattern, line)[1] for line in lines if "cuMemAlloc_v2(" in line]
    assert (len(threads), len(set(threads))) == (1600, 8)


def test_a_listener_and_a_file_get_what_happens_while_they_are_on(fake_cuda, tmp_path):
    received = traced(fake_cuda, "", "listen", tmp_path / "t.json").stdout.splitlines()
    assert [line.split()[1] for line in received if "cuMemAlloc_v2(" in line] == ["222", "333"]
    assert sum(line.startswith('3 0 [gpushim] range(name="opened before") = done ') for line in received) == 1
    assert sum(line.startswith('4 222 [CUDA] work(name="fill", device=cuda:0,') for line in received) == 1
    assert received[-1] == "invalid_argument"
    [allocation] = (event for event in events_in(tmp_path / "t.json") if event["name"] == "cuMemAlloc_v2")
    assert allocation["args"]["arguments"].endswith("bytesize=333")


@pytest.mark.parametrize(("handler", "status"), [("none", -signal.SIGSEGV), ("handled", 77)])
@pytest.mark.parametrize("destination", ["1", "summary", "t.json"])
def test_after_a_crash_in_a_driver_the_trace_names_the_call_and_the_applications_handler_runs(
    fake_cuda, tmp_path, destination, handler, status
):
    env = fake_cuda | rigs.asan_with("handle_segv=0:replace_intrin=0")
    last = "[CUDA] cuMemcpyHtoDAsync_v2(...) did not return: SIGSEGV, thread 1"
    done = traced(
        env, tmp_path / destination if destination == "t.json" else destination, "crash", handler, status=status
    )
    if destination == "t.json":
        names = [event["name"] for event in events_in(tmp_path / destination)]
        assert ("cuMemAlloc_v2" in names, names[-1]) == (True, last)
    else:
        assert done.stderr.splitlines()[-1] == last


def test_a_forked_child_has_a_file_of_its_own_if_the_name_has_its_id(no_driver, tmp_path):
    rigs.forks_among_threads()  # a trace to a file has a thread of its own
    traced(no_driver, tmp_path / "%p.json", "fork_once")
    ranges = [[one["name"] for one in events_in(file) if one["ph"] == "X"] for file in tmp_path.glob("*.json")]
    assert sorted(ranges) == [["before", "parent"], ["child"]]


def test_a_static_may_hold_a_range_until_the_process_exits(no_driver, tmp_path):
    name = "a range that lasts as long as the program"
    assert traced(no_driver, "", "static_range", name).stderr == ""
    traced(no_driver, tmp_path / "t.json", "static_range", name)
    assert [one["name"] for one in events_in(tmp_path / "t.json") if one["ph"] == "X"] == ["inner", name]


@pytest.mark.parametrize(("path", "descriptor"), [("/dev/stdout", 1), ("/dev/stderr", 2)])
def test_a_trace_to_a_standard_stream_keeps_what_else_is_in_its_file(no_driver, tmp_path, path, descriptor):
    script = f'{{ echo first >&{descriptor}; "$0" static_range outer; echo last >&{descriptor}; }} {descriptor}>"$1"'
    rigs.succeed("sh", "-c", script, PROGRAM, tmp_path / "log", env=no_driver | {"GPUSHIM_TRACE": path})
    lines = [line.partition(" = ")[0] for line in (tmp_path / "log").read_text().splitlines()]
    assert lines == ["first", '[gpushim] range(name="inner")', '[gpushim] range(name="outer")', "last"]


@pytest.mark.parametrize("name", ["absent/t.json", "full.json", "full"])
def test_a_file_that_cannot_be_written_gives_one_warning_and_the_work_goes_on(no_driver, tmp_path, name):
    if name.startswith("full"):
        (tmp_path / name).symlink_to("/dev/full")
    done = traced(no_driver, tmp_path / name, "two_queues")
    [warning] = done.stderr.splitlines()
    assert str(tmp_path / name) in warning
    assert float(done.stdout) > 0


@pytest.mark.parametrize("destination", ["t.txt", "t.json"])
def test_a_child_that_is_forked_while_another_thread_traces_does_not_hang(no_driver, tmp_path, destination):
    rigs.forks_among_threads()
    (tmp_path / destination).symlink_to("/dev/null")
    assert traced(no_driver, tmp_path / destination, "fork_while_tracing").stderr == ""


@pytest.mark.parametrize(("ending", "status"), [("return", 0), ("abort", -signal.SIGABRT)])
def test_a_flood_of_events_is_written_whole_and_in_order(no_driver, tmp_path, ending, status):
    traced(no_driver | rigs.asan_with("handle_abort=0"), tmp_path / "t.json", "flood", ending, status=status)
    names = [event["name"] for event in events_in(tmp_path / "t.json") if event["name"].isdigit()]
    assert names == [str(number) for number in range(50_000)]


def test_an_exit_handler_registered_before_the_first_call_is_traced(no_driver, tmp_path):
    traced(no_driver, tmp_path / "100%%p.json", "trace_at_exit")
    assert {"early", "late"} <= {event["name"] for event in events_in(tmp_path / "100%p.json")}


def test_an_invalid_timing_setting_gives_one_warning(no_driver):
    assert traced(no_driver | {"GPUSHIM_TRACE_TIMING": "no"}, 1, "trace_at_exit").stderr == (
        '[gpushim] GPUSHIM_TRACE_TIMING is "no", and must be on or off; tracing is off\n'
    )


def test_no_format_has_a_decimal_comma_under_the_applications_locale(pocl, tmp_path):
    rigs.make_german_locale(tmp_path)
    for name in ("lines", "timeline.json"):
        settings = {"LOCPATH": str(tmp_path), "TRACED_LOCALE": "de_DE.UTF-8", "GPUSHIM_TRACE": str(tmp_path / name)}
        rigs.succeed(PROGRAM, "two_queues", "name", env=pocl | settings)
    times = re.findall(r" at (\S+) s$", (tmp_path / "lines").read_text(), re.MULTILINE)
    assert {re.sub(r"\d+", "0", time) for time in times} == {"0.0"}
    events = json.loads((tmp_path / "timeline.json").read_text())
    assert any(isinstance(event.get("dur"), float) for event in events)
