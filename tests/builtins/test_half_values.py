"""Holds the operators and built-in functions of cl_khr_fp16 to references in higher precision."""

import devices
import numpy as np
import pytest
import rigs
from emulated_arm import EmulatedArm
from evaluation import HALF_PRELUDE, evaluate
from half_operands import half_operands
from half_references import EXACT, OPERATOR_MACROS, half_expectations, operator_overloads
from overloads import half_overloads
from references import has_reference
from ulp_errors import describe_miss, errors

pytestmark = pytest.mark.slow

SHARDS = 5
EVERY_TARGET = [*devices.CROSS_COMPILED, rigs.exhaustive("aarch64")]


def with_references():
    return operator_overloads() + [overload for overload in half_overloads() if has_reference(overload)]


def assert_within_bounds(name, overloads, stride, vectorizable=False, macros=OPERATOR_MACROS):
    """Returns the largest error."""
    assert overloads
    device = EmulatedArm() if name == "aarch64" else devices.device(name)
    misses, largest = [], 0
    for start in range(0, len(overloads), 100):
        calls = [(overload, half_operands(overload, stride)) for overload in overloads[start : start + 100]]
        found = evaluate(device, calls, vectorizable=vectorizable, prelude=HALF_PRELUDE + macros)
        for (overload, arguments), results in zip(calls, found, strict=True):
            for got, expected in zip(results, half_expectations(overload, arguments), strict=True):
                defined = np.count_nonzero(np.broadcast_to(expected.defined, got.shape))
                assert defined >= 50, f"{overload} has too few defined results"
                error = errors(got, expected).max()
                largest = max(largest, error)
                if error > expected.ulps:
                    misses.append(describe_miss(overload, arguments, got, expected))
    assert not misses, "\n".join(misses)
    return largest


@pytest.mark.parametrize("name", EVERY_TARGET)
def test_arithmetic_and_narrowing_round_once(name):
    """The host vectorises these across work-items."""
    narrowing = ("convert_half(float)", "convert_half(double)")
    chosen = [
        overload
        for overload in with_references()
        if (overload.name in EXACT and overload.width == 1) or str(overload) in narrowing
    ]
    assert_within_bounds(name, chosen, stride=4, vectorizable=True)


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", EVERY_TARGET)
@pytest.mark.parametrize("wide", ["float", "double"])
def test_wider_functions_of_halves_survive_being_narrowed(wide, name):
    """LLVM turns some of these into operations on half, for which a back end may call the C library."""
    counts = dict.fromkeys(["ceil", "floor", "rint", "round", "trunc", "fabs", "sqrt"], 1)
    counts |= dict.fromkeys(["fmin", "fmax", "min", "max", "maxmag", "minmag", "copysign", "fmod", "fdim"], 2)
    chosen = [overload for overload in half_overloads() if overload.name in counts]
    for width, suffix in ((1, ""), (4, "4")):
        macros = ""
        for function, count in counts.items():
            widened = ", ".join(f"convert_{wide}{suffix}({letter})" for letter in "ab"[:count])
            macros += f"#define {function}({', '.join('ab'[:count])}) convert_half{suffix}({function}({widened}))\n"
        alike = [overload for overload in chosen if all(type.width == width for type in overload.parameters)]
        assert_within_bounds(name, alike, stride=16, macros=macros)


@pytest.mark.parametrize("name", devices.BASELINE_IS_EXHAUSTIVE)
def test_a_sample_of_overloads_is_within_bounds(name):
    assert_within_bounds(name, with_references()[::23], stride=16)


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", EVERY_TARGET)
def test_scalar_functions_are_within_bounds_for_every_half(name):
    """With -rP this prints the figure in docs/reference/built-ins.md."""
    scalars = [overload for overload in with_references() if overload.width == 1]
    print(f"the largest error is {assert_within_bounds(name, scalars, stride=1):.4f} ulp")


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", EVERY_TARGET)
@pytest.mark.parametrize("shard", range(SHARDS))
def test_every_vector_overload_is_within_bounds(shard, name):
    vectors = [overload for overload in with_references() if overload.width > 1]
    assert_within_bounds(name, vectors[shard::SHARDS], stride=16)


@pytest.mark.exhaustive
def test_the_gpu_rounds_every_quotient_correctly():
    """The reference divides in double. `one` comes from memory, so that the compiler cannot narrow that division."""
    source = f"""{HALF_PRELUDE}
        kernel void test(global const double* one, global uint* misses) {{
          half a = as_half((ushort)get_global_id(0));
          uint count = 0;
          for (int bits = 0; bits < 65536; ++bits) {{
            half b = as_half((ushort)bits), got = a / b, want = (half)(a * *one / b);
            count += as_ushort(got) != as_ushort(want) && !(isnan(got) && isnan(want));
          }}
          misses[get_global_id(0)] = count; }}"""
    _, misses = devices.device("cuda").run(source, [np.ones(1), np.ones(65536, "u4")], "--global", 65536)
    assert not misses.any(), f"{misses.sum()} quotients are wrong"
