"""Base classes for the objects that wrap a handle of the C API, and access to their properties."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn, TypeVar

from . import _core
from ._errors import Error

_Class = TypeVar("_Class", bound=type)


def handle_class(cls: _Class) -> _Class:
    """Registers the class with _core, which then wraps each handle of that kind in an instance of it."""
    _core.bind(cls.__name__, cls)
    cls.__module__ = "gpushim"
    return cls


def require(value: object, cls: type, name: str) -> None:
    if not isinstance(value, cls):
        raise TypeError(f"`{name}` must be a gpushim.{cls.__name__}, not {type(value).__name__}")


def constant_named(name: str, constants: dict[str, int], what: str) -> int:
    if name not in constants:
        raise Error(f"{what} is {name!r}, and must be one of {', '.join(constants)}")
    return constants[name]


def list_names(name_at: Callable[[int], str | None]) -> list[str]:
    """Calls `name_at` with 0, 1, 2 and so on, and collects the names until it returns None."""
    return [str(name) for name in itertools.takewhile(bool, map(name_at, itertools.count()))]


class Handle(_core.Object):
    """Owns one reference to a library object, and releases it when Python frees the wrapper."""

    __slots__ = ()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a gpushim {type(self).__name__} belongs to this process, and cannot be pickled or copied")


class Properties(Mapping[str, Any]):
    """The properties of a device or a kernel. Each is read from the library on every access."""

    def __init__(self, owner: Handle) -> None:
        self._owner = owner

    def __getitem__(self, name: str) -> Any:
        try:
            return _core.property_get(self._owner, str(name))
        except Error as error:
            if error.status == "not_found":
                raise KeyError(str(error)) from None
            raise

    def __iter__(self) -> Iterator[str]:
        return iter(list_names(lambda index: _core.property_name(self._owner, index)))

    def __len__(self) -> int:
        return sum(1 for _ in self)


class HandleWithProperties(Handle):
    """A device or a kernel, whose properties can be read as attributes."""

    @property
    def properties(self) -> Properties:
        """A mapping of all its properties, each of which is an attribute too."""
        return Properties(self)

    def __getattr__(self, name: str) -> Any:
        try:
            return self.properties[name]
        except KeyError as error:
            raise AttributeError(error.args[0]) from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.properties]
