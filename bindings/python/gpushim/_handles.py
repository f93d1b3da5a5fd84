"""What the classes of the library's objects share: their lifetime, and their properties."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn, TypeVar

from . import _core
from ._errors import Error

_Class = TypeVar("_Class", bound=type)


def bound(cls: _Class) -> _Class:
    """Has _core give this class to each handle of its kind."""
    _core.bind(cls.__name__, cls)
    cls.__module__ = "gpushim"
    return cls


def require(value: object, cls: type, name: str) -> None:
    if not isinstance(value, cls):
        raise TypeError(f"`{name}` must be a gpushim.{cls.__name__}, not {type(value).__name__}")


def names(name_at: Callable[[int], str | None]) -> list[str]:
    """All that a function gives which takes an index, and returns None past the last."""
    return [str(name) for name in itertools.takewhile(bool, map(name_at, itertools.count()))]


class Handle(_core.Object):
    """One reference to an object of the library's, which is released with it."""

    __slots__ = ()

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a gpushim {type(self).__name__} belongs to this process, and cannot be pickled or copied")


class Properties(Mapping[str, Any]):
    """Those of a device or a kernel. Each is read when it is asked for."""

    def __init__(self, owner: Handle) -> None:
        self._owner = owner

    def __getitem__(self, name: str) -> Any:
        try:
            return _core.property_get(self._owner, str(name))
        except Error as error:
            raise (KeyError(str(error)) if error.status == "not_found" else error) from None

    def __iter__(self) -> Iterator[str]:
        return iter(names(lambda index: _core.property_name(self._owner, index)))

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Described(Handle):
    """Its properties are attributes too."""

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
