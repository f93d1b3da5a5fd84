"""The sub-group and work-group functions that clang's opencl-c.h declares, and the specification's model of each."""

import functools
import re
import shutil
from typing import NamedTuple

import numpy as np
import rigs
from opencl_types import Type

ADDITIONS = "extended_types shuffle shuffle_relative ballot non_uniform_vote non_uniform_arithmetic clustered_reduce"
EXTENSIONS = ["cl_khr_subgroups", "cl_intel_subgroups", *(f"cl_khr_subgroup_{name}" for name in ADDITIONS.split())]
OPERATIONS = {"add": np.add, "mul": np.multiply, "min": np.minimum, "max": np.maximum}
OPERATIONS |= {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
SCAN = re.compile(r"(reduce|scan_inclusive|scan_exclusive)_(logical_)?(\w+)$")


class Function(NamedTuple):
    name: str
    result: Type
    parameters: tuple[Type, ...]

    def __str__(self):
        return f"{self.name}({', '.join(map(str, self.parameters))})"

    @property
    def reached_by(self):
        """Who must reach a call together: a whole "work_group" or "sub_group", or any "item"."""
        if self.name.startswith("work_group"):
            return "work_group"
        is_uniform = re.match(r"intel|sub_group_(all|any|broadcast$|reduce|scan)", self.name)
        return "sub_group" if is_uniform else "item"

    @property
    def is_logical(self):
        """Whether any result but 0 means true."""
        return bool(re.search(r"_(all|any|elect|all_equal|inverse_ballot|bit_extract)$|logical", self.name))


def parse_type(text):
    element, width = re.fullmatch(r"([a-z_]+)(\d*)", text.split()[0]).groups()
    return Type(element, int(width or 1))


@functools.cache
def every_function():
    """Without the barriers and Intel's block reads and writes, which kernels/by_hand.cl has."""
    clang = shutil.which("clang") or rigs.missing("clang", "there is no clang to read opencl-c.h with")
    options = ["-x", "cl", "-cl-std=CL2.0", "-target", "spir64", "-Xclang", "-cl-ext=-all,+cl_khr_fp16,+cl_khr_fp64"]
    options += [f"-D{name}=1" for name in EXTENSIONS]
    text = rigs.succeed(clang, *options, "-cl-no-stdinc", "-include", "opencl-c.h", "-E", "-P", "-", input="")
    declarations = re.findall(
        r"(\w+)\s+(\w*(?:sub|work)_group\w*)\s*\((.*?)\);", re.sub(r"__attribute__\(\(\w+\)\)", "", text)
    )
    return [
        Function(name, parse_type(result), tuple(parse_type(one) for one in given.split(",") if one.strip() != "void"))
        for result, name, given in declarations
        if not re.search("barrier|block|pipe|kernel|rotate|async", name)
    ]


class Meeting(NamedTuple):
    """The work-items of one sub-group, or of one work-group, that reach a call together."""

    ids: np.ndarray  # their ids within it, in order
    number: int  # the sub-group's id
    max_size: int  # of a sub-group
    shape: tuple[int, int, int]  # of the work-group

    @property
    def items(self):
        return int(np.prod(self.shape))

    def values_at(self, x, indices):
        """The x of other work-items, and whether each of those is there."""
        indices = indices.astype("i8")
        places = np.searchsorted(self.ids, indices).clip(max=len(self.ids) - 1)
        return x[places], self.ids[places] == indices

    def bits(self, ballots):
        """A row for each work-item, with the bits of its ballot that can stand for a work-item."""
        return (ballots[:, :1] >> np.arange(self.max_size)) & 1


def as_ballots(bits):
    ballots = np.zeros((len(bits), 4), "u4")
    ballots[:, 0] = (bits.astype("u8") << np.arange(bits.shape[1], dtype="u8")).sum(axis=1)
    return ballots


def identity(operation, dtype):
    lowest, highest = (-np.inf, np.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.array({"mul": 1, "min": highest, "max": lowest, "and": -1}.get(operation, 0)).astype(dtype)


def scan(name, meeting, x, cluster_size=None):
    kind, logical, operation = SCAN.search(name).groups()
    x = (x[:, 0] != 0).astype("i4") if logical else x[:, 0]
    if kind == "reduce":
        clusters = meeting.ids // (cluster_size[0, 0] if cluster_size is not None else 1024)
        totals = {one: OPERATIONS[operation].reduce(x[clusters == one], dtype=x.dtype) for one in set(clusters)}
        return np.array([totals[one] for one in clusters])
    inclusive = OPERATIONS[operation].accumulate(x, dtype=x.dtype)
    return inclusive if kind == "scan_inclusive" else np.insert(inclusive[:-1], 0, identity(operation, x.dtype))


def intel_shift(meeting, lower, upper, indices):
    (low, is_there), (high, _) = (meeting.values_at(x, indices % meeting.max_size) for x in (lower, upper))
    return np.where((indices < meeting.max_size)[:, None], low, high), is_there


def group_broadcast(meeting, x, *position):
    index = sum(
        one[:, 0].astype("i8") * stride for one, stride in zip(position, np.cumprod([1, *meeting.shape]), strict=False)
    )
    value, is_there = meeting.values_at(x, index)
    return value, is_there & (np.prod(meeting.shape[len(position) :]) == 1)


def lane_mask(compare):
    return lambda m: as_ballots(compare(np.arange(m.max_size), m.ids[:, None]))


def count_bits(compare):
    return lambda m, ballot: (m.bits(ballot) * compare(np.arange(m.max_size), m.ids[:, None])).sum(axis=1)


# Each takes the meeting, and a row of each argument for each work-item. It returns the results, or a pair of the
# results and whether each is defined. The keys are the names without "sub_group_", "non_uniform_" and "get_".
MODELS = {
    "max_size": lambda m: m.max_size,
    "size": lambda m: min(m.max_size, m.items - m.number * m.max_size),
    "num_sub_groups": lambda m: -(-m.items // m.max_size),
    "enqueued_num_sub_groups": lambda m: -(-m.items // m.max_size),
    "id": lambda m: m.number,
    "local_id": lambda m: m.ids,
    "all": lambda m, x: x.all(),
    "any": lambda m, x: x.any(),
    "work_group_all": lambda m, x: x.all(),
    "work_group_any": lambda m, x: x.any(),
    "all_equal": lambda m, x: (x == x[0]).all(),
    "elect": lambda m: m.ids == m.ids[0],
    "broadcast": lambda m, x, index: m.values_at(x, index[:, 0]),
    "broadcast_first": lambda m, x: x[0, 0],
    "work_group_broadcast": group_broadcast,
    "shuffle": lambda m, x, index: m.values_at(x, index[:, 0]),
    "shuffle_xor": lambda m, x, mask: m.values_at(x, m.ids ^ mask[:, 0]),
    "shuffle_up": lambda m, x, delta: m.values_at(x, m.ids - delta[:, 0]),
    "shuffle_down": lambda m, x, delta: m.values_at(x, m.ids + delta[:, 0]),
    "intel_shuffle": lambda m, x, index: m.values_at(x, index[:, 0]),
    "intel_shuffle_xor": lambda m, x, mask: m.values_at(x, m.ids ^ mask[:, 0]),
    "intel_shuffle_up": lambda m, before, x, delta: intel_shift(m, before, x, m.ids + m.max_size - delta[:, 0]),
    "intel_shuffle_down": lambda m, x, after, delta: intel_shift(m, x, after, m.ids + delta[:, 0]),
    "ballot": lambda m, x: as_ballots(np.isin(np.arange(32), m.ids[x[:, 0] != 0])[None].repeat(len(x), axis=0)),
    "inverse_ballot": count_bits(np.equal),
    "ballot_bit_extract": lambda m, ballot, index: (ballot[:, 0] >> index[:, 0]) & 1,
    "ballot_bit_count": lambda m, ballot: m.bits(ballot).sum(axis=1),
    "ballot_inclusive_scan": count_bits(np.less_equal),
    "ballot_exclusive_scan": count_bits(np.less),
    "ballot_find_lsb": lambda m, ballot: (m.bits(ballot).argmax(axis=1), m.bits(ballot).any(axis=1)),
    "ballot_find_msb": lambda m, ballot: (
        m.max_size - 1 - m.bits(ballot)[:, ::-1].argmax(axis=1),
        m.bits(ballot).any(axis=1),
    ),
    "eq_mask": lane_mask(np.equal),
    "ge_mask": lane_mask(np.greater_equal),
    "gt_mask": lane_mask(np.greater),
    "le_mask": lane_mask(np.less_equal),
    "lt_mask": lane_mask(np.less),
}


def model(function, meeting, arguments):
    """A row of results for each work-item, and whether the specification defines each row."""
    if SCAN.search(function.name):
        found = scan(function.name, meeting, *arguments)
    else:
        found = MODELS[re.sub("sub_group_|non_uniform_|get_", "", function.name)](meeting, *arguments)
    results, is_defined = found if isinstance(found, tuple) else (found, True)
    results = np.asarray(results != 0 if function.is_logical else results).astype(function.result.dtype)
    return results if results.ndim == 2 else results.reshape(-1, 1), is_defined
