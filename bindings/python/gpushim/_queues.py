"""Queues and events."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from . import _core
from ._handles import Handle, bound, require

_SLICE = 0.05  # seconds, after which Python looks for signals


def _wait(wait: Callable[[Any, int], bool], what: Handle, timeout: float | None) -> bool:
    end = None if timeout is None else time.monotonic() + timeout
    while True:
        left = _SLICE if end is None else min(max(end - time.monotonic(), 0), _SLICE)
        if wait(what, int(left * 1e9)):
            if end is None:
                wait(what, _core.FOREVER)  # only a wait with no limit frees all that its work has let go of
            _core.drop_owners()
            return True
        if end is not None and time.monotonic() >= end:
            return False


@bound
class Event(Handle):
    """A point in a queue's work."""

    __slots__ = ()

    def wait(self, timeout: float | None = None) -> bool:
        """Waits for the work before it. False if `timeout` seconds pass first."""
        return _wait(_core.event_wait, self, timeout)

    def seconds_since(self, start: Event) -> float:
        """Waits for both, and gives the time between them by the device's clock."""
        require(start, Event, "start")
        start.wait()
        self.wait()
        return _core.event_elapsed(start, self)


@bound
class Queue(Handle):
    """Work on one queue runs in order. Work on two is ordered only by events."""

    __slots__ = ()

    def wait(self, timeout: float | None = None) -> bool:
        """Waits for all that is queued. False if `timeout` seconds pass first."""
        return _wait(_core.queue_wait, self, timeout)

    def record(self) -> Event:
        """An event that happens when all that is queued has finished."""
        return _core.event_record(self)

    def after(self, event: Event) -> None:
        """Holds back later work until the event."""
        require(event, Event, "event")
        _core.queue_after(self, event)

    def time(self, work: Callable[[], object]) -> float:
        """The seconds that the device takes over what `work` puts on this queue."""
        start = self.record()
        work()
        return self.record().seconds_since(start)
