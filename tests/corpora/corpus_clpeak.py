"""clpeak's one program. Its 24-bit kernels are not run: they overflow 24 bits, and then each device may differ."""

import packages
from programs import Launch, Program


def text():
    return packages.shortest_with(packages.strings(packages.unpacked("clpeak")), "__kernel")


# The float kernels start from the local id, and soon reach infinity. From small negative numbers they stay finite.
SMALL_STARTS = "get_local_id(axis)=(-1e-5f * (1 + get_global_id(axis)))"

PROGRAMS = [
    Program("integers", text, [Launch("global_bandwidth.*|compute_integer.*", (128,), (32,), {"_A": 4})]),
    Program(
        "floats",
        text,
        [Launch("compute_[sd]p.*", (64,), (32,), {"_A": 1.3}, tolerance_factor=10)],
        defines=[SMALL_STARTS],
    ),
    # A driver need not fuse mad, and in half that shows after thousands of steps. With fma every bit must agree.
    Program(
        "halves",
        lambda: text().replace("mad(", "fma("),
        [Launch("compute_hp.*", (64,), (32,), {"_B": 1.3}, tolerance_factor=0)],
        defines=[SMALL_STARTS],
        fp16=True,
    ),
]
