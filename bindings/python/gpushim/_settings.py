"""Settings and tracing."""

import contextlib
import ctypes
import threading
from collections.abc import Iterator
from typing import NamedTuple

from . import _core, _structs
from ._native import Text, call, decoded, names


def configure(**values: Text | int | None) -> None:
    """Sets what the variables would, such as configure(trace="summary", threads=2). None goes back to the variable."""
    for name, value in values.items():
        call("setting_set", name, str(value) if isinstance(value, int) else value)


def settings() -> dict[str, str]:
    """The value in force of each, or ""."""
    found, value = {}, ctypes.c_char_p()
    for name in names("setting_name"):
        call("setting_get", name, value)
        found[name.removeprefix("GPUSHIM_").lower()] = decoded(value.value)
    return found


@contextlib.contextmanager
def trace_range(name: str) -> Iterator[None]:
    """Names a part of the trace."""
    call("trace_begin", str(name))
    try:
        yield
    finally:
        call("trace_end")


class TraceEvent(NamedTuple):
    """Times are in nanoseconds."""

    kind: str  # "call", "note", "range" or "work"
    source: str
    name: str
    kernel: str
    line: str
    track: int
    start: int
    duration: int
    bytes: int


_KINDS = {1: "call", 2: "note", 3: "range", 4: "work"}
_recordings: list[list[TraceEvent]] = []
_changing = threading.Lock()


def record_event(address: int) -> None:
    raw = _structs.TraceEvent.from_address(address)
    texts = (decoded(raw.source), decoded(raw.name), decoded(raw.kernel), decoded(raw.line))
    event = TraceEvent(_KINDS.get(raw.kind, "other"), *texts, raw.track, raw.start, raw.duration, raw.bytes)
    for recording in list(_recordings):
        recording.append(event)


@contextlib.contextmanager
def record_trace() -> Iterator[list[TraceEvent]]:
    """Gives a list to which every thread's events are added meanwhile."""
    events: list[TraceEvent] = []
    with _changing:
        _recordings.append(events)
        _core.listen(True)
    try:
        yield events
    finally:
        with _changing:
            _recordings[:] = [other for other in _recordings if other is not events]
            if not _recordings:
                _core.listen(False)
