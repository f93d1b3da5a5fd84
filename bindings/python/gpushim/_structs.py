"""The structs and constants of gpushim.h and gpushim_ops.h. A test holds them against the headers."""

from ctypes import (
    POINTER,
    Structure,
    Union,
    c_char_p,
    c_double,
    c_float,
    c_int32,
    c_int64,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
    sizeof,
)
from typing import Any

# In the order of gpushim_type.
TYPE_NAMES = (
    *("unknown", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64"),
    *("bytes", "buffer", "local", "native", "any_integer", "any_real"),
)
TYPES = {name: number for number, name in enumerate(TYPE_NAMES)}
CODE_KINDS = ("detect", "ptx", "cubin", "fatbin", "opencl_c", "cuda_cpp", "bundle")
UNARY = {
    name: 1 + index
    for index, name in enumerate(
        ("negate", "abs", "sqrt", "exp", "log", "sin", "cos", "tan", "asin", "acos", "atan")
        + ("sinh", "cosh", "tanh", "asinh", "acosh", "atanh")
    )
}
ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, MINIMUM, MAXIMUM = range(101, 108)
EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL = range(108, 114)
SUM, MEAN, MIN, MAX, MIN_POSITION, MAX_POSITION, NORM = range(201, 208)
WHOLE, EACH_ROW, EACH_COLUMN = range(3)
VALUE_INTEGER, VALUE_BOOLEAN, VALUE_TEXT, VALUE_LIST = range(1, 5)
RANGE_ROUND_UP, RANGE_GRID = 1, 2
BUFFER_PINNED = LIST_EACH_CARD_ONCE = 1
OUT_OF_MEMORY, TIMEOUT, INTERRUPTED = 8, 9, 17
ELEMENT_TRIPLES, ELEMENT_OTHER = 0x100, 0x200


def _of(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Sized(Structure):
    def __init__(self, **fields: Any) -> None:
        super().__init__(struct_size=sizeof(self), **fields)


class Number(Union):
    _fields_ = [("i32", c_int32), ("i64", c_int64), ("u64", c_uint64), ("f32", c_float), ("f64", c_double)]


class Report(Sized):
    _fields_ = _of(c_uint32, "struct_size is_backend ok attempt_count") + _of(c_char_p, "version reason")


class Attempt(Sized):
    _fields_ = _of(c_uint32, "struct_size ok") + _of(c_char_p, "path outcome advice")


class Value(Sized):
    _fields_ = [*_of(c_uint32, "struct_size kind"), ("count", c_uint64), ("integers", c_int64 * 4), ("text", c_char_p)]


class Native(Sized):
    _fields_ = _of(c_uint32, "struct_size reserved") + _of(c_uint64, "handle offset context")


class TraceEvent(Sized):
    _fields_ = [
        *_of(c_uint32, "struct_size kind"),
        *_of(c_char_p, "source name kernel line"),
        *_of(c_uint64, "track start duration bytes"),
    ]


class Header(Structure):
    _fields_ = [*_of(c_char_p, "name data"), ("size", c_uint64)]


class BuildOptions(Sized):
    _fields_ = [
        *_of(c_uint32, "struct_size math"),
        ("selector", c_char_p),
        *(("defines", POINTER(c_char_p)), ("define_count", c_uint64)),
        *(("include_folders", POINTER(c_char_p)), ("include_folder_count", c_uint64)),
        *(("headers", POINTER(Header)), ("header_count", c_uint64)),
        *(("cuda_flags", POINTER(c_char_p)), ("cuda_flag_count", c_uint64)),
        *(("opencl_flags", POINTER(c_char_p)), ("opencl_flag_count", c_uint64)),
        *(("link", POINTER(c_void_p)), ("link_count", c_uint64)),
        *(("instantiate", POINTER(c_char_p)), ("instantiate_count", c_uint64)),
    ]


class PackOptions(Sized):
    _fields_ = [
        *_of(c_uint32, "struct_size flags"),
        *(("targets", c_char_p), ("variants", POINTER(POINTER(BuildOptions))), ("variant_count", c_uint64)),
    ]


class Signature(Sized):
    _fields_ = [
        *(("struct_size", c_uint32), ("parameter_count", c_int32)),
        *_of(c_char_p, "name symbol"),
        ("required_local", c_uint64 * 3),
    ]


class Parameter(Sized):
    _fields_ = [
        *_of(c_uint32, "struct_size type element read_only"),
        *_of(c_uint64, "size offset"),
        *_of(c_char_p, "name type_name"),
    ]


class Range(Sized):
    _fields_ = [
        ("struct_size", c_uint32),
        *_of(c_uint16, "dimensions flags"),
        *_of(c_uint64 * 3, "global local offset"),
        ("shared_bytes", c_uint64),
    ]


class Argument(Structure):
    _fields_ = [*_of(c_int32, "type element"), ("value", Number), ("size", c_uint64)]


class Array(Sized):
    _fields_ = [
        *_of(c_uint32, "struct_size dimensions type order"),
        ("buffer", c_void_p),
        *_of(c_uint64, "offset rows columns leading"),
        ("value", Number),
    ]


class Determinant(Sized):
    _fields_ = _of(c_uint32, "struct_size is_singular") + _of(c_double, "value sign log_magnitude")
