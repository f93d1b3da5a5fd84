"""Which kernels `host` vectorises across work-items, and that no result shows it.

test_random_kernels.py covers the language. These are the cases that a race-free kernel cannot reach, and past faults.
"""

import functools
import operator
import re
from pathlib import Path

import host_targets
import numpy as np
import pytest
from command_line import buffers, fail, succeed

LANES = Path(__file__).parent / "kernels" / "lanes.cl"
BEST = host_targets.RUNNABLE[0]


@pytest.fixture(params=[(BEST, "always"), (BEST, "off"), (host_targets.RUNNABLE[-1], "always")], ids="-".join)
def host(request, no_driver):
    target, vectorize = request.param
    return no_driver | {"GPUSHIM_HOST_TARGET": target, "GPUSHIM_VECTORIZE": vectorize}


def run(env, kernel, size, *arguments):
    return buffers(env, LANES, kernel, "--global", size, *arguments)


def ints(values):
    return "buf:i32:" + ",".join(map(str, values))


def test_the_trace_says_which_kernels_were_vectorised_and_why_not(no_driver, tmp_path):
    command = ["pack", LANES, "--targets", "x86-64-avx512", "-o", tmp_path / "lanes.gsb"]
    trace = succeed(no_driver | {"GPUSHIM_TRACE": "1", "GPUSHIM_CACHE": "off"}, *command).stderr
    notes = dict(re.findall(r'vectorize kernel="(\w+)" (.*)', trace))
    for kernel in ("leave_a_note", "rows_and_columns", "record_across_barrier", "own_loop", "sum_of_own_row"):
        assert notes[kernel].startswith("lanes=16 "), kernel
    for kernel in ("spin_lock", "semaphore", "ticket_lock", "wait_with_fence", "wait_with_copy"):
        assert notes[kernel] == 'lanes=1 reason="a loop may wait for a lock"', kernel
    for kernel in ("add_floats", "own_row"):
        assert notes[kernel].startswith('lanes=1 reason="the estimated speed-up is only 0.'), kernel


def test_a_large_switch_on_which_neighbours_disagree_is_not_vectorised(no_driver, tmp_path):
    cases = "".join(
        f"case {n}: v.s{n % 4} = v.s{3 * n % 4} * {n + 3} ^ v.s{(n + 1) % 4} >> {n % 7 + 1}; break;" for n in range(400)
    )
    source = tmp_path / "switch.cl"
    source.write_text(
        "kernel void k(global uint4* out) {"
        f"uint4 v = out[get_global_id(0)]; switch (v.x) {{ {cases} }} out[get_global_id(0)] = v; }}"
    )
    command = ["pack", source, "--targets", "x86-64-avx512", "-o", tmp_path / "switch.gsb"]
    trace = succeed(no_driver | {"GPUSHIM_TRACE": "1", "GPUSHIM_CACHE": "off"}, *command).stderr
    assert 'lanes=1 reason="the estimated speed-up is only 0.' in trace


def test_a_function_that_would_overflow_the_stack_is_refused(no_driver, tmp_path):
    steps = 256 * "array[n & 1023] = n; n = n * 3 + array[n >> 1 & 1023];"  # too long to be inlined
    source = tmp_path / "stack.cl"
    source.write_text(
        f"int large(int n) {{ int array[20 << 20]; {steps} return n; }}"
        "kernel void k(global int* out) { out[get_global_id(0)] = large(large(out[get_global_id(0)])); }"
    )
    message = fail(no_driver | {"GPUSHIM_VECTORIZE": "always"}, 1, "run", source, "k", "--global", 8, "zeros:i32:8")
    assert "of private memory for each work-item" in message


def test_a_kernel_with_hundreds_of_accesses_leaves_the_elements_of_idle_lanes_alone(no_driver, tmp_path):
    rows, width = 300, 21
    lines = "".join(f"out[i + {row} * pitch] += {row + 1};" for row in range(rows))
    source = tmp_path / "long.cl"
    source.write_text(
        f"kernel void k(global int* out, int pitch) {{ int i = get_global_id(0); if (i != 11) {{ {lines} }} }}"
    )
    env = no_driver | {"GPUSHIM_VECTORIZE": "always"}
    [found] = buffers(env, source, "k", "--global", width, f"zeros:i32:{rows * 24}", 24)
    is_active = [column < width and column != 11 for column in range(24)]
    assert found == [(row + 1) * active for row in range(rows) for active in is_active]


def test_a_wrong_value_of_the_setting_is_refused_by_name(no_driver):
    message = fail(no_driver | {"GPUSHIM_VECTORIZE": "wide"}, 1, "run", LANES, "own_row", "--global", 1, "buf:f32:1", 1)
    assert 'GPUSHIM_VECTORIZE is "wide"; expected auto, always or off' in message


def test_work_items_that_take_a_lock_all_get_their_turn(host):
    assert run(host, "spin_lock", 100, ints([0]), ints([0])) == [[0], [100]]
    assert run(host, "semaphore", 100, ints([1]), ints([0])) == [[1], [100]]


def test_work_items_that_wait_for_the_one_before_all_get_their_turn(host):
    assert run(host, "ticket_lock", 8, ints([0]), "range:i32:8")[0] == [8]
    assert run(host, "wait_with_fence", 8, ints([0])) == [[8]]
    assert run(host, "wait_with_copy", 8, "zeros:i32:8") == [[8, 2, 1, 1, 1, 1, 1, 1]]


