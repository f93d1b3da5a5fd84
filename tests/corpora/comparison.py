"""Runs a kernel through the command on two devices with the same inputs, and compares all that it may write."""

import re

import numpy as np
import rigs

LENGTH = 1 << 15  # the number of elements in a buffer that the corpus gives no value for
CONSTANT_LENGTH = 1 << 12  # the same for constant memory, of which a GPU has 64 KiB
LOCAL_BYTES = 1 << 14

# A float may be off by this fraction of its own size plus the median size of what the kernel wrote to that buffer.
TOLERANCES = {np.dtype("f2"): 2e-3, np.dtype("f4"): 1e-5, np.dtype("f8"): 1e-12}


def dtype_of(name):
    """A struct is taken to hold floats."""
    return np.dtype("f4" if name == "unknown" else f"{name[0]}{int(name[1:]) // 8}")


def random_buffer(parameter):
    random = np.random.default_rng(parameter["position"])
    dtype = dtype_of(parameter["element"])
    length = CONSTANT_LENGTH if parameter["type_name"].startswith("constant") else LENGTH
    return (random.uniform(0.1, 1, length) if dtype.kind == "f" else random.integers(1, 9, length)).astype(dtype)


def arguments_for(signature, tables, folder):
    """The kernel's command-line arguments, and the initial contents of each buffer that the kernel may write."""
    args, writable = [], {}
    for parameter in signature["parameters"]:
        name, kind = parameter["name"], parameter["type"]
        value = next((value for table in tables for names, value in table.items() if re.fullmatch(names, name)), None)
        if kind == "local":
            args.append(f"local:{LOCAL_BYTES}")
        elif kind == "buffer":
            value = random_buffer(parameter) if value is None else value
            args.append(folder / f"{name}.npy")
            np.save(args[-1], value)
            if not parameter["read_only"]:
                writable[parameter["position"]] = value
        elif value is None:
            raise LookupError(f"{signature['name']} has no value for {name}")
        elif kind == "bytes":
            dtype = dtype_of(parameter["element"])
            args.append("bytes:" + np.resize(np.array(value, dtype), parameter["size"] // dtype.itemsize).data.hex())
        else:
            args.append(np.ravel(value)[0])
    return args, writable


def results(args, writable, device, folder):
    selector, env = device
    files = {position: folder / f"{position}.result.npy" for position in writable}
    saves = [f"--save={position}={file}" for position, file in files.items()]
    done = rigs.run(rigs.COMMAND, "run", *args, "--device", selector, *saves, env=env)
    assert done.returncode == 0, f"on {selector}, status {done.returncode}: {done.stderr}"
    return {position: np.load(file) for position, file in files.items()}


def compare(launch, before, expected, found):
    written = {position: expected[position][expected[position] != before[position]] for position in before}
    everything = np.concatenate([values.astype(float) for values in written.values()])
    assert everything.size > 0, "the inputs are poor: PoCL wrote nothing"
    assert np.isfinite(everything).all(), "the inputs are poor: PoCL's results are not all finite"
    assert everything.any() != launch.clears, "the inputs are poor: PoCL wrote only zeros"

    for position, values in written.items():
        wrong = found[position] != expected[position]
        if values.dtype in TOLERANCES and values.size > 0:
            allowed = (
                launch.tolerance_factor * TOLERANCES[values.dtype] * (abs(expected[position]) + np.median(abs(values)))
            )
            wrong = ~(abs(found[position] - expected[position]) <= allowed)
        first = wrong.argmax()
        assert not wrong.any(), (
            f"{wrong.sum()} values of buffer {position} differ, where PoCL wrote {values.size}: "
            f"number {first} is {found[position][first]}, not {expected[position][first]}"
        )


def check(program_args, signature, launch, values, reference, subject, folder):
    """Runs a kernel on the devices `reference` and `subject`, each a selector and an environment, and compares."""
    arguments, before = arguments_for(signature, (launch.values, values), folder)
    sizes = {"global": launch.global_size, "local": launch.local_size}
    size_args = [f"--{name}={','.join(map(str, size))}" for name, size in sizes.items() if size]
    args = [*program_args, signature["name"], *size_args, *arguments]
    compare(launch, before, results(args, before, reference, folder), results(args, before, subject, folder))
