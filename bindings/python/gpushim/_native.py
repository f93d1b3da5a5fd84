"""Calls gpushim's C functions, with the GIL released, and turns their statuses into exceptions."""

import ctypes
import os
from typing import Any, NoReturn, TypeVar

from . import _core, _structs

library = ctypes.CDLL(_core.__file__)
for _name in ("status_name", "last_error", "version", "setting_name", "driver_name", "code_log", "program_log"):
    getattr(library, f"gpushim_{_name}").restype = ctypes.c_char_p
library.gpushim_buffer_size.restype = ctypes.c_uint64

Text = str | os.PathLike[str]


class Error(RuntimeError):
    """A failure. `status` is its name in gpushim.h, such as "out_of_memory", and `driver_code` the driver's."""

    def __init__(self, message: str, status: str = "invalid_argument", driver_code: int = 0) -> None:
        super().__init__(message)
        self.status, self.driver_code = status, driver_code


Error.__module__ = "gpushim"


class Handle(_core.Object):
    """One reference to an object of the library's, which is released with it."""

    __slots__ = ()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a gpushim {type(self).__name__} belongs to this process, and cannot be pickled or copied")


def encoded(text: Text) -> bytes:
    raw = os.fspath(text).encode(errors="surrogateescape")
    if b"\0" in raw:
        raise Error(f"{text!r} has a null character")
    return raw


def decoded(text: bytes | None) -> str:
    return (text or b"").decode(errors="replace")


def _c_value(value: Any) -> Any:
    """Every parameter of gpushim's is a 64-bit word or fits in one."""
    if isinstance(value, _core.Object):
        return ctypes.c_void_p(value._handle)
    if isinstance(value, int):
        if not 0 <= value < 2**64:
            raise Error(f"{value} is no size, offset or count: it must be from 0 to 2**64 - 1")
        return ctypes.c_uint64(value)
    if isinstance(value, str | os.PathLike):
        return encoded(value)
    return ctypes.byref(value) if isinstance(value, ctypes.Structure | ctypes._SimpleCData) else value


def ask(name: str, *arguments: Any) -> Any:
    """Calls gpushim_NAME. Structs and ctypes numbers go by address."""
    return getattr(library, f"gpushim_{name}")(*map(_c_value, arguments))


def check(status: int) -> None:
    if status == _structs.INTERRUPTED:
        _core.raise_interruption()
    if status == _structs.OUT_OF_MEMORY and _core.is_shut_out():
        raise SystemExit  # ends this daemon thread quietly, as the interpreter is about to
    if status != 0:
        message, code = decoded(library.gpushim_last_error()), library.gpushim_last_driver_code()
        raise Error(message, decoded(library.gpushim_status_name(status)), code)


def call(name: str, *arguments: Any) -> None:
    check(ask(name, *arguments))


def new_handle(name: str, *arguments: Any) -> int:
    made = ctypes.c_uint64()
    call(name, *arguments, made)
    return made.value


_Made = TypeVar("_Made", bound=_core.Object)


def make(cls: type[_Made], name: str, *arguments: Any) -> _Made:
    return _core.adopt(cls, new_handle(name, *arguments))


def names(function: str) -> list[str]:
    """All that a function gives which takes an index, and returns NULL past the last."""
    found: list[str] = []
    while name := ask(function, len(found)):
        found.append(decoded(name))
    return found


def require(value: object, cls: type, name: str) -> None:
    """Keeps a number from being taken for a handle."""
    if not isinstance(value, cls):
        raise TypeError(f"`{name}` must be a gpushim.{cls.__name__}, not {type(value).__name__}")
