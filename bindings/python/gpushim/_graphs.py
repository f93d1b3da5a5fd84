"""Graphs: launches, copies and fills that are recorded once and replayed."""

from __future__ import annotations

import ctypes
from typing import Any

from ._buffers import Buffer, Shape
from ._launches import Arguments, range_of
from ._native import Error, Handle, ask, call, require
from ._programs import Kernel
from ._queues import Queue


class Graph(Handle):
    """Each of launch(), copy() and fill() appends a step, or replaces that of step=, and returns its number."""

    @property
    def _kernels(self) -> dict[int, Kernel | None]:
        """Each step's kernel. Threads that ask first at once must get the same dict, as a cached_property may not."""
        kernels: dict[int, Kernel | None] = self.__dict__.setdefault("kernels", {})
        return kernels

    def __len__(self) -> int:
        return int(ask("graph_size", self))

    def _record(self, kind: str, step: int | None, kernel: Kernel | None, *parameters: Any) -> int:
        if step is None:
            appended = ctypes.c_uint32()
            call(f"graph_append_{kind}", self, *parameters, appended)
            step = appended.value
        elif 0 <= step < len(self):
            call(f"graph_{kind}", self, int(step), *parameters)
        else:
            raise Error(f"a graph of {len(self)} steps has no step {step}")
        self._kernels[step] = kernel
        return step

    def launch(
        self, kernel: Kernel, *arguments: Any, size: Shape | None = None, step: int | None = None, **more: Any
    ) -> int:
        """It takes what a call of the kernel does, but for a queue."""
        require(kernel, Kernel, "kernel")
        prepared = Arguments(kernel, None)
        return self._record(
            "launch", step, kernel, kernel, range_of(size, **more), prepared.all(arguments), len(arguments)
        )

    def copy(self, target: Buffer, source: Buffer, *, step: int | None = None) -> int:
        require(target, Buffer, "target")
        target._require_like(source)
        return self._record("copy", step, None, target, 0, source, 0, target.nbytes)

    def fill(self, array: Buffer, value: Any, *, step: int | None = None) -> int:
        require(array, Buffer, "array")
        return self._record("fill", step, None, array, 0, array.nbytes, array._pattern(value), array.dtype.itemsize)

    def set_argument(self, step: int, position: int, value: Any) -> None:
        """Changes one argument of a launch, for later replays."""
        kernel = self._kernels.get(step)
        if kernel is None or not 0 <= position < 2**32:
            raise Error(f"step {step} of the graph is no launch with a parameter {position}")
        prepared = Arguments(kernel, None)
        call("graph_set_argument", self, int(step), int(position), prepared.of(position, value))

    def replay(self, queue: Queue | None = None) -> None:
        if queue is not None:
            require(queue, Queue, "queue")
        call("graph_replay", queue, self)
