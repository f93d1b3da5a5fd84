"""Queues and events."""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any

from . import _core
from ._handles import Handle, handle_class, require

if TYPE_CHECKING:
    from concurrent.futures import Future


def _nanoseconds(timeout: float | None) -> int:
    return _core.FOREVER if timeout is None else int(min(max(timeout * 1e9, 0), _core.FOREVER - 1))


@handle_class
class Event(Handle):
    """A point in a queue's work. `await event` waits for it without blocking asyncio's loop."""

    __slots__ = ()

    def wait(self, timeout: float | None = None) -> bool:
        """Waits for the work that was queued before the event. Returns False if `timeout` seconds pass first."""
        return _core.event_wait(self, _nanoseconds(timeout))

    def completion(self) -> Future[None]:
        """A future that is done when the event completes, or that has the error that wait() would raise.

        Its callbacks run on a thread of gpushim's, one at a time. They may call gpushim, but must not wait for another
        such future. It cannot be cancelled.
        """
        import concurrent.futures  # imported late, to keep the package's import quick

        future: Future[None] = concurrent.futures.Future()
        future.set_running_or_notify_cancel()
        _core.event_on_done(self, lambda error: future.set_exception(error) if error else future.set_result(None))
        return future

    def __await__(self) -> Generator[Any, None, None]:
        import asyncio  # imported late too

        return asyncio.wrap_future(self.completion()).__await__()

    def seconds_since(self, start: Event) -> float:
        """Waits for both events, and returns the time between them, as the device measured it."""
        require(start, Event, "start")
        start.wait()
        self.wait()
        return _core.event_elapsed(start, self)


@handle_class
class Queue(Handle):
    """Work on one queue runs in order. Work on different queues is ordered only by events.

    `await queue` waits for the work queued so far, without blocking asyncio's loop.
    """

    __slots__ = ()

    def wait(self, timeout: float | None = None) -> bool:
        """Waits for all the queued work. Returns False if `timeout` seconds pass first."""
        return _core.queue_wait(self, _nanoseconds(timeout))

    def completion(self) -> Future[None]:
        """As Event.completion(), for all the work queued so far."""
        return self.record().completion()

    def __await__(self) -> Generator[Any, None, None]:
        return self.record().__await__()

    def record(self) -> Event:
        """Records an event that completes when all the work queued so far has finished."""
        return _core.event_record(self)

    def after(self, event: Event) -> None:
        """Makes this queue's later work wait for the event."""
        require(event, Event, "event")
        _core.queue_after(self, event)

    def time(self, work: Callable[[], object]) -> float:
        """Calls `work`, and returns the device time in seconds of what it put on this queue."""
        start = self.record()
        work()
        return self.record().seconds_since(start)
