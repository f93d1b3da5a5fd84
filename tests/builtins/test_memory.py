"""Runs the vector loads and stores, those of halves, and the async work-group copies."""

import itertools

import devices
import numpy as np
import pytest
from evaluation import HALF_PRELUDE, PRELUDE
from exact_references import round_to
from operands import COUNT, column
from overloads import every_overload, half_overloads, parse_type
from ulp_errors import Expected, errors

pytestmark = [
    pytest.mark.parametrize("name", devices.BASELINE_IS_EXHAUSTIVE),
    pytest.mark.parametrize("fp16", [False, True], ids=["core", "half"]),
]

GROUP_SIZE = 32
RESULT_BYTES = COUNT * 8  # the bytes that each call has for its results


def sample_overloads(prefix, fp16):
    """One overload for each name and type of data, with the address spaces taken in turn."""
    groups = {}
    for overload in half_overloads() if fp16 else every_overload():
        if overload.name.startswith(prefix):
            elements = tuple(type.element for type in overload.parameters)
            groups.setdefault((overload.name, elements), []).append(overload)
    return [group[(turn + turn // 12) % len(group)] for turn, group in enumerate(groups.values())]


class Window:
    """Each work-item has three vectors' worth of elements, and moves vector number 1 of them.

    The pointer is one element off the vector's alignment, unless the function needs that alignment.
    """

    def __init__(self, overload):
        self.pointer = overload.parameters[-1]
        self.slots = max(overload.result.slots, overload.parameters[0].slots)
        self.shift = int("a_half" not in overload.name)
        first = overload.width + 1 if self.shift else self.slots
        self.lanes = slice(first, first + overload.width)
        self.size = 3 * self.slots * self.pointer.dtype.itemsize
        self.rows = min(COUNT // self.slots, RESULT_BYTES // self.size)

    def case(self, number, memory, call, written=False):
        """Makes the call with `p` in the work-item's window of `memory`, or in a copy of it in the pointer's space."""
        space, here = self.pointer.space, f"({memory} + i * {self.size})"
        place = {"global": here, "constant": f"(fixed + i * {self.size})", "local": "shared", "private": "own"}[space]
        call = f"{self.pointer.spelling} p = ({self.pointer.spelling}){place} + {self.shift}; {call};"
        if space in ("local", "private"):
            copy = f'_Pragma("nounroll") for (int b = 0; b < {self.size}; ++b) '
            call = f"{copy}{place}[b] = {here}[b]; {call}"
            if written:
                call += f"{copy}{here}[b] = {place}[b];"
        return f"case {number}: if (i < {self.rows}) {{ {call} }} break;"

    def view(self, data):
        return data[: self.rows * self.size].view(self.pointer.dtype).reshape(self.rows, -1)


def run_cases(device, cases, data, results, fp16):
    source = f"""{HALF_PRELUDE if fp16 else PRELUDE}
        kernel void test(global const uchar* in, constant uchar* fixed, global uchar* out) {{
        size_t i = get_global_id(0);
        out += get_global_id(1) * {RESULT_BYTES};
        local double16 local_memory[{GROUP_SIZE}][3];
        double16 private_memory[3];
        local uchar* shared = (local uchar*)local_memory[get_local_id(0)];
        uchar* own = (uchar*)private_memory;
        switch (get_global_id(1)) {{ {" ".join(cases)} }} }}"""
    sizes = ["--global", f"{COUNT},{len(cases)}", "--local", GROUP_SIZE]
    return device.run(source, [data, data[:RESULT_BYTES], results], *sizes)[2]


def test_loads_read_their_lanes(name, fp16):
    device, loads = devices.device(name), sample_overloads("vload", fp16)
    halves = np.repeat(np.float16([0, -0.0, np.inf, -np.inf, np.nan, 2.0**-24, 65504]), 48).view(np.uint8)
    data = np.concatenate([halves, np.random.default_rng(1).integers(0, 256, RESULT_BYTES - len(halves), np.uint8)])
    cases = [
        Window(load).case(number, "in", f"((global {load.result.value}*)out)[i] = {load.name}(1, p)")
        for number, load in enumerate(loads)
    ]
    for load, out in zip(
        loads, run_cases(device, cases, data, np.zeros((len(loads), RESULT_BYTES), np.uint8), fp16), strict=True
    ):
        window = Window(load)
        got = out.view(load.result.dtype).reshape(-1, window.slots)[: window.rows, : load.width]
        assert not errors(got, Expected(window.view(data)[:, window.lanes])).any(), str(load)


def test_stores_write_their_lanes_rounded_as_named_and_nothing_else(name, fp16):
    device, stores = devices.device(name), sample_overloads("vstore", fp16)
    dtypes = list(dict.fromkeys(store.parameters[0].dtype for store in stores))
    data = np.concatenate([np.resize(column(dtype, 1).view(np.uint8), RESULT_BYTES) for dtype in dtypes])
    cases = []
    for number, store in enumerate(stores):
        type = store.parameters[0]
        value = f"((global const {type.value}*)(in + {dtypes.index(type.dtype) * RESULT_BYTES}))[i]"
        cases.append(Window(store).case(number, "out", f"{store.name}({value}, 1, p)", written=True))
    before, misses = np.full((len(stores), RESULT_BYTES), 0x5A, np.uint8), []
    for store, out in zip(stores, run_cases(device, cases, data, before, fp16), strict=True):
        window = Window(store)
        values = column(store.parameters[0].dtype, 1).reshape(-1, window.slots)[: window.rows, : store.width]
        want = window.view(before[0]).copy()
        with np.errstate(all="ignore"):
            want[:, window.lanes] = round_to(want.dtype, values, store.name[-3:]) if "half" in store.name else values
        wrong = errors(window.view(out), Expected(want)) > 0
        if wrong.any():
            misses.append(f"{store} of {values[wrong.any(axis=1)][0]} gives {window.view(out)[wrong][0]}")
    assert not misses, "\n".join(misses)


def test_async_copies_move_every_element_once_waited_for(name, fp16):
    """Each of two work-groups reverses 37 elements, on their way through local memory, with and without a stride."""
    core = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"]
    elements = ["half"] * 6 if fp16 else core
    widths = itertools.cycle(["", "2", "3", "4", "8", "16"])
    types = [parse_type(element + width) for element, width in zip(elements, widths, strict=False)]
    count, stride, region_bytes = 37, 3, 37 * 3 * 128
    source = f"""{HALF_PRELUDE if fp16 else PRELUDE}
        #define REVERSE(T, place, copy, ...) {{ \\
          size_t at = (place * 2 + get_group_id(0)) * {region_bytes}; \\
          prefetch((global const T*)(in + at), {count}); \\
          event_t event = copy((local T*)first, (global const T*)(in + at), __VA_ARGS__, 0); \\
          wait_group_events(1, &event); \\
          if (item < {count}) ((local T*)second)[item] = ((local T*)first)[{count - 1} - item]; \\
          if (item + 24 < {count}) ((local T*)second)[item + 24] = ((local T*)first)[{count - 25} - item]; \\
          barrier(CLK_LOCAL_MEM_FENCE); \\
          event = copy((global T*)(out + at), (local const T*)second, __VA_ARGS__, 0); \\
          wait_group_events(1, &event); }}
        kernel void test(global const uchar* in, global uchar* out) {{
          local double16 first[{count}], second[{count}];
          size_t item = get_local_id(0) + 4 * get_local_id(1) + 12 * get_local_id(2);"""
    for number, type in enumerate(types):
        source += f"REVERSE({type.value}, {2 * number}, async_work_group_copy, {count})\n"
        source += f"REVERSE({type.value}, {2 * number + 1}, async_work_group_strided_copy, {count}, {stride})\n"
    data = np.random.default_rng(2).integers(1, 100, (len(types), 2, 2, region_bytes), np.uint8)
    _, out = devices.device(name).run(source + "}", [data, 0 * data], "--global", "8,3,2", "--local", "4,3,2")
    for (number, type), (kind, step) in itertools.product(enumerate(types), enumerate([1, stride])):
        given, got = (array[number, kind].view(type.dtype).reshape(2, -1, type.slots) for array in (data, out))
        want = np.zeros_like(given)
        want[:, : count * step : step] = given[:, : count * step : step][:, ::-1]
        assert np.array_equal(got[..., : type.width], want[..., : type.width]), (type.value, step)
