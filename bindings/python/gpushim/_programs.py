"""Code, programs and kernels."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from . import _core, _dlpack, _streams
from ._errors import Error
from ._handles import Handle, HandleWithProperties, constant_named, handle_class
from ._kernel_arguments import ArgumentAdapter, takes_any_number, takes_vector
from ._memory import contiguous_array_of

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from ._arrays import Array
    from ._devices import Device
    from ._queues import Queue

Text = str | os.PathLike[str]
_TYPE_NAMES = {number: name for name, number in _core.TYPES.items()}
_KIND_NAMES = {number: name for name, number in _core.IMAGE_KINDS.items()}
_ACCESS_NAMES = {number: name for name, number in _core.ACCESSES.items()}


class Parameter(NamedTuple):
    """What is known of one parameter of a kernel."""

    name: str
    type: str  # such as "f32" or "buffer"
    element: str
    type_name: str
    size: int
    read_only: bool
    image_kind: str | None = None  # such as "2d", if it is an image
    image_access: str | None = None  # "read_only", "write_only" or "read_write"
    is_sampler: bool = False
    width: int = 1  # N for OpenCL C's floatN, or a pointer to one


class Signature(NamedTuple):
    """A kernel's name, its symbol and its parameters."""

    name: str
    symbol: str
    parameters: list[Parameter]


def _parameter(owner: Handle, index: int, position: int) -> Parameter:
    one = _core.signature_parameter(owner, index, position)
    image_kind, image_access = _KIND_NAMES.get(one[6]), _ACCESS_NAMES.get(one[7])
    return Parameter(one[0], _TYPE_NAMES[one[1]], _TYPE_NAMES[one[2]], *one[3:6], image_kind, image_access, *one[8:])


def _signatures(owner: Handle) -> list[Signature]:
    found = []
    for index in range(_core.signature_count(owner)):
        name, symbol, count = _core.signature_get(owner, index)
        parameters = [_parameter(owner, index, position) for position in range(count)]
        found.append(Signature(name, symbol, parameters))
    return found


class Options(NamedTuple):
    """The build options, which _core reads by name to fill in a gpushim_build_options."""

    math: int
    defines: list[str]
    include_folders: list[Text]
    headers: list[tuple[str, bytes]]
    cuda_flags: list[Text]
    opencl_flags: list[Text]
    link: list[Code]
    instantiate: list[Text]
    selector: str | None = None


def _texts(given: Text | Iterable[Text]) -> list[Text]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


def _options(
    *,
    defines: Mapping[str, object] | None = None,
    include_folders: Iterable[Text] = (),
    headers: Mapping[str, str] | None = None,
    math: Literal["default", "strict", "fast"] = "default",
    cuda_flags: Iterable[str] = (),
    opencl_flags: Iterable[str] = (),
    link: Iterable[Code] = (),
    instantiate: Iterable[str] = (),
) -> Options:
    return Options(
        constant_named(math, _core.MATHS, "math"),
        [f"{name}={int(value) if isinstance(value, bool) else value}" for name, value in (defines or {}).items()],
        _texts(include_folders),
        [(name, text.encode()) for name, text in (headers or {}).items()],
        _texts(cuda_flags),
        _texts(opencl_flags),
        list(link),
        _texts(instantiate),
    )


@handle_class
class Code(Handle):
    """PTX, a cubin, a fatbin, OpenCL C, CUDA C++ or a bundle. To save it, write bytes(code) to a file."""

    __slots__ = ()

    @staticmethod
    def of(content: str | bytes, name: str = "", kind: str = "detect") -> Code:
        """Code from text or bytes. `name` is what error messages call it."""
        raw = content.encode() if isinstance(content, str) else bytes(memoryview(content))
        return _core.code_create(raw, len(raw), str(name), constant_named(kind, _core.CODE_KINDS, "kind"))

    @staticmethod
    def read(path: Text, kind: str = "detect") -> Code:
        """Code from a file, whose folder is searched for what it includes."""
        return _core.code_read(os.fspath(path), constant_named(kind, _core.CODE_KINDS, "kind"))

    @property
    def kind(self) -> str:
        """The kind of code, such as "ptx" or "opencl_c"."""
        return next(name for name, number in _core.CODE_KINDS.items() if number == _core.code_kind_of(self))

    @property
    def signatures(self) -> list[Signature]:
        """The kernels' signatures, for PTX or a bundle. For other code, load it and ask the Program."""
        return _signatures(self)

    def __bytes__(self) -> bytes:
        return _core.code_bytes(self)

    def pack(self, *variants: Mapping[str, Any], targets: str = "", more: Iterable[Code] = ()) -> Code:
        """Packs this code into a bundle, which runs without a compiler. Each variant is a dict of load()'s options.

        `more` is other code for the same bundle, such as the CUDA C++ twin of this OpenCL C.
        """
        return _core.code_pack(self, targets, tuple(more), *(_options(**variant) for variant in variants))


