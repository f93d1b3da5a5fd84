"""Reads the functions that a C header declares."""

import re
import subprocess
from dataclasses import dataclass


@dataclass(frozen=True)
class Function:
    result: str
    name: str
    parameters: tuple[str, ...]

    @property
    def arguments(self) -> list[str]:
        """The names of the parameters."""
        return [name_in(parameter) for parameter in self.parameters]

    @property
    def types(self) -> list[str]:
        """The types of the parameters. A function pointer or an array is given as void*."""
        return [type_in(parameter) for parameter in self.parameters]

    @property
    def signature(self) -> str:
        """The start of its definition, up to the body."""
        return f'extern "C" {self.result} {self.name}({", ".join(self.parameters)})'


@dataclass(frozen=True)
class Header:
    code: str  # as the compiler sees it, on one line and without attributes
    numbers: dict[str, int]  # the macros that are plain numbers, in the order of their definitions

    def enumerations(self) -> dict[str, list[str]]:
        """The enumerators of each `typedef enum`."""
        found = re.findall(r"typedef enum \w* ?\{([^}]*)\} ?(\w+) ?;", self.code)
        return {name: re.findall(r"(?:^|,) ?([A-Z]\w*)", body) for body, name in found}


def name_in(parameter: str) -> str:
    in_function_pointer = re.search(r"\(\s*\*\s*(\w+)\s*\)", parameter)  # void (*name)(int)
    at_end = re.search(r"[\s*](\w+)\s*(\[\w*\])?$", parameter)  # int *name, or int name[3]
    found = in_function_pointer or at_end
    if found is None:
        raise SystemExit(f"the parameter '{parameter}' has no name")
    return found[1]


def type_in(parameter: str) -> str:
    if "(" in parameter or "[" in parameter:
        return "void*"
    return re.sub(r" ?\* ?", "*", parameter.removesuffix(name_in(parameter)).strip())


def preprocess(compiler: list[str], header: str, depfile: str, target: str) -> Header:
    command = [*compiler, "-E", "-P", "-dD", "-w", "-x", "c++", "-MD", "-MF", depfile, "-MQ", target, header]
    text = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8", errors="replace").stdout
    macros = re.findall(r"(?m)^#define (\w+) \(?(0x[0-9A-Fa-f]+|-?[1-9]\d*|0)\)?\s*$", text)
    text = " ".join(re.sub(r"(?m)^\s*#.*", "", text).split())
    code = re.sub(r"__attribute__ ?\(\((?:[^()]|\([^()]*\))*\)\)", "", text)
    return Header(code, {name: int(value, 0) for name, value in macros})


def functions(text: str, prefix: str) -> list[Function]:
    """Each function whose name is the prefix followed by a capital letter, once, sorted by name."""
    # These two allow one level of nested parentheses, for parameters that are function pointers.
    parameter_list = r"(?:[^()]|\([^()]*\))*"
    one_parameter = r"(?:[^(),]|\([^()]*\))+"
    declaration = rf"\b(\w+[ *]+)({prefix}[A-Z]\w*) ?\(({parameter_list})\) *;"
    found: dict[str, Function] = {}
    for result, name, listed in re.findall(declaration, text):
        if result.strip() == "return":  # it is a call in an inline function
            continue
        if name.endswith("_t"):  # it is a typedef of a function's type, as in Khronos's newer headers
            continue
        parameters = tuple(one.strip() for one in re.findall(one_parameter, listed))
        found.setdefault(name, Function(result.strip(), name, () if parameters == ("void",) else parameters))
    if not found:
        raise SystemExit(f"the header declares no function that starts with '{prefix}'")
    return [found[name] for name in sorted(found)]
