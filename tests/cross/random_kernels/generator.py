"""Writes the kernel of a seed, and chooses its launches."""

import math
import random
from typing import NamedTuple

from .scopes import Block, Scope, Variable, lines_of
from .statements import Statements
from .value_types import FLOAT, INT, INTEGERS, SCALARS, UINT, WIDTHS, Type

MAX_ITEMS = 1000
MAX_GROUP_SIZE = 256
CHECKSUM = Variable("h", UINT, is_fixed=True)  # a plain assignment would hide an earlier wrong value

# What a program has once, before its kernels. `nowhere` is null, `far` is a wild index, and `zero` is 0.
PRELUDE = """\
#pragma OPENCL FP_CONTRACT OFF
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define PARAMETERS global const uchar* in, global const float* floats, global const double* doubles, \\
  global const uint* edge, global const uint* brink, global uint* nowhere, ulong far, uint zero, \\
  uint a, uint b, uint count
#define ARGUMENTS in, floats, doubles, edge, brink, nowhere, far, zero, a, b, count
#define ITEM \\
  const uint x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1), \\
          z = get_global_id(2) - get_global_offset(2), \\
          n = get_global_size(0) * get_global_size(1) * get_global_size(2), \\
          i = (z * (uint)get_global_size(1) + y) * (uint)get_global_size(0) + x
#define GROUP \\
  const uint size = get_local_size(0) * get_local_size(1) * get_local_size(2), \\
             lid = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0), \\
             group = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0)
typedef struct { uint words[11]; } Row;
constant short primes[8] = {2, -3, 5, 7, -11, 13, 17, 1009};
uint fold(ulong v) { return (uint)v + 3 * (uint)(v >> 32); }
uint bits_of_float(float v) { return v != v ? 1 : as_uint(v); }
ulong bits_of_double(double v) { return v != v ? 1 : as_ulong(v); }
"""


class Launch(NamedTuple):
    size: tuple
    local: tuple | None
    offset: tuple
    a: int
    b: int
    count: int


class Output(NamedTuple):
    """A kernel's own buffer parameter, with `per_item` elements for each work-item and `extra` more."""

    name: str
    type: Type
    per_item: int
    extra: int = 0


class Kernel(NamedTuple):
    seed: int
    tree: list
    outputs: list
    launches: list

    @property
    def name(self):
        return f"k{self.seed}"

    @property
    def source(self):
        return "\n".join(lines_of(self.tree)) + "\n"


class Style:
    """What one kernel may use. Most leave out much, so that no single feature keeps the compiler from optimising."""

    def __init__(self, rng):
        def sometimes(probability, weight):
            return weight if rng.random() < probability else 0

        self.has_barriers = rng.random() < 0.4
        self.uses_groups = self.has_barriers or rng.random() < 0.25
        self.has_small_offsets = rng.random() < 0.7
        self.scalars = [UINT, INT, *rng.sample([FLOAT, *SCALARS], rng.choice([1, 2, 4]))]
        self.widths = rng.sample([*WIDTHS, 2, 4], 2)
        self.vectors = sometimes(0.35, 0.3)
        self.arrays = sometimes(0.35, 0.3)
        self.structs = sometimes(0.2, 0.25)
        self.has_bulk_stores = rng.random() < 0.3
        self.atomics = sometimes(0.25, 1)
        self.gotos = sometimes(0.3, 1.2)
        self.returns = sometimes(0.5, 0.9)
        self.loops = sometimes(0.9, 4.5)
        self.helper_count = sometimes(0.3, rng.choice([1, 2]))
        self.local_arrays = [(f"shared{number}", rng.choice(self.scalars)) for number in range(rng.choice([1, 2]))]
        self.members = [
            Variable("first", rng.choice(INTEGERS)),
            Variable("second[{}]", rng.choice(INTEGERS), 3),
            Variable("third", rng.choice(INTEGERS).with_width(rng.choice([1, 2, 4]))),
        ]


