"""Reads every built-in overload of OpenCL C 1.2 from clang's opencl-c.h, except those for images and samplers."""

import functools
import os
import re
import shutil
from typing import NamedTuple

import rigs
from opencl_types import NUMBERS, Type

EXTENSIONS = "+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics"


class Overload(NamedTuple):
    name: str
    result: Type
    parameters: tuple[Type, ...]

    @property
    def width(self):
        return max(type.width for type in (self.result, *self.parameters))

    def __str__(self):
        return f"{self.name}({', '.join(type.spelling for type in self.parameters)})"


def parse_type(text):
    text = text.replace("unsigned ", "u").replace("__", "")
    qualifiers = [word for word in re.findall(r"\w+", text) if word in ("const", "volatile")]
    space = re.search(r"\b(global|local|constant|private)\b", text)
    element, width = re.search(rf"\b(void|event_t|{'|'.join(NUMBERS)})(\d*)\b", text).groups()
    if "*" not in text:
        return Type(element, int(width or 1), None, element + width)
    space = space[1] if space else "private"
    return Type(element, int(width or 1), space, " ".join([*qualifiers, space, f"{element}{width}*"]))


@functools.cache
def declared_with(extensions):
    names = ["clang", *(f"clang-{major}" for major in range(14, 22))]
    clang = os.environ.get("GPUSHIM_CLANG") or next(filter(None, map(shutil.which, names)), None)
    if not clang:
        rigs.missing("clang", "there is no clang to read opencl-c.h with")
    options = ["-x", "cl", "-cl-std=CL1.2", "-target", "nvptx64--nvidiacl", "-Xclang", f"-cl-ext={extensions}"]
    text = rigs.succeed(clang, *options, "-cl-no-stdinc", "-include", "opencl-c.h", "-E", "-P", "-", input="")
    found = []
    for declaration in text.split(";"):
        if "overloadable" in declaration and not re.search("image|sampler", declaration):
            plain = re.sub(r"__attribute__\(\(\w+\)\)", "", declaration)
            result, name, parameters = re.fullmatch(r"\s*(.+?)\s+(\w+)\((.*)\)\s*", plain, re.DOTALL).groups()
            types = [parse_type(parameter) for parameter in parameters.split(",") if parameter != "void"]
            found.append(Overload(name, parse_type(result), tuple(types)))
    return found


def every_overload():
    """Those that need no cl_khr_fp16."""
    return declared_with(f"{EXTENSIONS},-cl_khr_fp16")


@functools.cache
def half_overloads():
    """Those that cl_khr_fp16 adds."""
    others = set(every_overload())
    return [overload for overload in declared_with(f"{EXTENSIONS},+cl_khr_fp16") if overload not in others]
