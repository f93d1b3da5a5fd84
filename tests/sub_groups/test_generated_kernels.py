"""Holds generated kernels to a model of the specification. Intel's CPU runtime runs the portable ones too."""

import numpy as np
import pytest
import rigs
from sub_group_functions import every_function
from sub_group_programs import GROUPS, UNWRITTEN, Launch, Program

pytestmark = pytest.mark.slow

# Intel's runtime ends a sub-group at the end of each row, so only for these shapes does it form the same ones.
WHOLE_ROWS = [(64, 1, 1), (45, 1, 1), (5, 1, 1), (32, 3, 1)]
SHAPES = [*WHOLE_ROWS, (12, 7, 1), (3, 5, 6), (1, 1, 1)]
LARGEST = (32, 8, 4)
SHARDS = 48
INTEL_SHARDS = 12


def check(run, program, shapes):
    launches = [Launch(program, shape) for shape in shapes]
    calls = [
        ("test", [one.input, np.full_like(one.expected, UNWRITTEN), one.stride], (GROUPS * x, y, z), (x, y, z))
        for one, (x, y, z) in zip(launches, shapes, strict=True)
    ]
    results = run(program.source(), calls, opencl_flags=["-cl-std=CL2.0"])
    assert any(((one.expected != UNWRITTEN) & one.is_defined).any() for one in launches)
    wrong = [line for one, (_, out) in zip(launches, results, strict=True) for line in program.differences(one, out)]
    assert not wrong, "\n".join(wrong[:20])


def shuffled(functions, seed):
    return [functions[index] for index in np.random.default_rng(seed).permutation(len(functions))]


def scalar_functions(count, seed):
    """Random ones, with each name as likely as any other. Most are for sub-groups, so that control flow can diverge."""
    by_name = {one.name: one for one in shuffled(every_function(), seed) if one.result.width <= 4}
    return shuffled([one for name, one in sorted(by_name.items()) if seed % 2 or "work" not in name], seed)[:count]


@pytest.mark.exhaustive
@pytest.mark.parametrize("shard", range(SHARDS))
@pytest.mark.parametrize("device", ["host", "cuda"])
def test_every_overload_agrees_with_the_model(run, shard):
    check(run, Program(every_function()[shard::SHARDS], shard, depth=0), [(64, 1, 1), (3, 5, 3)])


def divergent_cases():
    for device, seeds in {"host": 24, "cuda": 48, "host-newest": 8, "cuda-newest": 8, "host-baseline": 4}.items():
        for seed in range(seeds):
            yield (device, seed) if (device, seed) == ("host", 6) or device == "cuda" else rigs.exhaustive(device, seed)


@pytest.mark.parametrize(("device", "seed"), list(divergent_cases()))
def test_work_items_meet_as_they_would_in_lockstep(run, device, seed):
    program = Program(scalar_functions(16, seed), seed, size=[32, 32, 32, 8, 16][seed % 5])
    # On a GPU, the kernel's registers may not leave room for the largest work-group.
    check(run, program, [*SHAPES, LARGEST] if seed % 8 == 7 and "host" in device else SHAPES)


def right_on_intel(functions):
    """Leaves out three functions that Intel's runtime gets wrong.

    Its inclusive logical_xor of all ones is true, false, true, true. Its work_group_broadcast of item 37 gives some
    work-items item 53's value. Its work_group_all of 1 and 2 is false.
    """
    return [
        one for one in functions if not one.name.endswith(("logical_xor", "work_group_broadcast", "work_group_all"))
    ]


@pytest.mark.parametrize("seed", [1, *map(rigs.exhaustive, range(2, 12))])
@pytest.mark.parametrize("device", ["intel", rigs.exhaustive("host"), "cuda"])
def test_portable_kernels_give_the_same_on_intels_runtime(run, seed):
    functions = right_on_intel(scalar_functions(16, seed))
    check(run, Program(functions, seed, size=[32, 32, 8, 16][seed % 4], portable=True), WHOLE_ROWS)


@pytest.mark.exhaustive
@pytest.mark.parametrize("shard", range(INTEL_SHARDS))
@pytest.mark.parametrize("device", ["intel"])
def test_the_model_agrees_with_intels_runtime_on_every_overload(run, shard):
    functions = right_on_intel(every_function())[shard::INTEL_SHARDS]
    check(run, Program(functions, shard, depth=0, portable=True), WHOLE_ROWS)
