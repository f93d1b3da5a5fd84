"""Graphs: launches, copies and fills that are recorded once and replayed."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from . import _structs
from ._buffers import Buffer, Shape
from ._launches import Arguments, range_of
from ._native import Error, Handle, ask, call, require
from ._programs import Kernel
from ._queues import Queue


class Graph(Handle):
    """Each of launch(), copy() and fill() appends a step, or replaces that of step=, and returns its number."""

    @cached_property
    def _kernels(self) -> dict[int, Kernel]:
        return {}

    def __len__(self) -> int:
        return int(ask("graph_size", self))

    def _place(self, step: int | None) -> int:
        if step is not None and not 0 <= step < len(self):
            raise Error(f"a graph of {len(self)} steps has no step {step}")
        return _structs.GRAPH_APPEND if step is None else int(step)

    def _recorded(self, step: int | None, kernel: Kernel | None = None) -> int:
        step = len(self) - 1 if step is None else step
        self._kernels.pop(step, None)
        if kernel is not None:
            self._kernels[step] = kernel
        return step

    def launch(
        self, kernel: Kernel, *arguments: Any, size: Shape | None = None, step: int | None = None, **more: Any
    ) -> int:
        """It takes what a call of the kernel does, but for a queue."""
        require(kernel, Kernel, "kernel")
        prepared = Arguments(kernel, None)
        call(
            "graph_launch",
            self,
            self._place(step),
            kernel,
            range_of(size, **more),
            prepared.all(arguments),
            len(arguments),
        )
        return self._recorded(step, kernel)

    def copy(self, target: Buffer, source: Buffer, *, step: int | None = None) -> int:
        require(target, Buffer, "target")
        target._require_like(source)
        call("graph_copy", self, self._place(step), target, 0, source, 0, target.nbytes)
        return self._recorded(step)

    def fill(self, array: Buffer, value: Any, *, step: int | None = None) -> int:
        require(array, Buffer, "array")
        call("graph_fill", self, self._place(step), array, 0, array.nbytes, array._pattern(value), array.dtype.itemsize)
        return self._recorded(step)

    def set_argument(self, step: int, position: int, value: Any) -> None:
        """Changes one argument of a launch, for later replays."""
        if step not in self._kernels or not 0 <= position < 2**32:
            raise Error(f"step {step} of the graph is no launch with a parameter {position}")
        prepared = Arguments(self._kernels[step], None)
        call("graph_set_argument", self, int(step), int(position), prepared.of(position, value))

    def replay(self, queue: Queue | None = None) -> None:
        if queue is not None:
            require(queue, Queue, "queue")
        call("graph_replay", queue, self)