@handle_class
class Kernel(_core.KernelBase, HandleWithProperties):
    """kernel(*arguments, size=, local=, queue=) queues a launch of exactly `size` work-items.

    Numbers are converted to their parameters' types. local= is the work-group size, and grid= counts work-groups in
    place of size=. The other options are offset=, shared_bytes= and round_up=. CUDA's own code also takes cluster=,
    cooperative=, and grid="max" for as many work-groups as run at once.

    A launch on PyTorch's or CuPy's tensors goes on their current stream. queue= also takes such a library's stream.
    """

    @cached_property
    def device(self) -> Device:
        """The device that it was built for."""
        return _core.device_of(self)

    @cached_property
    def signature(self) -> Signature:
        """Its name and parameters."""
        return _signatures(self)[0]

    def resident_groups(self, local: Any, shared_bytes: int = 0, cluster: Any = None) -> int:
        """On CUDA, how many work-groups of that size the device runs at once: the largest cooperative grid."""
        return _core.resident_groups(
            self, {"grid": "max", "local": local, "shared_bytes": shared_bytes, "cluster": cluster}
        )

    def __repr__(self) -> str:
        return f"<gpushim.Kernel {self.name} on {self.device.id}>"

    # _core uses the rest, for what it cannot do by itself. `streams` lists those that must wait for the launch.

    @cached_property
    def _default_queue(self) -> Queue:
        return self.device.queue

    def _facts(self) -> tuple[_dlpack.Location, int, int]:
        parameters = self.signature.parameters[:64]
        numbers = sum(1 << position for position, parameter in enumerate(parameters) if takes_any_number(parameter))
        vectors = sum(1 << position for position, parameter in enumerate(parameters) if takes_vector(parameter))
        return _dlpack.location_of(self.device), numbers, vectors

    def _adapt(self, position: int, value: Any, queue: Queue | None, streams: list[Queue | None] | None) -> object:
        return ArgumentAdapter(self, position).adapt(value, queue, streams)

    def _stream_handle(self, stream: object) -> int:
        handle = _streams.handle_of(stream)
        if not _dlpack.has_cuda_memory(self.device):
            raise Error(f"`queue` is a CUDA stream, and the kernel is on {self.device.id}")
        return handle

    def _follow_stream(self, handle: int, streams: list[Queue | None]) -> None:
        stream = _core.queue_wrap(self.device, handle)
        _streams.follow(self._default_queue, stream, "the launch")
        streams.append(stream)

    def _synchronize_owners(self, queue: Queue | None, streams: list[Queue | None]) -> None:
        _streams.make_wait(streams, queue or self._default_queue)


@handle_class
class Program(Handle):
    """Code that is built for a device. Get a kernel as program.saxpy, or as program["scale<float>"]."""

    @cached_property
    def device(self) -> Device:
        """The device that it was built for."""
        return _core.device_of(self)

    @property
    def log(self) -> str:
        """The compiler's output, such as warnings."""
        return _core.program_log(self)

    @property
    def signatures(self) -> list[Signature]:
        """The signature of each kernel."""
        return _signatures(self)

    def __getitem__(self, name: str) -> Kernel:
        return _core.program_kernel(self, str(name))

    def __getattr__(self, name: str) -> Kernel:
        try:
            kernel = self[name]
        except Error as error:
            if error.status == "not_found":
                raise _KernelNotFoundError(str(error), error.status) from None
            raise
        self.__dict__[name] = kernel  # so that the next access does not come here
        return kernel

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(signature.name for signature in self.signatures)]

    def variable(self, name: str, dtype: DTypeLike) -> Array:
        """A CUDA module's __device__ or __constant__ variable, as a vector."""
        whole, kind = _core.program_global(self, str(name)), np.dtype(dtype)
        count, rest = divmod(_core.buffer_size(whole), kind.itemsize)
        if rest != 0:
            raise Error(f"{name} has {_core.buffer_size(whole)} bytes, which is not a multiple of the size of {kind}")
        return contiguous_array_of(whole, self.device, (count,), kind)


class _KernelNotFoundError(Error, AttributeError):
    """It is an AttributeError too, so that hasattr() works on a Program."""


def load(code: str | bytes | Code, device: Device | str | None = None, **options: Any) -> Program:
    """Builds code for a device, or for the best device that matches a selector and can run the code.

    The options are defines={"N": 4}, include_folders=, headers={"name.h": text}, math="strict" or "fast", cuda_flags=,
    opencl_flags=, link= and instantiate=, as in gpushim_build_options.
    """
    built = _options(**options)
    if isinstance(device, str):
        built, device = built._replace(selector=device), None
    return _core.program_build(device, code if isinstance(code, Code) else Code.of(code), built)


def load_file(path: Text, device: Device | str | None = None, **options: Any) -> Program:
    """As load(), from a file, whose folder is searched for what it includes."""
    return load(Code.read(path), device, **options)