def test_a_compare_and_exchange_loop_adds_every_float(host):
    [[bits]] = run(host, "add_floats", 100, "zeros:u32:1")
    assert np.uint32(bits).view("f4") == sum(range(100))


@pytest.mark.parametrize("local", [64, 20])
def test_what_a_work_item_writes_as_it_returns_is_there_after_the_barrier(host, local):
    [found] = run(host, "leave_a_note", 2 * local, "--local", local, f"zeros:i32:{2 * local}", 4)
    assert found == 2 * [sum(100 + left for left in range(me // 4 * 4, me)) for me in range(local)]


def test_an_index_may_wrap_around_within_a_vector(host):
    expected = np.roll([*range(1, 41), *[0] * 216], 250).tolist()
    assert run(host, "byte_index", 40, "zeros:i32:256", 250) == [expected]


def test_an_index_may_pass_the_largest_int_between_an_idle_lane_and_an_active_one(host):
    assert run(host, "signed_index", 40, "zeros:i32:35", 2**31 - 5, -(2**31)) == [list(range(5, 40))]


@pytest.mark.parametrize("width", [1, 7, 48])
def test_a_vector_may_span_several_rows(host, width):
    [found, _] = run(host, "rows_and_columns", 5 * width, f"zeros:i32:{5 * width}", ints(range(0, 500, 100)), width)
    assert found == [100 * row + column for row in range(5) for column in reversed(range(width))]


@pytest.mark.parametrize("divisor", [-1, 1, 7, -(2**31)])
def test_integer_quotients_are_exact_at_the_ends_of_the_range(host, divisor):
    values = [2**31 - 1, 2**31 - 2, -(2**31) + 1, -8, -7, 0, 6, 7]
    quotients = [abs(value) // abs(divisor) * (-1 if (value < 0) != (divisor < 0) else 1) for value in values]
    remainders = [value - quotient * divisor for value, quotient in zip(values, quotients, strict=True)]
    assert run(host, "quotients", 8, ints(values), "zeros:i32:8", divisor) == [quotients, remainders]


@pytest.mark.parametrize(("name", "bits"), [("uint", 32), ("ushort", 16), ("uchar", 8)])
def test_unsigned_quotients_are_exact_on_both_sides_of_the_sign_bit(host, tmp_path, name, bits):
    half = 2 ** (bits - 1)
    numbers = [1, 2, 3, half - 1, half, half + 1, 2 * half - 2, 2 * half - 1]
    pairs = [(dividend, divisor) for dividend in [0, *numbers] for divisor in numbers]
    source = tmp_path / "divide.cl"
    source.write_text(
        f"kernel void k(global {name}* a, global {name}* b) {{ size_t i = get_global_id(0);"
        f"{name} dividend = a[i], divisor = b[i]; a[i] = dividend / divisor; b[i] = dividend % divisor; }}"
    )
    arguments = [f"buf:u{bits}:" + ",".join(map(str, column)) for column in zip(*pairs, strict=True)]
    found = buffers(host, source, "k", "--global", len(pairs), *arguments)
    assert list(zip(*found, strict=True)) == [divmod(*pair) for pair in pairs]


def test_atomics_on_local_memory_count_every_work_item(host):
    squares = functools.reduce(operator.xor, (me * me for me in range(50)))
    assert run(host, "local_atomics", 50, "--local", 50, "zeros:i32:7") == [[1225, -44, -1, squares, -(2**20), 49, 50]]


@pytest.mark.parametrize("vectorize", ["off", "always"])
def test_a_division_that_the_first_lane_skips_is_done_for_the_others(clang, vectorize):
    env = clang | {"GPUSHIM_VECTORIZE": vectorize}
    [found, _] = run(env, "shared_divisor", 1 << 14, ints([0, 1] * (1 << 13)), "range:i32:10", 17, 10)
    assert found == [0, 7] * (1 << 13)


@pytest.mark.parametrize("vectorize", ["off", "always"])
def test_a_private_struct_lasts_across_a_barrier(clang, vectorize):
    env = clang | {"GPUSHIM_VECTORIZE": vectorize}
    [found, _] = run(env, "record_across_barrier", 20, "--local", 20, "range:i32:20", "range:i32:80")
    assert found == [4 * item + 1 + item % 3 for item in range(20)]


@pytest.mark.parametrize("width", [1, 7, 21])
def test_a_kernel_that_keeps_its_scalar_code_is_right_for_short_rows_and_long_ones(no_driver, width):
    items = 2 * width * 3
    squares = "buf:f32:" + ",".join(str((item * column) ** 2) for item in range(items) for column in (1, 2))
    arguments = ["--local", f"{width},3", f"zeros:f32:{items}", squares, 2]
    [found, _] = run(no_driver, "sum_of_own_row", f"{2 * width},3", *arguments)
    assert found == [2 * item + item % width for item in range(items)]


def test_pointers_may_be_volatile_and_addresses_may_be_compared(clang):
    env = clang | {"GPUSHIM_VECTORIZE": "always"}
    assert run(env, "volatile_pointer", 20, "zeros:i32:20") == [list(range(20))]
    [found] = run(env, "compare_addresses", 20, "zeros:i32:20")
    assert np.abs(found).tolist() == list(range(20))


def test_an_element_that_is_out_of_range_spoils_no_other(host):
    [found] = run(host, "alpha_out_of_range", 20, "range:u8:80")
    assert np.reshape(found, (20, 4))[:, :3].tolist() == (2 * np.arange(80).reshape(20, 4)[:, :3]).tolist()
