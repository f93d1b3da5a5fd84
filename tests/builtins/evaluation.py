"""Runs many overloads on arrays of arguments, in one kernel."""

import numpy as np
from overloads import Overload

PRELUDE = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
HALF_PRELUDE = PRELUDE + "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"


def outputs(overload):
    return [overload.result, *(type for type in overload.parameters if type.space)]


def statement(overload: Overload, input_offsets: list[int], output_offsets: list[int]) -> str:
    """OpenCL C that calls the overload on row i of the arrays at these offsets.

    A pointer parameter receives a second result. That goes to a variable in the pointer's address space, and is then
    copied out.
    """
    offsets = iter(input_offsets)
    arguments = []
    before = after = ""
    for type in overload.parameters:
        if not type.space:
            arguments.append(f"((global const {type.value}*)(in + {next(offsets)}))[i]")
            continue
        output = f"((global {type.value}*)(out + {output_offsets[1]}))[i]"
        variables = {"global": output, "local": f"*(local {type.value}*)&shared[get_local_id(0)]", "private": "second"}
        arguments.append(f"&{variables[type.space]}")
        before = f"{type.value} second; "
        after = f" {output} = {variables[type.space]};"
    call = f"{overload.name}({', '.join(arguments)})"
    return f"{{ {before}((global {overload.result.value}*)(out + {output_offsets[0]}))[i] = {call};{after} }}"


class InputBuffer:
    """The arguments of all the calls, one array after another. Equal arrays are stored once."""

    def __init__(self) -> None:
        self.offsets: dict[bytes, int] = {}
        self.size = 0

    def add(self, argument: np.ndarray) -> int:
        """Returns the array's offset. A vector of three is padded to four lanes."""
        padding = 1 if argument.shape[1] == 3 else 0
        data = np.pad(argument, [(0, 0), (0, padding)]).tobytes()
        if data not in self.offsets:
            self.offsets[data] = self.size
            self.size += len(data)
        return self.offsets[data]

    def contents(self) -> np.ndarray:
        return np.frombuffer(b"".join(self.offsets), np.uint8)


def evaluate(device, calls, *options, vectorizable=False, prelude=PRELUDE):
    """Takes pairs of an overload and its arguments, and returns the arrays of results for each.

    By default each call is a case of a switch, which compiles quickly. With `vectorizable`, the calls run one after
    another, so that the host's work-item loop is vectorised as in a real kernel. They then need equally many rows.
    """
    inputs = InputBuffer()
    output_size = 0
    lines = []
    output_arrays = []  # for each call, the type, offset and rows of each result
    for number, (overload, arguments) in enumerate(calls):
        rows = len(arguments[0])
        arrays = []
        for type in outputs(overload):
            arrays.append((type, output_size, rows))
            output_size += rows * type.slots * type.dtype.itemsize
        output_arrays.append(arrays)
        input_offsets = [inputs.add(argument) for argument in arguments]
        line = statement(overload, input_offsets, [offset for _, offset, _ in arrays])
        lines.append(line if vectorizable else f"case {number}: if (i < {rows}) {line} break;")

    body = "\n".join(lines if vectorizable else ["switch (get_global_id(1)) {", *lines, "}"])
    shared = "local double16 shared[64];" if "&shared[" in body else ""
    head = "kernel void test(global const uchar* restrict in, global uchar* restrict out)"
    source = f"{prelude}{head} {{\n{shared} size_t i = get_global_id(0);\n{body}\n}}\n"
    size = f"{max(len(arguments[0]) for _, arguments in calls)},{1 if vectorizable else len(calls)}"
    buffers = [inputs.contents(), np.zeros(output_size, np.uint8)]
    _, out = device.run(source, buffers, "--global", size, *(["--local", 64] if shared else []), *options)

    def read(type, offset, rows):
        return np.frombuffer(out, type.dtype, rows * type.slots, offset).reshape(rows, -1)[:, : type.width]

    return [[read(*array) for array in arrays] for arrays in output_arrays]
