"""Runs many overloads on arrays of arguments, in one kernel."""

import numpy as np

PRELUDE = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"


def outputs(overload):
    return [overload.result, *(type for type in overload.parameters if type.space)]


def statement(overload, inputs, results):
    """Calls the overload on row i of arrays at these offsets. A second result goes where its pointer's space says."""
    inputs, words, before, after = iter(inputs), [], "", ""
    for type in overload.parameters:
        if not type.space:
            words.append(f"((global const {type.value}*)(in + {next(inputs)}))[i]")
            continue
        target = f"((global {type.value}*)(out + {results[1]}))[i]"
        place = {"global": target, "local": f"*(local {type.value}*)&shared[get_local_id(0)]", "private": "second"}
        words.append(f"&{place[type.space]}")
        before, after = f"{type.value} second; ", f" {target} = {place[type.space]};"
    call = f"{overload.name}({', '.join(words)})"
    return f"{{ {before}((global {overload.result.value}*)(out + {results[0]}))[i] = {call};{after} }}"


def evaluate(device, calls, *options, as_one_loop=False):
    """For each overload and its arguments, the arrays of its results.

    Each call is a case of a switch, which compiles quickly. Calls with equally many rows may be made one after the
    other instead, so that a CPU's loop over the work-items is vectorised as it would be in a real kernel.
    """
    offsets, input_size, output_size, lines, places = {}, 0, 0, [], []
    for number, (overload, arguments) in enumerate(calls):
        rows, inputs, results = len(arguments[0]), [], []
        for argument in arguments:
            data = np.pad(argument, [(0, 0), (0, argument.shape[1] == 3)] * np.ones(2, int)).tobytes()
            if data not in offsets:
                offsets[data], input_size = input_size, input_size + len(data)
            inputs.append(offsets[data])
        for type in outputs(overload):
            results.append(output_size)
            output_size += rows * type.slots * type.dtype.itemsize
        places.append([(type, offset, rows) for type, offset in zip(outputs(overload), results, strict=True)])
        line = statement(overload, inputs, results)
        lines.append(line if as_one_loop else f"case {number}: if (i < {rows}) {line} break;")

    body = "\n".join(lines if as_one_loop else ["switch (get_global_id(1)) {", *lines, "}"])
    shared = "local double16 shared[64];" * ("&shared[" in body)
    head = "kernel void test(global const uchar* restrict in, global uchar* restrict out)"
    source = f"{PRELUDE}{head} {{\n{shared} size_t i = get_global_id(0);\n{body}\n}}\n"
    size = f"{max(len(arguments[0]) for _, arguments in calls)},{1 if as_one_loop else len(calls)}"
    buffers = [np.frombuffer(b"".join(offsets), np.uint8), np.zeros(output_size, np.uint8)]
    _, out = device.run(source, buffers, "--global", size, *(["--local", 64] if shared else []), *options)

    def read(type, offset, rows):
        return np.frombuffer(out, type.dtype, rows * type.slots, offset).reshape(rows, -1)[:, : type.width]

    return [[read(*place) for place in results] for results in places]
