from collections.abc import Callable
from typing import Any, TypeVar

class Object:
    _handle: int

class Storage(Object):
    _element: int
    _argument_element: int
    _layout: Any
    size: int

# A call that has more than plain numbers, arrays and sizes goes to the method _launch().
class Launcher(Object):
    def __call__(
        self, *arguments: Any, size: Any = None, local: Any = None, queue: Any = None, **more: Any
    ) -> None: ...

_Made = TypeVar("_Made", bound=Object)

# These two take over a reference to the handle.
def adopt(cls: type[_Made], handle: int, /) -> _Made: ...
def adopt_storage(
    cls: type[_Made], handle: int, device: Object, element: int, argument_element: int, size: int, layout: Any, /
) -> _Made: ...

# For a result like the operand that is a Storage. NotImplemented unless the other is like it too, or a plain number.
def combine(operation: int, x: object, y: object, /) -> Any: ...

# Gives what keeps the tensor alive, its address, its type's code, bits and lanes, its shape and its strides.
def take_tensor(
    capsule: object, /
) -> tuple[object, int, tuple[int, int, int], tuple[int, ...], tuple[int, ...] | None]: ...
def give_tensor(
    storage: Storage, address: int, device: tuple[int, int], kind: tuple[int, int, int], shape: tuple[int, ...], /
) -> object: ...

# A new buffer's handle. The owner is dropped once the buffer and its work have ended: soon, or in drop_owners().
def wrap(device: Object, address: int, size: int, owner: object, /) -> int: ...
def drop_owners() -> None: ...

# Registers the collector and the check for signals. The listener is given the address of a gpushim_trace_event.
def open_callbacks(collector: Callable[[], None], listener: Callable[[int], None], /) -> None: ...
def listen(is_on: bool, /) -> None: ...

# For atexit: waits for the callbacks that other threads are in, and lets those threads into no more.
def close_callbacks() -> None: ...

# Whether the interpreter is exiting on another thread, so that this one gets no callback and no garbage collection.
def is_shut_out() -> bool: ...

# Raises what a signal handler raised during this thread's latest call, if anything.
def raise_interruption() -> None: ...
