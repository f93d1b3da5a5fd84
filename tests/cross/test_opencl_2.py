"""OpenCL C 2.0 and 3.0 on each device that runs cross-compiled code: generic pointers, C11's atomics, and macros."""

import json
import textwrap
from pathlib import Path

import numpy as np
import pytest
import rigs
from command_line import newest_clang, on_gpu

SOURCE = Path(__file__).parent / "kernels" / "opencl_2.cl"
GLOBAL, LOCAL, PRIVATE = 21, 12, 24  # as space_of() gives them; CLK_LOCAL_MEM_FENCE is 1 and CLK_GLOBAL_MEM_FENCE is 2
INTEGERS = {"int": "i4", "uint": "u4", "long": "i8", "ulong": "u8"}


@pytest.fixture(
    params=[
        "host CL2.0",
        "cuda CL2.0",
        *map(
            rigs.exhaustive, ["host CL3.0", "cuda CL3.0", "host CL2.0 newest", "host CL3.0 newest", "cuda CL3.0 newest"]
        ),
    ]
)
def evaluate(request, no_driver):
    """Runs a script that has `program` and `array`, and returns the value of its variable `result`."""
    device, version, *newest = request.param.split()
    env = (on_gpu("cuda") if device == "cuda" else no_driver) | (newest_clang() if newest else {})
    start = f"program = gpushim.load_file({str(SOURCE)!r}, opencl_flags=['-cl-std={version}', '-Werror'])"
    start += "\narray = program.device.array\n"
    end = "\nimport json\nprint(json.dumps(result, default=lambda values: values.numpy().tolist()))"
    return lambda script: json.loads(rigs.run_python(start + textwrap.dedent(script) + end, env).stdout)


def test_a_generic_pointer_reaches_each_address_space_and_tells_which_it_is(evaluate):
    results = evaluate("""
        result = [array(np.zeros((4096, 14), "i4")) for _ in range(2)]
        for kernel, out in zip((program.spaces, program.spaces_across_a_barrier), result):
            order, scratch = array(np.arange(7, dtype="i4")), gpushim.Local(256)
            kernel(out, order, scratch, scratch, bytes(12), size=4096, local=64)
    """)
    spaces = [GLOBAL, LOCAL, LOCAL, LOCAL, LOCAL, PRIVATE, PRIVATE]
    expected = [spaces + [100 * (item % 64) + written for written in (1, 2, 3, 5, 6, 0, 0)] for item in range(4096)]
    assert results == [expected, expected]


def test_a_cast_between_address_spaces_may_change_the_type_and_keeps_null_apart_from_variables(evaluate):
    assert evaluate("""
        result = [array(np.zeros(5, "i4")), array(np.uint32([0x10002, 0x30004, 0, 0, 0]))]
        program.null_pointers(result[0], None, size=1)
        program.reinterpret(result[1], 1, size=1)
    """) == [[1, 1, 1, 1, LOCAL], [0x10002, 0x30004, 0x30004, 1, 3]]


def test_built_ins_take_generic_pointers(evaluate):
    rows, exponents = evaluate("""
        result = [array(np.tile(np.float32([12, -1.25, -3.5, 7] + 12 * [99]), (3, 1))), array(np.zeros((3, 3), "i4"))]
        program.built_ins(*result, 3, size=1)
    """)
    assert rows == 3 * [[12, -1.25, -3.5, 7, 0.75, 0.75, -2, -0.5, -3, -1, 0, 1, -1.25, 0, 7, 12]]
    assert exponents == 3 * [[4, 4, 1]]


def operands(dtype, count):
    """They have both signs, and share a few bits so that `and` and `or` have something to show."""
    bits = np.random.default_rng(2).integers(0, 2**64, count, "u8")
    return ((bits | np.uint64(0x0100_0000_0010)) & ~np.uint64(0x0200_0000_0020)).astype(dtype)


def test_each_atomic_operation_is_applied_once_for_every_work_item(evaluate, tmp_path):
    cases = [(space, name, count) for name in INTEGERS for space, count in (("global", 8192), ("local", 256))]
    starts = {name: np.int64([5, 5, 0, -1, 5, 5, 5, 0, 5, 5]).astype(dtype) for name, dtype in INTEGERS.items()}
    np.savez(tmp_path / "starts.npz", **starts)
    np.savez(tmp_path / "values.npz", **{name: operands(dtype, 8192) for name, dtype in INTEGERS.items()})
    results = evaluate(f"""
        starts, values = np.load({str(tmp_path / "starts.npz")!r}), np.load({str(tmp_path / "values.npz")!r})
        result = []
        for space, name, count in {cases}:
            result.append(array(starts[name]))
            program[f"{{space}}_{{name}}"](result[-1], array(values[name]), size=count, local=256)
    """)
    for (space, name, count), result in zip(cases, results, strict=True):
        values = [5, *operands(INTEGERS[name], 8192)[:count].tolist()]
        bits = np.array(values[1:], INTEGERS[name])
        xor = int(np.bitwise_xor.reduce(bits)) ^ 5
        expected = [sum(values), 10 - sum(values), int(np.bitwise_or.reduce(bits)), int(np.bitwise_and.reduce(bits))]
        expected += [xor, min(values), max(values), sum(values), xor]
        # The values that the exchanges returned, and the one that they left, are all the values.
        found = [*result[:7], result[7] + result[8], result[9]]
        modulus = 2 ** (8 * bits.itemsize)
        assert [one % modulus for one in found] == [one % modulus for one in expected], (space, name)
        assert result[8] in values[1:]


