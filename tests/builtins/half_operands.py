"""The test inputs for functions of half: every half for one argument, and special, hard and random ones for several."""

import functools

import numpy as np
from operands import column

COUNT = 1 << 16
EVERY_HALF = np.arange(COUNT, dtype="u2").view("f2")


def special_halves():
    tiny = 2.0**-24
    sizes = [
        0,
        tiny,
        2 * tiny,
        3 * tiny,
        2.0**-14 - tiny,
        2.0**-14,
        1e-3,
        0.1,
        0.25,
        0.5,
        1 - 2.0**-11,
        1,
        1 + 2.0**-10,
    ]
    sizes += [1.5, np.pi / 2, 2, 2.5, 3, np.pi, 6, 7, 10, 40.5, 100, 256, 1023.5, 1025, 2048, 32768, 65504]
    sizes += [np.inf, np.nan]
    return np.array([*sizes, *(-size for size in sizes)], "f2")


@functools.cache
def half_columns():
    """Three columns, whose rows are the arguments of one call."""
    random, specials, part = np.random.default_rng(16), special_halves(), 4096
    pairs = [np.repeat(specials, len(specials)), np.tile(specials, len(specials)), random.choice(specials, part)]
    # Many of these products are ties between two halves, which an addend too small for a float to keep must break.
    ties = [random.integers(16, 32, part) * 2 + 1, random.integers(32, 64, part) * 2 + 1]
    ties.append(random.choice([-1, 1], part) * 2.0**-24)
    # Many of these quotients are ties between two subnormal halves.
    divisors = random.integers(1, 32, part)
    quotients = [divisors * random.integers(1, 32, part) * 2.0**-24, 2 * divisors, np.zeros(part)]
    moderate = random.uniform(-4, 4, (3, 5 * part))
    anything = random.choice(EVERY_HALF, (3, 8 * part))
    return np.hstack([np.array(kind, "f2") for kind in (pairs, ties, quotients, moderate, anything)])


@functools.cache
def near_halves(dtype):
    """Numbers of another type: halves, the ties between them, and the nearest numbers on each side of both."""
    random = np.random.default_rng(dtype.num)
    usual = column(dtype, 0)
    if dtype.kind != "f":
        return np.concatenate([usual, random.integers(-70000, 70000, COUNT - len(usual)).astype(dtype)])
    bits = np.concatenate([[0, 1, 0x3FF, 0x400, 0x7BFF], random.integers(0, 0x7C00, COUNT)]).astype("u2")
    halves = bits.view("f2").astype(dtype)
    ties = (halves + np.minimum((bits + 1).view("f2").astype(dtype), dtype.type(65536))) / 2
    points = np.column_stack([halves, ties, -halves, -ties])
    around = np.hstack([points, *(np.nextafter(points, dtype.type(way)) for way in (np.inf, -np.inf))])
    # The order is random, so that a stride meets every kind.
    return np.concatenate([usual, random.permutation(around.ravel()[: COUNT - len(usual)])])


def half_operands(overload, stride=1):
    """Like operands(). A stride keeps the first 4096 values, which have the special pairs, and thins out the rest."""
    inputs = [type for type in overload.parameters if not type.space]

    def values(place, type):
        if type.element != "half":
            return near_halves(type.dtype) if len(inputs) == 1 else np.resize(column(type.dtype, place), COUNT)
        if len(inputs) > 1:
            return half_columns()[place]
        if overload.name.endswith(("length", "normalize")) or stride > 1:
            return half_columns()[1]
        return EVERY_HALF

    slots = max(type.slots for type in (overload.result, *overload.parameters))
    kept = np.r_[:4096, 4096:COUNT:stride]
    return [values(place, type)[kept].reshape(-1, slots)[:, : type.width] for place, type in enumerate(inputs)]
