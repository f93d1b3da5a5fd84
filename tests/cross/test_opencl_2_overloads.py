"""Every function that clang's opencl-c.h declares for OpenCL C 2.0 or 3.0, and not for 1.2, is defined or refused."""

import collections
import json
import re

import pytest
import rigs
from command_line import newest_clang

pytestmark = pytest.mark.exhaustive

# What docs/guides/cross-compiling.md promises, and the features that it says are refused.
EXTENSIONS = """
    cl_khr_fp16 cl_khr_fp64 cl_khr_3d_image_writes cl_khr_int64_base_atomics cl_khr_int64_extended_atomics
    __opencl_c_fp64 __opencl_c_images __opencl_c_3d_image_writes __opencl_c_read_write_images __opencl_c_subgroups
    __opencl_c_generic_address_space __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst __opencl_c_pipes
    __opencl_c_device_enqueue __opencl_c_program_scope_global_variables cl_khr_subgroups
"""
MACROS = """
    __IMAGE_SUPPORT__ __opencl_c_atomic_scope_device __opencl_c_atomic_scope_all_devices
    __opencl_c_work_group_collective_functions
"""
MISSING = re.compile(r"_depth_t|_queue|queue_t|event_t|_event|ndrange|reserve_id")
PRAGMAS = "".join(f"#pragma OPENCL EXTENSION {name} : enable\n" for name in ("cl_khr_fp16", "cl_khr_subgroups"))


def declarations(clang, version):
    """Each function's name and the types of its parameters, as clang's syntax tree has them."""
    flags = [
        "-x",
        "cl",
        f"-cl-std={version}",
        "-target",
        "nvptx64--nvidiacl",
        "-cl-no-stdinc",
        "-include",
        "opencl-c.h",
    ]
    flags += ["-Xclang", "-cl-ext=-all" + "".join(f",+{name}" for name in EXTENSIONS.split())]
    flags += [f"-D{name}" for name in MACROS.split() if version != "CL1.2" or name == "__IMAGE_SUPPORT__"]
    tree = rigs.succeed(clang, *flags, "-nocudalib", "-fsyntax-only", "-Xclang", "-ast-dump", "/dev/null")
    found = re.findall(r"^.-FunctionDecl .* (\w+) '[^(]*(?<!__attribute__)\((.*?)\)(?: __attribute__.*)?'", tree, re.M)
    return {(name, re.sub(r"(?<=\*)__private|__private (?=[\w ]+(?:,|$))", "", types)) for name, types in found}


def kernel_calling(index, name, overloads):
    """The kernel passes its own images and samplers, and makes up the other arguments."""
    parameters, calls = {}, []
    for types in overloads:
        arguments = []
        for one in [] if types == "void" else types.split(", "):
            if "image" in one or "sampler_t" in one:
                arguments.append(parameters.setdefault(one, f"p{len(parameters)}"))
            else:
                arguments.append(f"*({one} private*)junk")
        calls.append(f"  {name}({', '.join(arguments)});\n")
    declared = ", ".join(f"{one} {parameter}" for one, parameter in parameters.items())
    return f"kernel void k{index}({declared}) {{\n  ulong16 junk[1] = {{0}};\n{''.join(calls)}}}\n"


@pytest.mark.parametrize("version", ["CL2.0", "CL3.0"])
@pytest.mark.parametrize("newest", [False, True])
def test_each_overload_is_defined_or_refused_by_name(no_driver, python, tmp_path, version, newest):
    env = no_driver | (newest_clang() if newest else {})
    clang = env.get("GPUSHIM_CLANG", "clang")
    groups = collections.defaultdict(list)
    for name, types in sorted(declarations(clang, version) - declarations(clang, "CL1.2")):
        is_missing = MISSING.search(f"{name} {types}") is not None and name != "wait_group_events"
        groups[name, types if is_missing else None].append(types)
    assert {"ctz", "vload4", "atomic_fetch_max_explicit", "work_group_broadcast"} < {name for name, _ in groups}

    kernels = [kernel_calling(index, key[0], overloads) for index, (key, overloads) in enumerate(groups.items())]
    (tmp_path / "all.cl").write_text(PRAGMAS + "".join(kernels))
    # An undefined function fails the packing.
    script = f"""
        import json
        code = gpushim.Code.read({str(tmp_path / "all.cl")!r})
        bundle = code.pack({{"opencl_flags": ["-cl-std={version}", "-w"]}}, targets="ptx,x86-64,aarch64")
        program, refused = gpushim.load(bundle), {{}}
        for signature in program.signatures:
            try:
                program[signature.name]
            except gpushim.Error as error:
                refused[signature.name] = str(error) if error.status == "unsupported" else ""
        print(json.dumps([refused, bytes(bundle).count(b"which gpushim does not provide")]))
    """
    refused, refusals_in_bundle = json.loads(python(script, env)[0])
    assert refusals_in_bundle == 3 * len(refused)
    for index, (name, missing_types) in enumerate(groups):
        reason = refused.get(f"k{index}")
        if missing_types is None:
            assert reason is None, name
        else:
            assert re.search(rf"\b{name}\b|_depth_t", reason or ""), (name, missing_types)
