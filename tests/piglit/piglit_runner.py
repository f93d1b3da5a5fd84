"""piglit_runner.py FILE... runs piglit's program tests on the default device.

For each file it prints a line of JSON, with the number of launches and a message for each one that failed.
"""

import dataclasses
import json
import sys
from pathlib import Path

import gpushim
import numpy as np
from piglit_format import read_program

# What an output holds before the launch, so that a kernel that writes nothing fails.
UNWRITTEN = 0xA5


def as_type(values, type_name):
    """The same bytes as gpushim's type, such as u32. piglit does not match the types of parameters."""
    is_number = type_name[0] in "iuf" and type_name[1:].isdigit()
    return values.ravel().view(f"{type_name[0]}{int(type_name[1:]) // 8}" if is_number else "u1")


def device_value(device, argument, parameter):
    options = {name: value.lower() for name, value in argument.options.items()}
    if argument.kind == "sampler":
        normalized = options["normalized_coords"] == "1"
        return device.sampler(
            normalized=normalized, addressing=options["addressing_mode"], filter=options["filter_mode"]
        )
    if argument.kind == "image":
        pixels = argument.values.reshape(int(options["image_height"]), int(options["image_width"]), -1)
        return device.image(pixels, normalized="norm" in options["image_channel_data_type"])
    if argument.is_null:
        return gpushim.Local(argument.values.nbytes) if parameter.type == "local" else None
    if argument.kind == "buffer":
        return device.array(as_type(argument.values, parameter.element))
    return argument.values.tobytes() if parameter.type == "bytes" else as_type(argument.values, parameter.type)[0]


def wrong_places(got, expected):
    """A mask of the values that are outside the tolerance. A zero's sign does not count, as in piglit."""
    wanted = expected.values[:, : expected.width]
    if wanted.dtype.kind != "f":
        return abs(got.astype(object) - wanted.astype(object)) > expected.tolerance
    with np.errstate(all="ignore"):
        unit = np.spacing(abs(wanted)).astype("f8") if expected.is_in_ulps else 1
        is_near = abs(got.astype("f8") - wanted.astype("f8")) <= expected.tolerance * unit
    return ~(is_near | (got == wanted) | (np.isnan(got) & np.isnan(wanted)))


def run_launch(program, launch):
    """Returns the distinct wrong values, as in "3.0 for nan", or an empty text."""
    kernel = program[launch.settings["kernel_name"]]
    arguments = dict(launch.inputs)
    for position, output in launch.outputs.items():
        unwritten = np.full(output.values.nbytes, UNWRITTEN, "u1").view(output.values.dtype)
        arguments.setdefault(position, dataclasses.replace(output, values=unwritten.reshape(output.values.shape)))
    parameters = kernel.signature.parameters
    values = [device_value(program.device, arguments[at], parameter) for at, parameter in enumerate(parameters)]
    size, local, offset = (launch.sizes(key) for key in ("global_size", "local_size", "global_offset"))
    kernel(*values, size=size or 1, local=local, offset=offset)

    differences = set()
    for position, expected in launch.outputs.items():
        result = values[position].numpy().ravel().view(expected.values.dtype)[: expected.values.size]
        got = result.reshape(expected.values.shape)[:, : expected.width]
        wrong = wrong_places(got, expected)
        pairs = zip(got[wrong].tolist(), expected.values[:, : expected.width][wrong].tolist(), strict=True)
        differences |= {f"{found} for {wanted}" for found, wanted in pairs}
    return ", ".join(sorted(differences)[:8])


def run_file(file):
    test = read_program(file)
    flags = test.config.get("build_options", "").split()
    if test.config.get("clc_version_min") == "20":
        flags.append("-cl-std=CL2.0")
    try:
        program = gpushim.load(gpushim.Code.read(test.source_file, "opencl_c"), opencl_flags=flags)
    except gpushim.Error as error:
        return 0, {"the build": str(error)}
    failures = {}
    for launch in test.launches:
        try:
            failure = run_launch(program, launch)
        except gpushim.Error as error:
            failure = str(error)
        if failure:
            failures[f"{launch.settings['kernel_name']}: {launch.settings.get('name', '')}"] = failure
    return len(test.launches), failures


if __name__ == "__main__":
    for name in sys.argv[1:]:
        launches, failures = run_file(Path(name))
        print(json.dumps({"file": Path(name).name, "launches": launches, "failures": failures}), flush=True)
