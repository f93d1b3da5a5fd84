"""Kernels that the generator would not write, and what the compiler does with sub-groups."""

import platform
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import rigs
from sub_group_functions import every_function

pytestmark = pytest.mark.slow

BY_HAND = Path(__file__).parent / "kernels" / "by_hand.cl"
DEVICES = ["host", rigs.exhaustive("host-newest"), "cuda", "cuda-newest"]
OPENCL_2 = {"opencl_flags": ["-cl-std=CL2.0"]}


def masks(keys):
    """For each work-item of a sub-group, the mask of those that have the same key."""
    return ((keys[:, None] == keys) << np.arange(len(keys))).sum(axis=1)


def whole(x):
    return 2 ** len(x) - 1


def each_sub_group(function):
    return lambda x: np.concatenate(
        [np.broadcast_to(function(one), len(one)) for one in np.split(x, range(32, len(x), 32))]
    )


def falling_through(x):
    case = x % 4
    return (case == 2) * masks(case) + (case % 2 == 0) * masks(case % 2) + (case == 1) * masks(case) + whole(x)


def odd_maximum(x):
    return np.where(x & 1, x[x & 1 == 1].max(initial=0), x)


# What each kernel makes of one work-group's part of x.
EXPECTED = {
    "same_call_in_both_branches": each_sub_group(lambda x: masks(x & 1)),
    "same_condition_twice": each_sub_group(whole),
    "after_a_long_divergent_loop": lambda x: (x + x % 64 * 20)[np.arange(len(x)) ^ 1],
    "one_value_at_a_time": each_sub_group(lambda x: masks(x % 5) ^ whole(x)),
    "cases_that_fall_through": each_sub_group(falling_through),
    "loop_of_gotos": each_sub_group(lambda x: sum(whole(x) + 3 * (x >> i & 1) * masks(x >> i & 1) for i in range(4))),
    "half_return_at_once": each_sub_group(lambda x: np.where(x & 1, x, x[x & 1 == 0].sum())),
    "half_skip_to_a_barrier": lambda x: each_sub_group(odd_maximum)(x)[::-1],
    "first_sub_group_finishes_the_sum": lambda x: np.full(len(x), x.sum()),
    "rotation_through_local_memory": lambda x: np.concatenate(
        [np.roll(x[first : first + 32], -1 - first // 32) for first in range(0, len(x), 32)]
    ),
}


@pytest.mark.parametrize("device", DEVICES)
def test_awkward_control_flow_in_opencl_c_1_2(run, device):
    groups = 300 if "cuda" in device else 3
    rng = np.random.default_rng(0)
    launches = [
        (name, [rng.integers(1 << 20, size=groups * local, dtype="u4")], groups * local, local)
        for name in EXPECTED
        for local in (256, 76, 6)
    ]
    for (name, [x], _, local), [found] in zip(launches, run(BY_HAND.read_text(), launches), strict=True):
        expected = np.concatenate([EXPECTED[name](part) for part in x.astype("i8").reshape(-1, local)])
        assert (found == expected.astype("u4")).all(), (name, local)


def tree_sum(x):
    x = np.pad(x, (0, 32 - len(x)))
    while len(x) > 1:
        x = x[::2] + x[1::2]
    return x[0]


@pytest.mark.parametrize("device", DEVICES)
def test_floats_are_added_in_the_documented_order(run):
    source = """kernel void sums(global float* x, global float* y) {
        const float value = x[get_global_id(0)];
        x[get_global_id(0)] = sub_group_reduce_add(value);
        y[get_global_id(0)] = work_group_reduce_add(value); }"""
    x = np.random.default_rng(0).normal(size=(8, 150)).astype("f4")
    [(sub_groups, groups)] = run(source, [("sums", [x, x], x.size, 150)], **OPENCL_2)
    expected = np.array([each_sub_group(tree_sum)(row) for row in x])
    assert (sub_groups == expected).all()
    assert (groups == np.cumsum(expected[:, ::32], axis=1)[:, -1:]).all()


@pytest.mark.parametrize("device", [*DEVICES, rigs.exhaustive("intel")])
def test_work_group_functions_may_follow_each_other_beside_local_memory(run):
    source = """kernel void chain(global int* x) {
        local int kept[1024];
        int value = kept[get_local_id(0)] = x[get_global_id(0)];
        value = work_group_scan_exclusive_add(work_group_scan_inclusive_max(value));
        value += work_group_broadcast(work_group_broadcast(value, 700) - value, 33);
        sub_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);
        x[get_global_id(0)] = value + kept[1023 - get_local_id(0)]; }"""
    x = np.random.default_rng(0).integers(1000, size=(200, 1024), dtype="i4")
    [[found]] = run(source, [("chain", [x], x.size, 1024)], **OPENCL_2)
    highest = np.maximum.accumulate(x, axis=1)
    sums = highest.cumsum(axis=1) - highest
    assert (found == sums + sums[:, [700]] - sums[:, [33]] + x[:, ::-1]).all()


@pytest.mark.parametrize("device", [*DEVICES, rigs.exhaustive("intel")])
def test_intels_block_reads_and_writes_stride_by_the_sub_group(run):
    source = """__attribute__((intel_reqd_sub_group_size(8))) kernel void reverse(global uint* x) {
        global uint* block = x + get_sub_group_id() * 120;
        intel_sub_group_block_write(block, intel_sub_group_block_read(block) + get_sub_group_local_id());
        intel_sub_group_block_write2(block + 8, intel_sub_group_block_read2(block + 8).yx);
        intel_sub_group_block_write4(block + 24, intel_sub_group_block_read4(block + 24).wzyx);
        intel_sub_group_block_write8(block + 56, intel_sub_group_block_read8(block + 56).s76543210); }"""
    x = np.arange(600, dtype="u4").reshape(5, 15, 8)
    [[found]] = run(source, [("reverse", [x], 40, 40)])
    expected = x[:, [0, 2, 1, *range(6, 2, -1), *range(14, 6, -1)]]
    expected[:, 0] += np.arange(8, dtype="u4")
    assert (found == expected).all()


def test_an_impossible_sub_group_size_refuses_only_the_kernel_that_depends_on_it(environment_of):
    script = """
        program = gpushim.load('''
            #define SIZE(n) __attribute__((intel_reqd_sub_group_size(n))) kernel void
            uint size(void) { return get_max_sub_group_size(); }
            SIZE(64) wide(global uint* x) { *x = size(); }
            SIZE(64) indifferent(global uint* x) { *x = 1; }
            SIZE(4) narrow(global uint* x) { *x = size(); }
            kernel void plain(global uint* x) { *x = size(); }''')
        x = program.device.zeros(1, "u4")
        for name in ("indifferent", "narrow", "plain", "wide"):
            try:
                program[name](x, size=1)
                print(x[0])
            except gpushim.Error as error:
                print(error.status, error)
    """
    *sizes, refusal = rigs.run_python(script, environment_of("host")).stdout.splitlines()
    assert sizes == ["1", "4", "32"]
    assert re.match(r"unsupported .*wide.*intel_reqd_sub_group_size\(64\)", refusal)


def pack(source, targets, env, folder):
    (folder / "all.cl").write_text(source)
    code = f"gpushim.Code.read('all.cl').pack({OPENCL_2}, targets={targets!r})"
    rigs.run_python(f"with open('all.gsb', 'wb') as file: file.write(bytes({code}))", env, cwd=folder)
    return (folder / "all.gsb").read_bytes()


@pytest.mark.parametrize("clang", ["host", rigs.exhaustive("host-newest")])
def test_every_declared_overload_is_defined_for_both_targets(environment_of, tmp_path, clang):
    """Symbols are checked before the optimiser finds that the calls are never reached."""
    assert len(every_function()) > 750
    calls = [f"{one.name}({', '.join(f'({type})1' for type in one.parameters)});" for one in every_function()]
    source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    source += f"kernel void all(global int* x) {{ int reached = 0; if (reached) {{ {' '.join(calls)} }} *x = 7; }}"
    bundle = pack(source, "ptx,x86-64-avx2", environment_of(clang), tmp_path)
    assert b".entry gpushim_all" in bundle  # a refused kernel has no code
    assert b"gpushim_all.0" in bundle


def test_a_bundle_has_valid_ptx_and_runs_without_clang(environment_of, tmp_path):
    env = environment_of("host")
    bundle = pack(
        BY_HAND.read_text(), "ptx,aarch64" if platform.machine() == "aarch64" else "ptx,x86-64", env, tmp_path
    )
    script = """
        program = gpushim.load_file("all.gsb")
        x = program.device.array(np.arange(40, dtype="u4"))
        program.first_sub_group_finishes_the_sum(x, size=40, local=40)
        print(*set(x.numpy()))
    """
    assert rigs.run_python(script, env | {"GPUSHIM_CLANG": "off"}, cwd=tmp_path).stdout == "780\n"

    ptxas = shutil.which("ptxas") or rigs.missing("ptxas", "there is no ptxas to check the PTX with")
    found = re.search(rb"BITS(.{8})(?=//)", bundle, re.DOTALL)
    (tmp_path / "all.ptx").write_bytes(bundle[found.end() :][: int.from_bytes(found[1], "little")])
    rigs.succeed(ptxas, "-arch=sm_90", "all.ptx", cwd=tmp_path)
