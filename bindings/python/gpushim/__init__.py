"""Runs GPU kernels and array operations on whatever device is present. Importing it opens no driver."""

from . import _guest, _native, linalg
from ._arrays import Array, from_dlpack
from ._devices import Attempt, Device, Driver, device, devices, driver, drivers
from ._exchange import bfloat16
from ._functions import (
    arccos,
    arccosh,
    arcsin,
    arcsinh,
    arctan,
    arctanh,
    cos,
    cosh,
    exp,
    log,
    maximum,
    minimum,
    sin,
    sinh,
    sqrt,
    tan,
    tanh,
)
from ._graphs import Graph
from ._launches import Local
from ._native import Error
from ._programs import Code, Kernel, Parameter, Program, Signature, load, load_file
from ._queues import Event, Queue
from ._settings import TraceEvent, configure, record_trace, settings, trace_range

__all__ = [
    "Array",
    "Attempt",
    "Code",
    "Device",
    "Driver",
    "Error",
    "Event",
    "Graph",
    "Kernel",
    "Local",
    "Parameter",
    "Program",
    "Queue",
    "Signature",
    "TraceEvent",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctanh",
    "bfloat16",
    "configure",
    "cos",
    "cosh",
    "device",
    "devices",
    "driver",
    "drivers",
    "exp",
    "from_dlpack",
    "linalg",
    "load",
    "load_file",
    "log",
    "maximum",
    "minimum",
    "record_trace",
    "settings",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "trace_range",
]
__version__ = _native.decoded(_native.ask("version"))

_guest.settle_in()
