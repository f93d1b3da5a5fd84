"""Settings and tracing."""

import contextlib
import os
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import _core
from ._handles import names


def configure(**values: str | os.PathLike[str] | int | None) -> None:
    """Sets what the variables would, such as configure(trace="summary", threads=2). None goes back to the variable."""
    for name, value in values.items():
        _core.setting_set(name, str(value) if isinstance(value, int) else value)


def settings() -> dict[str, str]:
    """The value in force of each setting, or ""."""
    return {name.removeprefix("GPUSHIM_").lower(): _core.setting_get(name) for name in names(_core.setting_name)}


@contextlib.contextmanager
def trace_range(name: str) -> Iterator[None]:
    """Names a part of the trace."""
    _core.trace_begin(str(name))
    try:
        yield
    finally:
        _core.trace_end()


class TraceEvent(NamedTuple):
    """One entry of a trace. Times are in nanoseconds."""

    kind: str  # "call", "note", "range" or "work"
    source: str
    name: str
    kernel: str
    line: str
    track: int
    start: int
    duration: int
    bytes: int


_KINDS = {number: name for name, number in _core.TRACE_KINDS.items()}
_recordings: list[list[TraceEvent]] = []
_changing = threading.Lock()


def record_event(fields: tuple[Any, ...]) -> None:
    event = TraceEvent(_KINDS.get(fields[0], "other"), *fields[1:])
    for recording in list(_recordings):
        recording.append(event)


@contextlib.contextmanager
def record_trace() -> Iterator[list[TraceEvent]]:
    """Gives a list to which every thread's events are added meanwhile."""
    events: list[TraceEvent] = []
    with _changing:
        _recordings.append(events)
        _core.trace_listen(True)
    try:
        yield events
    finally:
        with _changing:
            _recordings[:] = [other for other in _recordings if other is not events]
            if not _recordings:
                _core.trace_listen(False)
