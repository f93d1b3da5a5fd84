"""Reads a test for piglit's cl-program-tester. piglit describes the format in tests/cl/doc_program.cl."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

DTYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "long": "i8", "ulong": "u8",
    "half": "f2", "float": "f4", "double": "f8",
}  # fmt: skip
OPTION = re.compile(r"\b(image_\w+|normalized_coords|addressing_mode|filter_mode)\s+(\S+)")


@dataclass
class Argument:
    """An arg_in or an arg_out."""

    kind: str  # value, buffer, image or sampler
    options: dict[str, str]  # of an image or a sampler
    # It has a row for each element, in which a vector of three is padded to four. A sampler has none.
    values: np.ndarray = field(default_factory=lambda: np.empty(0))
    width: int = 1
    is_null: bool = False  # a buffer that has only a size, for a `local` pointer
    tolerance: float = 0
    is_in_ulps: bool = False


@dataclass
class Launch:
    """A [test] section. Its settings include those of [config]."""

    settings: dict[str, str]
    inputs: dict[int, Argument] = field(default_factory=dict)
    outputs: dict[int, Argument] = field(default_factory=dict)

    def sizes(self, key):
        """One of global_size, local_size and global_offset, or None."""
        if key not in self.settings:
            return None
        return tuple(int(size) for size in self.settings[key].split()[: int(self.settings.get("dimensions", 1))])


@dataclass
class Program:
    source_file: Path
    config: dict[str, str]
    launches: list[Launch]


def parse_numbers(words, dtype):
    if dtype.kind == "f":
        reals = [float.fromhex(word) if "x" in word.lower() else float(word) for word in words]
        with np.errstate(over="ignore"):
            return np.array(reals).astype(dtype)
    # As in C, a leading zero means octal, and a number that does not fit wraps.
    integers = [int(word, 8 if re.fullmatch(r"[-+]?0\d+", word) else 0) for word in words]
    return np.array([integer % 2**64 for integer in integers], "u8").astype(dtype)


def parse_argument(text):
    """`text` follows the argument's position, as in `buffer float2[3] repeat 1 2 tolerance 4 ulp`."""
    options = dict(OPTION.findall(text))
    text, _, tolerance = OPTION.sub("", text).partition("tolerance")
    words = text.split()
    kind = words.pop(0) if words[0] in ("buffer", "image", "sampler") else "value"
    if kind == "sampler":
        return Argument(kind, options)

    name, lanes, length = re.fullmatch(r"([a-z]+)(\d*)(?:\[(\d+)\])?", words.pop(0)).groups()
    width, dtype = int(lanes or 1), np.dtype(DTYPES[name])
    count = int(options["image_width"]) * int(options["image_height"]) if kind == "image" else int(length or 1)
    values = np.zeros((count, 4 if width == 3 else width), dtype)
    if words[0] == "repeat":
        values[:, :width] = np.resize(parse_numbers(words[1:], dtype), (count, width))
    elif words != ["NULL"]:
        values[:, :width] = parse_numbers(words, dtype).reshape(count, width)
    amount, *unit = tolerance.split() or ["0"]
    return Argument(kind, options, values, width, words == ["NULL"], float(amount), unit == ["ulp"])


def lines_of(file):
    """The lines of the description, with no comments, and with continued lines joined."""
    text = file.read_text(errors="replace")
    if file.suffix == ".cl":
        text = text.partition("/*!")[2].partition("!*/")[0]
    text = re.sub(r"\\[ \t]*\n", " ", re.sub(r"#.*", "", text))
    return [line.strip() for line in text.splitlines() if line.strip()]


def read_program(file):
    config, launches = {}, []
    for line in lines_of(file):
        key, _, value = (part.strip() for part in line.partition(":"))
        if line == "[test]":
            launches.append(Launch(dict(config)))
        elif key in ("arg_in", "arg_out"):
            position, text = value.split(maxsplit=1)
            arguments = launches[-1].inputs if key == "arg_in" else launches[-1].outputs
            arguments[int(position)] = parse_argument(text)
        elif line != "[config]":
            settings = launches[-1].settings if launches else config
            settings[key] = value
    return Program(file.parent / config.get("program_source_file", file.name), config, launches)