class Generator(Statements):
    def __init__(self, seed):
        rng = random.Random(seed)
        super().__init__(rng, Style(rng))
        self.seed = seed
        self.max_items = MAX_ITEMS

    def kernel(self):
        tree = [f"// seed {self.seed}"]
        if self.style.structs:
            members = " ".join(f"{one.type} {one.pattern.format(one.length)};" for one in self.style.members)
            tree += [f"typedef struct {{ {members} }} Record{self.seed};", f"#define Record Record{self.seed}"]
        tree += [self.helper(f"helper{self.seed}_{number}") for number in range(self.style.helper_count)]

        outputs, own_elements = zip(*(self.output(f"out{number}") for number in range(self.pick(1, 2, 3))), strict=True)
        parameters = "PARAMETERS, local ulong* scratch, global uint* sums, global uint* counters, global uint* rows"
        parameters += "".join(f", global {one.type}* {one.name}" for one in outputs)
        required = self.local_size(self.pick(1, 2, 3)) if self.style.uses_groups and self.chance(0.25) else None
        if required:
            tree.append(f"__attribute__((reqd_work_group_size{(*required, 1, 1)[:3]}))")
        tree.append(f"kernel void k{self.seed}({parameters}) {{")
        scope = Scope().declaring(*own_elements, CHECKSUM)
        start = [*self.positions(), "uint h = i;"]
        if self.style.has_barriers:
            start += self.local_memory()
            scope = scope.declaring(
                *(Variable(f"{name}[lid]", element, is_private=False) for name, element in self.style.local_arrays)
            )
        tree += [["  " + line for line in start], self.body(scope, self.pick(5, 10, 16)), "  sums[i] = h;", "}"]
        if self.style.structs:
            tree.append("#undef Record")
        return Kernel(self.seed, tree, list(outputs), [self.launch(required) for _ in range(5)])

    def positions(self):
        return ["ITEM;", *(["GROUP;"] if self.style.uses_groups else [])]

    def body(self, scope, budget):
        self.budget = budget
        statements, known = Block(), len(scope.variables)
        for _ in range(self.random.randint(2, 4)):
            declaration, scope = self.declaration(scope)
            statements.append(declaration)
        while self.budget > 0:
            statements.append(self.statement(scope))
        statements += [self.observation(scope, one) for one in scope.variables[known:]]
        return statements

    def helper(self, name):
        result, parameters = self.any_type(), [self.any_type() for _ in range(self.pick(0, 1, 2))]
        variables = [Variable(f"p{number}", one) for number, one in enumerate(parameters)]
        scope = Scope(is_converged=False, result=result, depth=1, loop_depth=1).declaring(CHECKSUM, *variables)
        attribute = self.pick("", "__attribute__((noinline)) ")
        declared = "".join(f", {one.type} {one.pattern}" for one in variables)
        tree = [
            f"{attribute}{result} {name}(PARAMETERS, uint* checksum{declared}) {{",
            ["  " + line for line in (*self.positions(), "uint h = *checksum;")],
            self.body(scope, 4),
            "  *checksum = h;",
            f"  return {self.value(scope, result)};",
            "}",
        ]
        self.helpers.append((name, result, parameters))
        return tree

    def output(self, name):
        """A buffer, and a variable for the elements of it that belong to one work-item."""
        element, length = self.any_type(), self.pick(1, 1, 1, 2, 3)
        index_type = self.pick("int", "uint", "size_t")
        i, n = f"({index_type})i", f"({index_type})n"
        if length > 1:
            index, extra = self.pick(f"{length} * {i} + {{}}", f"{{}} * {n} + {i}"), 0
        else:
            indices = [
                (i, 0),
                (f"{i} + 3", 3),
                (f"{n} - 1 - {i}", 0),
                (f"({i} + a % 7) % {n}", 0),
                (f"{i} * 1009 % {n}", 0),
            ]
            indices += [(f"{i} ^ 1", 1), ("(uchar)(i + 250)", 256), ("(char)(i + 120) + 128", 256)]
            index, extra = self.pick((i, 0), *indices)
            if extra == 256:  # only that many work-items have indices of their own
                self.max_items = 256
        return Output(name, element, length, extra), Variable(
            f"{name}[{index}]", element, length * (length > 1), is_private=False
        )

    def local_memory(self):
        """Declares it, and gives every element a value before any work-item can return."""
        lines = ["local uint tally[2];", "if (lid == 0) tally[0] = tally[1] = 0;"]
        for number, (name, element) in enumerate(self.style.local_arrays):
            is_parameter = number == 0 and self.chance(0.4)
            declared = f"* {name} = (local {element}*)scratch" if is_parameter else f" {name}[{MAX_GROUP_SIZE}]"
            lines += [f"local {element}{declared};", f"{name}[lid] = i * {2 * number + 3};"]
        return lines

    def local_size(self, dimensions):
        while True:
            width = self.pick(1, 2, 3, 4, 7, 8, 12, 15, 16, 17, 24, 32, 33, 48, 64, 100, 128, 256)
            local = (width, self.pick(1, 2, 3, 4), self.pick(1, 2))[:dimensions]
            if math.prod(local) <= MAX_GROUP_SIZE:
                return local

    def launch(self, required):
        dimensions = len(required) if required else self.pick(1, 1, 1, 2, 2, 3)
        while True:
            local = required or self.local_size(dimensions)
            groups = (self.pick(1, 2, 3, 5), self.pick(1, 2, 3), self.pick(1, 2))
            size = tuple(one * count for one, count in zip(local, groups, strict=False))
            if math.prod(size) <= self.max_items:
                break
        # With the large offsets, a global id wraps around as an int or a uint.
        offsets = (0, 0, 5, 250) if self.style.has_small_offsets else (65530, 2**31 - 7, 2**32 - 5, 2**40 + 3)
        offset = (self.pick(*offsets), self.pick(0, 3), self.pick(0, 1))[:dimensions]
        numbers = self.random.getrandbits(32), self.random.getrandbits(self.pick(3, 32)), self.pick(0, 1, 3, 4, 5)
        return Launch(size, local if self.style.uses_groups or self.chance(0.3) else None, offset, *numbers)


def generate(seed):
    return Generator(seed).kernel()


def program_of(kernels):
    return PRELUDE + "".join(kernel.source for kernel in kernels)
