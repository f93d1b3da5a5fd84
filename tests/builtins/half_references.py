"""The expected results for half. They are those for float, with a tighter bound, and these exact ones."""

import numpy as np
from overloads import Overload, parse_type
from references import expectations
from ulp_errors import Expected, Wide

# For a function that need not be correctly rounded. The tightest of cl_khr_fp16's bounds is 0.75, for length.
BOUND = 0.51


def nearest_half(x):
    """Rounds a Wide in one step."""
    last_place = np.ldexp(Wide(1), np.maximum(np.frexp(x)[1] - 11, -24))
    return (np.rint(x / last_place) * last_place).astype("f8").astype("f2")


def rounded(function):
    """A Wide holds any sum or product of halves that is in their range, and a quotient to far more bits than matter."""
    return lambda *arguments: Expected(nearest_half(function(*(argument.astype(Wide) for argument in arguments))))


# For each operator: a macro's body and the reference.
OPERATORS = {
    "NEGATE(a)": ("-a", rounded(np.negative)),
    "INVERT(a)": ("1.0h / a", rounded(np.reciprocal)),
    "ADD(a, b)": ("a + b", rounded(np.add)),
    "SUBTRACT(a, b)": ("a - b", rounded(np.subtract)),
    "MULTIPLY(a, b)": ("a * b", rounded(np.multiply)),
    "DIVIDE(a, b)": ("a / b", rounded(np.divide)),
    "ADD_TWICE(a, b, c)": ("a + b + c", rounded(lambda a, b, c: nearest_half(a + b) + c)),
    "FUSE(a, b, c)": ("c - a * b", rounded(lambda a, b, c: c - a * b)),
    "KEEP_APART(a, b, c)": (
        "({ __auto_type product = a * b; product + c; })",
        rounded(lambda a, b, c: nearest_half(a * b) + c),
    ),
    "CHOOSE(a, b, c)": ("a < b ? c : a", rounded(lambda a, b, c: np.where(a < b, c, a))),
}
OPERATOR_MACROS = "".join(f"#define {head} ({body})\n" for head, (body, _) in OPERATORS.items())

EXACT = {head.partition("(")[0]: reference for head, (_, reference) in OPERATORS.items()} | {
    "fma": rounded(lambda a, b, c: a * b + c),
    "mad": rounded(lambda a, b, c: a * b + c),
    "mix": rounded(lambda x, y, a: nearest_half(y - x) * a + x),
    "sqrt": rounded(np.sqrt),
}


def operator_overloads():
    types = [parse_type(f"half{width}") for width in ("", 2, 3, 4, 8, 16)]
    return [
        Overload(head.partition("(")[0], type, (type,) * (head.count(",") + 1)) for head in OPERATORS for type in types
    ]


def half_expectations(overload, arguments):
    """An Expected for each of its results."""
    if overload.name in EXACT:
        with np.errstate(all="ignore"):
            return [EXACT[overload.name](*np.broadcast_arrays(*arguments))]
    found = expectations(overload._replace(name=overload.name.removeprefix("fast_")), arguments)
    return [expected._replace(ulps=min(expected.ulps, BOUND)) for expected in found]
