"""Code, programs and kernels."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from . import _core, _exchange, _structs
from ._arrays import Array
from ._buffers import Layout
from ._devices import Described, Device, device_of
from ._launches import Arguments, range_of
from ._native import Error, Handle, Text, ask, call, decoded, encoded, make, new_handle, require
from ._queues import Queue

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class Parameter(NamedTuple):
    name: str
    type: str  # such as "f32" or "buffer"
    element: str
    type_name: str
    size: int
    read_only: bool


class Signature(NamedTuple):
    name: str
    symbol: str
    parameters: list[Parameter]


def _signatures(owner: Handle) -> list[Signature]:
    count, signature, one, found = ctypes.c_uint32(), _structs.Signature(), _structs.Parameter(), []
    call("signature_count", owner, count)
    for index in range(count.value):
        call("signature_get", owner, index, signature)
        parameters = []
        for position in range(signature.parameter_count):
            call("signature_parameter", owner, index, position, one)
            kind, element = _structs.TYPE_NAMES[one.type], _structs.TYPE_NAMES[one.element]
            parameters.append(
                Parameter(decoded(one.name), kind, element, decoded(one.type_name), one.size, bool(one.read_only))
            )
        found.append(Signature(decoded(signature.name), decoded(signature.symbol), parameters))
    return found


def _index(value: str, names: tuple[str, ...], what: str) -> int:
    if value not in names:
        raise Error(f"{what} is {value!r}, and must be one of {', '.join(names)}")
    return names.index(value)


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
) -> _structs.BuildOptions:
    options = _structs.BuildOptions(math=_index(math, ("default", "strict", "fast"), "math"))
    texts = {
        "define": [
            f"{name}={int(value) if isinstance(value, bool) else value}" for name, value in (defines or {}).items()
        ],
        "include_folder": include_folders,
        "cuda_flag": cuda_flags,
        "opencl_flag": opencl_flags,
        "instantiate": instantiate,
    }
    lists: dict[str, Any] = {}
    for name, given in texts.items():
        words = [
            encoded(word) for word in ([given] if isinstance(given, str) or not isinstance(given, Iterable) else given)
        ]
        lists[name] = (ctypes.c_char_p * len(words))(*words)
    files = [(encoded(name), text.encode()) for name, text in (headers or {}).items()]
    lists["header"] = (_structs.Header * len(files))(*(_structs.Header(name, text, len(text)) for name, text in files))
    options.linked = list(link)  # keeps them alive
    for code in options.linked:
        require(code, Code, "link")
    lists["link"] = (ctypes.c_void_p * len(options.linked))(*(code._handle for code in options.linked))
    for name, items in lists.items():
        setattr(options, name if name in ("link", "instantiate") else f"{name}s", items)
        setattr(options, f"{name}_count", len(items))
    return options


class Code(Handle):
    """PTX, a cubin, a fatbin, OpenCL C, CUDA C++ or a bundle. bytes(code) is what to save."""

    __slots__ = ()

    @staticmethod
    def of(content: str | bytes, name: str = "", kind: str = "detect") -> Code:
        raw = content.encode() if isinstance(content, str) else bytes(memoryview(content))
        return make(Code, "code_create", raw, len(raw), str(name), _index(kind, _structs.CODE_KINDS, "kind"))

    @staticmethod
    def read(path: Text, kind: str = "detect") -> Code:
        return make(Code, "code_read", encoded(path), _index(kind, _structs.CODE_KINDS, "kind"))

    @property
    def kind(self) -> str:
        return _structs.CODE_KINDS[int(ask("code_kind_of", self))]

    @property
    def signatures(self) -> list[Signature]:
        """Of PTX or a bundle. Other code must be loaded first."""
        return _signatures(self)

    def __bytes__(self) -> bytes:
        data, size = ctypes.c_void_p(), ctypes.c_uint64()
        call("code_bytes", self, data, size)
        return ctypes.string_at(data, size.value)

    def pack(self, *variants: Mapping[str, Any], targets: str = "") -> Code:
        """A bundle of OpenCL C, which runs with no compiler. Each variant has options as for load()."""
        each = [ctypes.pointer(_options(**variant)) for variant in variants]
        listed = (ctypes.POINTER(_structs.BuildOptions) * len(each))(*each)
        options = _structs.PackOptions(targets=encoded(targets), variants=listed, variant_count=len(each))
        return make(Code, "code_pack", self, options)


class Kernel(_core.Launcher, Described):
    """kernel(*arguments, size=, local=, queue=) queues exactly `size` items. Numbers take their parameters' types.

    There are also grid= in place of size=, offset=, shared_bytes= and round_up=.
    """

    @cached_property
    def device(self) -> Device:
        return device_of(self)

    @cached_property
    def signature(self) -> Signature:
        return _signatures(self)[0]

    def __repr__(self) -> str:
        return f"<gpushim.Kernel {self.name} on {self.device.id}>"

    def _launch(self, *arguments: Any, queue: Queue | None = None, **sizes: Any) -> None:
        queue = self.device.queue if queue is None else queue
        require(queue, Queue, "queue")
        prepared = Arguments(self, queue)
        call("launch", queue, self, range_of(**sizes), prepared.all(arguments), len(arguments))
        _exchange.hand_back(prepared.borrowed, queue)


class Program(Handle):
    """Its kernels are its attributes, and its items too: program["scale<float>"]."""

    @cached_property
    def device(self) -> Device:
        return device_of(self)

    @property
    def log(self) -> str:
        """What the compiler said, such as warnings."""
        return decoded(ask("program_log", self))

    @property
    def signatures(self) -> list[Signature]:
        return _signatures(self)

    def __getitem__(self, name: str) -> Kernel:
        return make(Kernel, "program_kernel", self, str(name))

    def __getattr__(self, name: str) -> Kernel:
        try:
            kernel = self.__dict__[name] = self[name]
        except Error as error:
            raise (_NoKernel(str(error), error.status) if error.status == "not_found" else error) from None
        return kernel

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(signature.name for signature in self.signatures)]

    def variable(self, name: str, dtype: DTypeLike) -> Array:
        """A CUDA module's __device__ or __constant__ variable, as a vector."""
        whole, kind = make(Handle, "program_global", self, str(name)), np.dtype(dtype)
        count, rest = divmod(ask("buffer_size", whole), kind.itemsize)
        if rest != 0:
            raise Error(f"{name} has {ask('buffer_size', whole)} bytes, which is no whole number of {kind}")
        return Array._adopt(
            new_handle("buffer_view", whole, 0, count * kind.itemsize), Layout((count,), kind, self.device)
        )


class _NoKernel(Error, AttributeError):
    pass


def load(code: str | bytes | Code, device: Device | str | None = None, **options: Any) -> Program:
    """Builds code for a device, or for the best that fits a selector and can run it.

    The options are defines={"N": 4}, include_folders=, headers={"name.h": text}, math="strict" or "fast", cuda_flags=,
    opencl_flags=, link= and instantiate=, as in gpushim_build_options.
    """
    built = _options(**options)
    if not isinstance(device, Device):
        built.selector, device = encoded(device or ""), None
    return make(Program, "program_build", device, code if isinstance(code, Code) else Code.of(code), built)


def load_file(path: Text, device: Device | str | None = None, **options: Any) -> Program:
    """The same from a file, whose folder is searched for what it includes."""
    return load(Code.read(path), device, **options)
