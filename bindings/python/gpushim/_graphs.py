"""Graphs: launches, copies and fills that are recorded once and replayed."""

from __future__ import annotations

import operator
from typing import Any

from . import _core
from ._arrays import Array
from ._errors import Error
from ._handles import Handle, handle_class, require
from ._images import Pixels, is_plain_copy
from ._layouts import IntTuple
from ._memory import describe
from ._pixel_transfers import direct_end
from ._programs import Kernel
from ._queues import Queue
from ._rectangles import CopyEnd, rectangle_of
from ._transfers import pattern_of, require_like


def _region_copy(target: Array | Pixels, source: Array | Pixels) -> tuple[CopyEnd, CopyEnd, IntTuple]:
    """The ends and the size of the one rectangular copy that does the work."""
    found: tuple[CopyEnd | None, CopyEnd | None, IntTuple] | None = None
    if isinstance(target, Pixels) and isinstance(source, Pixels):
        to = target._region
        found = (to._end, source._region._end, to._size) if is_plain_copy(to, source._region) else None
    elif isinstance(target, Pixels) and isinstance(source, Array):
        found = target._region._end, direct_end(target._region, source), target._region._size
    elif isinstance(target, Array) and isinstance(source, Pixels):
        found = direct_end(source._region, target), source._region._end, source._region._size
    elif isinstance(target, Array) and isinstance(source, Array):
        require_like(target, source)
        found = rectangle_of(target, source)
    else:
        raise TypeError(f"a graph copies arrays and images, not {type(source).__name__} to {type(target).__name__}")
    if found is None or found[0] is None or found[1] is None:
        names = [describe(x) if isinstance(x, Array) else repr(x) for x in (source, target)]
        raise Error(
            f"a graph cannot copy {names[0]} to {names[1]}. They need one shape and format, and may not overlap. An "
            "array must be contiguous or a rectangular view, and goes only with an image of 1, 2 or 4 channels"
        )
    return found[0], found[1], found[2]


@handle_class
class Graph(Handle):
    """Work that is recorded once and replayed. device.new_graph() makes one.

    launch(), copy() and fill() each append a step, or replace the one that step= names. They return its number.
    """

    @property
    def _kernels(self) -> dict[int, Kernel | None]:
        """Each step's kernel. This is not a cached_property, which could give two racing threads different dicts."""
        kernels: dict[int, Kernel | None] = self.__dict__.setdefault("kernels", {})
        return kernels

    def __len__(self) -> int:
        return _core.graph_size(self)

    def _checked_step(self, step: int) -> int:
        if not 0 <= step < len(self):
            raise Error(f"a graph of {len(self)} steps has no step {step}")
        return operator.index(step)

    def _remember_step(self, step: int, kernel: Kernel | None = None) -> int:
        self._kernels[step] = kernel
        return step

    def launch(self, kernel: Kernel, *arguments: Any, step: int | None = None, **sizes: Any) -> int:
        """Records a launch. It takes the same arguments as a call of the kernel, except for queue=."""
        require(kernel, Kernel, "kernel")
        replaced = None if step is None else self._checked_step(step)
        return self._remember_step(_core.graph_launch(self, replaced, kernel, arguments, sizes), kernel)

    def copy(self, target: Array | Pixels, source: Array | Pixels, *, step: int | None = None) -> int:
        """Records a copy between arrays, images or rectangular parts of them, of one shape and type."""
        if not (isinstance(target, Array) and isinstance(source, Array)) or target._strides or source._strides:
            replaced = None if step is None else self._checked_step(step)
            return self._remember_step(_core.graph_copy_region(self, replaced, *_region_copy(target, source)))
        require_like(target, source)
        if step is None:
            return self._remember_step(_core.graph_append_copy(self, target, 0, source, 0, target.nbytes))
        _core.graph_copy(self, self._checked_step(step), target, 0, source, 0, target.nbytes)
        return self._remember_step(step)

    def fill(self, array: Array | Pixels, value: Any, *, step: int | None = None) -> int:
        """Records the filling of a contiguous array, an image or a region of one."""
        if isinstance(array, Pixels):
            region, replaced = array._region, None if step is None else self._checked_step(step)
            color = region.image._format.rgba_of(value)
            return self._remember_step(
                _core.graph_fill_image(self, replaced, region.image, region._origin, region._size, color)
            )
        require(array, Array, "array")
        pattern = pattern_of(array, value)
        if step is None:
            return self._remember_step(_core.graph_append_fill(self, array, 0, array.nbytes, pattern, len(pattern)))
        _core.graph_fill(self, self._checked_step(step), array, 0, array.nbytes, pattern, len(pattern))
        return self._remember_step(step)

    def set_argument(self, step: int, position: int, value: Any) -> None:
        """Changes one argument of a launch, for later replays."""
        kernel = self._kernels.get(step)
        if kernel is None or not 0 <= position < 2**32:
            raise Error(f"step {step} of the graph is not a launch with a parameter {position}")
        _core.graph_set_argument(self, step, kernel, position, value)

    def replay(self, queue: Queue | None = None) -> None:
        """Queues every step."""
        _core.graph_replay(queue, self)
