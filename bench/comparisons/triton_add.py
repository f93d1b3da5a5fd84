"""The kernel of tensors.py, in Triton. It has a file of its own, since it cannot be defined where Triton is missing."""

import triton
import triton.language as tl


@triton.jit
def add(a: tl.tensor, x: tl.tensor, y: tl.tensor, block: tl.constexpr) -> None:
    at = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(y + at, tl.load(y + at) + a * tl.load(x + at))
