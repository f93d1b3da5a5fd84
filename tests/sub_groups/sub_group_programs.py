"""Random kernels that call sub-group functions within branches, loops and helper functions.

Every condition and argument comes from a table in the kernel's input, and every result goes to a table in its output.
A table has a value for each work-item and each turn, where the turn tells apart the repeats of a statement. Each kind
of statement can write itself as OpenCL C, and can run itself in lockstep on a mask of the active work-items.
"""

import re
from typing import NamedTuple

import numpy as np
from opencl_types import Type
from sub_group_functions import SCAN, Meeting, model

LEVELS = ["item", "sub_group", "work_group"]  # how many work-items share a condition or a value
GROUPS = 2
REPEATS = 3
UNWRITTEN = 0xA5


class Table(NamedTuple):
    type: Type
    start: int  # in bytes for each work-item
    turns: int

    def text(self, buffer):
        return f"((global {self.type}*)({buffer} + {self.start} * stride))[turn * stride + item]"


class Launch:
    """The tables for one shape of work-group, which the statements fill as they run."""

    def __init__(self, program, shape):
        self.shape, self.size, self.rng = shape, program.size, np.random.default_rng([program.seed, *shape])
        self.items = int(np.prod(shape))
        self.group, self.local_id = np.divmod(np.arange(GROUPS * self.items), self.items)
        self.stride = -(-len(self.group) // 128) * 128
        sub_group = self.group * self.items + self.local_id // self.size * self.size
        self.leaders = {
            "item": np.arange(len(self.group)),
            "sub_group": sub_group,
            "work_group": self.group * self.items,
        }
        self.input = np.zeros(program.sizes["in"] * self.stride, "u1")
        self.expected = np.full(program.sizes["out"] * self.stride, UNWRITTEN, "u1")
        self.is_defined = np.ones(len(self.expected), bool)
        self.left = {}  # the work-items that have left by each kind of jump
        self.run(program.body, np.ones(len(self.group), bool), 0)

    def run(self, statements, active, turn):
        """Returns the work-items that reach the end of the statements."""
        for statement in statements:
            if active.any():
                active = statement.run(self, active, turn)
        return active

    def rows(self, buffer, table, turn, dtype=None):
        size = table.type.slots * table.type.dtype.itemsize
        start = (table.start + turn * size) * self.stride
        rows = buffer[start : start + size * len(self.group)].reshape(-1, size)
        return rows.view(dtype or table.type.dtype)

    def integers(self, high, level="item"):
        return self.rng.integers(high, size=len(self.group))[self.leaders[level]]

    def fill(self, table, turn, values):
        rows = self.rows(self.input, table, turn)
        rows[:] = np.reshape(values, (len(rows), -1))
        return rows[:, : table.type.width]

    def predicates(self, level):
        """Some are all false, some all true, and some have a single exception, across each group of that level."""
        share = np.array([0, 0.03, 0.5, 0.97, 1])[self.integers(5, level)]
        return (self.rng.random(len(share)) < share) * np.array([1, 2, -1, 256])[self.integers(4)]

    def bits(self, type):
        """Any values but infinities and NaNs."""
        size = type.dtype.itemsize
        bits = self.rng.integers(256, size=(len(self.group), type.slots, size), dtype="u1")
        if type.dtype.kind == "f":
            bits[..., -1] &= 0xBF
        return bits.view(type.dtype)[..., 0]

    def operands(self, type, operation):
        """Values whose sums and products are exact, in any order."""
        if type.dtype.kind == "f" and operation == "mul":
            return np.array([-1, 1] * 8 + [2, 0.5])[self.integers(18)]
        if type.dtype.kind == "f" and operation == "add":
            return self.integers(9) - 4 if type.element == "half" else (self.integers(4001) - 2000) / 4
        a, b, c = (self.bits(type) for _ in range(3))
        return (
            a | 1 if operation == "mul" else a | b | c if operation == "and" else a & b & c if operation == "or" else a
        )


class Call:
    def __init__(self, program, function, turns):
        self.function = function
        self.cluster_size = program.rng.choice([size for size in (1, 2, 4, 8, 16, 32) if size <= program.size])
        self.arguments = [program.table("in", type, turns) for type in function.parameters]
        self.result = program.table("out", function.result, turns)

    def text(self):
        arguments = [table.text("in").replace("size_t", "ulong") for table in self.arguments]
        if "clustered" in self.function.name:
            arguments[1] = str(self.cluster_size)
        test = " != 0" if self.function.is_logical else ""
        return f"{self.result.text('out')} = {self.function.name}({', '.join(arguments)}){test};"

    def values(self, launch, position, type):
        name, level = self.function.name, "work_group" if "work" in self.function.name else "sub_group"
        if position > 0 and "clustered" in name:
            return np.full(len(launch.group), self.cluster_size)
        if position > 0 and level == "work_group":
            return launch.integers(launch.shape[position - 1], level)
        if position > 0 and position == len(self.arguments) - 1:
            return launch.integers(launch.size, level if "broadcast" in name else "item")
        if re.search("ballot_|inverse", name):
            return launch.bits(type)[launch.leaders[level]]
        if re.search("(_all|_any|_equal|_ballot)$|logical", name):
            return launch.predicates(level)
        return launch.operands(type, SCAN.search(name)[3]) if SCAN.search(name) else launch.bits(type)

    def run(self, launch, active, turn):
        arguments = [
            launch.fill(table, turn, self.values(launch, position, table.type))
            for position, table in enumerate(self.arguments)
        ]
        expected = launch.rows(launch.expected, self.result, turn)
        is_defined = launch.rows(launch.is_defined, self.result, turn, bool)
        is_defined[:, self.result.type.width * self.result.type.dtype.itemsize :] = False
        leaders = launch.leaders["work_group" if self.function.reached_by == "work_group" else "sub_group"]
        for leader in set(leaders[active]):
            items = np.flatnonzero(active & (leaders == leader))
            meeting = Meeting(items - leader, launch.local_id[leader] // launch.size, launch.size, launch.shape)
            results, defined = model(self.function, meeting, [rows[items] for rows in arguments])
            expected[items, : self.result.type.width] = results
            is_defined[items] &= np.reshape(defined, (-1, 1))
        return active


class Choice:
    """A number below `count`, which is the same across each group of that level."""

    def __init__(self, program, level, count, turns):
        self.level, self.count, self.table = level, count, program.table("in", Type("uchar"), turns)

    def __str__(self):
        return self.table.text("in")

    def run(self, launch, turn):
        values = launch.integers(self.count, self.level)
        if self.level == "item":  # leave some sub-groups undivided
            values = np.where(launch.integers(4, "sub_group") == 0, values[launch.leaders["sub_group"]], values)
        return launch.fill(self.table, turn, values)[:, 0]


def block(statements):
    return "{\n" + "".join(statement.text() + "\n" for statement in statements) + "}"


class Branch(NamedTuple):
    choice: Choice
    taken: list
    otherwise: list

    def text(self):
        return f"if ({self.choice} == 0) {block(self.taken)} else {block(self.otherwise)}"

    def run(self, launch, active, turn):
        takes = self.choice.run(launch, turn) == 0
        return launch.run(self.taken, active & takes, turn) | launch.run(self.otherwise, active & ~takes, turn)


class Loop(NamedTuple):
    choice: Choice
    body: list
    form: int

    def text(self):
        start = f"const uint outer = turn, count = {self.choice}; uint i = 0;"
        body = f"{{ const uint turn = outer * {REPEATS} + i++; {block(self.body)} }}"
        forms = [
            f"for (uint j = 0; j < count; ++j) {body}",
            f"while (i < count) {body}",
            f"if (count) do {body} while (i < count);",
        ]
        return f"{{ {start} {forms[self.form]} }}"

    def run(self, launch, active, turn):
        counts, done, outer = self.choice.run(launch, turn), np.zeros_like(active), launch.left
        for repeat in range(REPEATS):
            done, launch.left = done | (active & (counts <= repeat)), {}
            active = launch.run(self.body, active & (counts > repeat), turn * REPEATS + repeat)
            active, done = active | launch.left.get("continue", False), done | launch.left.get("break", False)
            outer["return"] = outer.get("return", False) | launch.left.get("return", False)
        launch.left = outer
        return active | done


class Jump(NamedTuple):
    keyword: str

    def text(self):
        return f"{self.keyword};"

    def run(self, launch, active, turn):
        launch.left[self.keyword] = launch.left.get(self.keyword, False) | active
        return np.zeros_like(active)


class Barrier:
    def text(self):
        return "barrier(CLK_LOCAL_MEM_FENCE);"

    def run(self, launch, active, turn):
        return active


class HelperCall(NamedTuple):
    name: str
    body: list
    site: int  # each helper is called from two places

    def text(self):
        return f"{self.name}(in, out, stride, item, turn * 2 + {self.site});"

    def run(self, launch, active, turn):
        outer, launch.left = launch.left, {}
        launch.run(self.body, active, turn * 2 + self.site)
        launch.left = outer
        return active


class Place(NamedTuple):
    """Where a statement stands."""

    level: str = "work_group"  # who is sure to reach it together
    turns: int = 1
    depth: int = 0
    jumps: tuple = ()  # each possible keyword, with the level of its condition


class Program:
    """A kernel that calls each of the functions once.

    If it is `portable`, it keeps to what the specification defines. Otherwise any sub-group function may be reached by
    only some work-items, and work-items may return before a barrier.
    """

    def __init__(self, functions, seed, size=32, depth=3, portable=False):
        self.seed, self.size, self.max_depth, self.portable = seed, size, depth, portable
        self.rng = np.random.default_rng(seed)
        self.sizes, self.helpers, self.calls = {"in": 1, "out": 0}, [], []
        self.body = self.statements(list(functions), Place(jumps=() if portable else (("return", "item"),)))

    def table(self, buffer, type, turns):
        self.sizes[buffer] += turns * type.slots * type.dtype.itemsize
        return Table(type, self.sizes[buffer] - turns * type.slots * type.dtype.itemsize, turns)

    def level_for(self, functions, place):
        """The level of a condition that these functions may depend on."""
        needs = [one.reached_by for one in functions if self.portable or one.reached_by == "work_group"]
        lowest = max(map(LEVELS.index, ["item", *needs]))
        return LEVELS[lowest if self.rng.random() < 0.7 else self.rng.integers(lowest, len(LEVELS))]

    def statements(self, functions, place):
        found = []
        while functions:
            count = self.rng.integers(1, 5)
            some, functions = functions[:count], functions[count:]
            found += self.nested(some, place) if place.depth < self.max_depth else self.plain(some, place)
            if place.level == "work_group" and self.rng.random() < 0.3:
                found.append(Barrier())
            if place.jumps and self.max_depth > 0 and self.rng.random() < (0.5 if place.depth else 0.1):
                found.append(self.jump(functions, place))
        return found

    def plain(self, functions, place):
        calls = [Call(self, function, place.turns) for function in functions]
        self.calls += calls
        return calls

    def jump(self, functions, place):
        """Takes one of the functions to call before the jump, if that is allowed."""
        keyword, level = place.jumps[self.rng.integers(len(place.jumps))]
        may_call = functions and not self.portable and functions[0].reached_by != "work_group"
        calls = self.plain([functions.pop(0)] if may_call else [], place)
        return Branch(Choice(self, level, 5, place.turns), [*calls, Jump(keyword)], [])

    def nested(self, functions, place):
        level, kind = self.level_for(functions, place), self.rng.choice(["plain", "branch", "branch", "loop", "helper"])
        inner = place._replace(level=min(level, place.level, key=LEVELS.index), depth=place.depth + 1)
        if kind == "plain":
            return self.plain(functions, place)
        # A jump in there leaves less of the work-group together than its own condition does.
        inner = inner._replace(
            jumps=tuple(jump for jump in place.jumps if LEVELS.index(jump[1]) <= LEVELS.index(level))
        )
        if kind == "branch":
            split = self.rng.integers(len(functions) + 1)
            arms = self.statements(functions[:split], inner), self.statements(functions[split:], inner)
            return [Branch(Choice(self, level, 2, place.turns), *arms)]
        if kind == "loop":
            jumps = (("break", level), ("continue", level), *(jump for jump in inner.jumps if jump[0] == "return"))
            body = self.statements(functions, inner._replace(turns=place.turns * REPEATS, jumps=jumps))
            return [Loop(Choice(self, level, REPEATS + 1, place.turns), body, self.rng.integers(3))]
        body = self.statements(functions, inner._replace(turns=place.turns * 2, jumps=(("return", level),)))
        name = f"helper{len(self.helpers)}"
        self.helpers.append((name, body))
        return [Branch(Choice(self, level, 2, place.turns), [HelperCall(name, body, 0)], []), HelperCall(name, body, 1)]

    def source(self):
        parameters = "global uchar* in, global uchar* out, uint stride"
        helpers = [f"void {name}({parameters}, uint item, uint turn) {block(body)}\n" for name, body in self.helpers]
        required = (
            f"__attribute__((intel_reqd_sub_group_size({self.size})))" if self.portable or self.size != 32 else ""
        )
        return f"""#pragma OPENCL EXTENSION cl_khr_fp16 : enable
            {"".join(helpers)}
            {required} kernel void test({parameters}) {{
            const uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);
            const uint row = get_local_id(2) * get_local_size(1) + get_local_id(1);
            const uint item = get_group_id(0) * items + row * get_local_size(0) + get_local_id(0), turn = 0;
            {block(self.body)} }}"""

    def differences(self, launch, output):
        """A line for each call whose results are not the model's."""
        wrong = (output != launch.expected) & launch.is_defined
        for call in self.calls if wrong.any() else []:
            for turn in range(call.result.turns):
                items = np.flatnonzero(launch.rows(wrong, call.result, turn, bool).any(axis=1))
                if len(items):
                    got, wanted = (launch.rows(one, call.result, turn)[items[0]] for one in (output, launch.expected))
                    yield f"{call.function} in {launch.shape}, turn {turn}, item {items[0]}: {got}, not {wanted}"
