"""Tells the native module how to read each library's tensors and numbers by itself. It asks once for each type."""

from __future__ import annotations

import sys
from collections.abc import Callable
from operator import attrgetter, methodcaller
from typing import Any, NamedTuple

import numpy as np

from . import _core, _dlpack
from ._dtypes import element_of
from ._streams import NO_SYNCHRONIZATION


class Producer(NamedTuple):
    """A library whose work on a tensor, its allocator included, is in order with its current stream.

    With neither a table nor `export_capsule`, the type is no such library's.
    """

    table: object = None  # the capsule of DLPack's C exchange table, which gives both the tensor and the stream
    export_capsule: Callable[[Any], object] | None = None  # it must not synchronize
    current_stream: Callable[[int], object] | None = None  # it takes a CUDA device's index
    stream_attribute: str | None = None  # the attribute of that stream that holds its handle
    is_torch: bool = False  # so torch_problem() applies
    # A quicker way than a capsule: it gives the address, bytes, CUDA device, whether it is contiguous, shape and dtype.
    get_attributes: Callable[[Any], tuple[Any, ...]] | None = None
    to_number: Callable[[Any], float] | None = None  # set only for the types of NumPy's numbers, which are no tensors

    def stream_handle(self, device_index: int) -> int | None:
        if self.current_stream is None or self.stream_attribute is None:
            return None
        return int(getattr(self.current_stream(device_index), self.stream_attribute))


def _export_from_torch(tensor: Any) -> object:
    """For a PyTorch that has no exchange table. It refuses to export a tensor that autograd is tracking."""
    return tensor.detach().__dlpack__(stream=NO_SYNCHRONIZATION if tensor.is_cuda else None)


def torch_problem(tensor: Any, address: int) -> str | None:
    """What DLPack cannot express about a PyTorch tensor that it has given this address for."""
    if tensor.is_conj() or tensor.is_neg():
        return "is a lazily conjugated or negated view: call resolve_conj() or resolve_neg() on it"
    if tensor.numel() > 0 and address == tensor.storage_offset() * tensor.element_size():
        return "has no memory: it is a fake tensor, or its storage has been freed"
    return None


def _is_of(kind: type, module: str, name: str) -> bool:
    base = getattr(sys.modules.get(module), name, None)
    return isinstance(base, type) and issubclass(kind, base)


def describe_producer(kind: type) -> Producer:
    table = getattr(kind, "__dlpack_c_exchange_api__", None)
    if _is_of(kind, "torch", "Tensor"):
        return Producer(table, _export_from_torch, sys.modules["torch"].cuda.current_stream, "cuda_stream", True)
    if _is_of(kind, "cupy", "ndarray"):
        export = methodcaller("__dlpack__", stream=NO_SYNCHRONIZATION)
        attributes = attrgetter("data.ptr", "nbytes", "data.device_id", "_c_contiguous", "shape", "dtype")
        quick = attributes if hasattr(kind, "_c_contiguous") else None  # the public `flags` is slow to make
        return Producer(table, export, sys.modules["cupy"].cuda.get_current_stream, "ptr", get_attributes=quick)
    if issubclass(kind, np.ndarray):
        # An older NumPy refuses to export a read-only array, which then goes the general way.
        is_versioned = np.lib.NumpyVersion(np.__version__) >= "2.1.0"
        options = {"max_version": _dlpack.MAX_VERSION} if is_versioned else {}
        return Producer(table, methodcaller("__dlpack__", **options))
    if issubclass(kind, np.floating | np.integer) and not issubclass(kind, np.timedelta64):
        return Producer(to_number=float if issubclass(kind, np.floating) else int)
    return Producer(table)


def element_of_data_type(data_type: _dlpack.DataType, has_three_columns: bool) -> int:
    return element_of(_dlpack.dtype_of(data_type), has_three_columns)


_core.bind("describe_producer", describe_producer)
_core.bind("element_of", element_of)
_core.bind("element_of_data_type", element_of_data_type)