def test_atomics_on_reals_locks_and_fences_lose_no_update_between_work_groups(evaluate):
    floats, doubles, counts, total = evaluate("""
        floats, doubles = array(np.float32([1, 0, 7])), array(np.float64([1, 0, 9]))
        program.add_reals(floats, doubles, size=4096, local=32)
        counts, total = array(np.zeros(65, "i4")), array(np.zeros(1, "i4"))
        program.count_under_lock(array(np.zeros(1, "i4")), counts, 200, size=256, local=1)
        program.last_group_sums(array(np.zeros(5000, "i4")), array(np.zeros(1, "i4")), total, size=5000, local=1)
        result = [floats, doubles, counts, total]
    """)
    assert (floats, doubles) == ([2049, 7, 1.5], [1025, 9, 2.5])
    assert (counts[0], counts[64], total) == (256 * 200, 256 * 400, [5000 * 5001 // 2])


def test_linear_ids_trailing_zeros_and_constant_variables(evaluate):
    values = [0, 1, -1, 96, 256, 1 << 16, 1 << 31, 1 << 40, -(1 << 63)]
    ids, zeros, square = evaluate(f"""
        result = [array(np.zeros((10, 6, 4, 3), "i4")), array(np.zeros(({len(values)}, 4), "i4")), array(np.int32([3]))]
        program.linear_ids(result[0], size=(4, 6, 10), local=(2, 3, 5), offset=(7, 8, 9))
        program.trailing_zeros(array(np.int64({values})), result[1], size={len(values)})
        program.read_constant_variable(result[2], size=1)
    """)
    z, y, x = np.indices((10, 6, 4))
    expected = np.stack([(z * 6 + y) * 4 + x, (z % 5 * 3 + y % 3) * 2 + x % 2, np.full_like(x, 152)], axis=-1)
    assert ids == expected.tolist()
    lowest_bits = [(value & -value).bit_length() - 1 if value else 64 for value in values]
    assert zeros == [[min(lowest, bits) for bits in (8, 16, 32, 64)] for lowest in lowest_bits]
    assert square == [9]


ALWAYS = """
    __IMAGE_SUPPORT__ cl_khr_3d_image_writes cl_khr_fp16 cl_khr_fp64 cl_khr_int64_base_atomics cl_khr_subgroups
    cl_khr_subgroup_extended_types cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative cl_khr_subgroup_ballot
    cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_clustered_reduce
    cl_intel_required_subgroup_size __ENDIAN_LITTLE__
"""
FEATURES = """
    generic_address_space int64 fp64 images 3d_image_writes read_write_images subgroups work_group_collective_functions
    atomic_order_acq_rel atomic_order_seq_cst atomic_scope_device atomic_scope_all_devices
"""
NEVER = """
    cl_khr_depth_images cl_khr_gl_msaa_sharing cl_khr_mipmap_image cl_khr_subgroup_rotate cl_intel_subgroups __NVPTX__
    __opencl_c_pipes __opencl_c_device_enqueue __opencl_c_program_scope_global_variables
"""


@pytest.mark.parametrize("newest", [False, rigs.exhaustive(True)])
@pytest.mark.parametrize("version", [120, rigs.exhaustive(200), rigs.exhaustive(300)])
def test_the_macros_say_what_there_is(no_driver, python, version, newest):
    defined = ALWAYS.split() + [f"__opencl_c_{name}" for name in FEATURES.split() if version == 300]
    source = "".join(f"#ifndef {macro}\n#error {macro} is missing\n#endif\n" for macro in defined)
    source += "".join(f"#ifdef {macro}\n#error {macro} is defined\n#endif\n" for macro in NEVER.split())
    source += "kernel void k(global int* out) { out[0] = __OPENCL_VERSION__; out[1] = __OPENCL_C_VERSION__; }"
    script = f"""
        out = np.zeros(2, "i4")
        gpushim.load({source!r}, opencl_flags=["-cl-std=CL{version / 100}"]).k(out, size=1)
        print(out.tolist())
    """
    assert python(script, no_driver | (newest_clang() if newest else {})) == [f"[{version}, {version}]"]
