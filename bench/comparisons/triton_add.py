"""The kernel of tensors.py, in Triton. It has a file of its own, since it cannot be defined where Triton is missing."""

from typing import Any

import triton
import triton.language as tl


@triton.jit
def add(a: Any, x: Any, y: Any, block: tl.constexpr) -> None:
    at = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(y + at, tl.load(y + at) + a * tl.load(x + at))
