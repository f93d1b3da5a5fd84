"""Runs a kernel that Triton compiles."""

import torch
import triton
import triton.language as tl


@triton.jit
def softmax_rows(source, destination, width: tl.constexpr):
    offsets = tl.program_id(0) * width + tl.arange(0, width)
    powers = tl.exp(tl.load(source + offsets))
    tl.store(destination + offsets, powers / tl.sum(powers))


torch.manual_seed(1)
rows = torch.randn(64, 128).cuda()
result = torch.empty_like(rows)
for _ in range(25):
    softmax_rows[(64,)](rows, result, width=128)
print(result[3, 5].item().hex(), torch.allclose(result, rows.softmax(dim=1)))
