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
        return [name_in(parameter) for parameter in self.parameters]

    @property
    def head(self) -> str:
        return f'extern "C" {self.result} {self.name}({", ".join(self.parameters)})'


def name_in(parameter: str) -> str:
    found = re.search(r"\(\s*\*\s*(\w+)\s*\)", parameter) or re.search(r"[\s*](\w+)\s*(\[\w*\])?$", parameter)
    if found is None:
        raise SystemExit(f"the parameter '{parameter}' has no name")
    return found[1]


def preprocess(compiler: list[str], header: str, depfile: str, target: str) -> str:
    """The header as the compiler sees it, on one line and without attributes."""
    command = [*compiler, "-E", "-P", "-w", "-x", "c++", "-MD", "-MF", depfile, "-MQ", target, header]
    text = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8", errors="replace").stdout
    text = " ".join(re.sub(r"(?m)^\s*#.*", "", text).split())
    return re.sub(r"__attribute__ ?\(\((?:[^()]|\([^()]*\))*\)\)", "", text)


def functions(text: str, prefix: str) -> list[Function]:
    """Each function whose name is the prefix and then a capital, once."""
    inside = r"(?:[^()]|\([^()]*\))"
    found: dict[str, Function] = {}
    for result, name, listed in re.findall(rf"\b(\w+[ *]+)({prefix}[A-Z]\w*) ?\(({inside}*)\) *;", text):
        parameters = tuple(one.strip() for one in re.findall(r"(?:[^(),]|\([^()]*\))+", listed))
        if result.strip() != "return":
            found.setdefault(name, Function(result.strip(), name, () if parameters == ("void",) else parameters))
    if not found:
        raise SystemExit(f"the header declares no function that starts with '{prefix}'")
    return list(found.values())
