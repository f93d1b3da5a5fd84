"""Other libraries' CUDA streams, and the events that order them with a queue."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _core
from ._errors import Error

if TYPE_CHECKING:
    from ._devices import Device
    from ._queues import Queue

# The special values of `stream` in DLPack and in __cuda_array_interface__. Only DLPack has the first.
NO_SYNCHRONIZATION, LEGACY_STREAM, PER_THREAD_STREAM = -1, 1, 2


def handle_of(stream: Any) -> int:
    """The CUstream of an object that has the __cuda_stream__ protocol, or of an older PyTorch's stream."""
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    if hasattr(stream, "cuda_stream"):
        return int(stream.cuda_stream)
    raise TypeError(f"`queue` must be a gpushim.Queue or another library's CUDA stream, not {type(stream).__name__}")


def wrap(device: Device, stream: int | None) -> Queue | None:
    """The stream as a queue. None if it is unknown, or is the per-thread stream, which cannot be wrapped."""
    if stream is None or stream == PER_THREAD_STREAM:
        return None
    return _core.queue_wrap(device, 0 if stream == LEGACY_STREAM else stream)


def follow(queue: Queue, stream: Queue, subject: str) -> None:
    """Makes the queue's later work wait for the stream. `subject` is what an error message calls the stream's user."""
    try:
        queue.after(stream.record())
    except Error as error:
        if error.status != "unsupported":
            raise
        raise Error(
            f"{subject} needs an event on its stream, which a graph capture that is under way does not allow. Only a "
            "launch can be captured. Its tensors must be PyTorch's or CuPy's, with the captured stream as their "
            "current one, its arrays must be contiguous, and `queue` must be None or that stream",
            error.status,
        ) from None


def make_wait(streams: list[Queue | None], queue: Queue) -> None:
    """Makes each stream's later work wait for the queue. If a stream is unknown, the host waits instead."""
    known = [stream for stream in streams if stream is not None]
    if len(known) < len(streams):
        queue.wait()
        return
    done = queue.record()
    for stream in known:
        stream.after(done)
