"""One OpenCL C source as a PyTorch operator with a gradient. It runs on CUDA and CPU tensors, and under torch.compile.

It needs PyTorch 2.4 or later, and clang. A bundle from `gpushim pack` in place of the source needs no clang.
"""

from functools import cache
from typing import Any

import gpushim
import torch

SOURCE = """
kernel void swish(global const real* x, global real* y, real beta) {
  size_t i = get_global_id(0);
  y[i] = x[i] / (1 + exp(-beta * x[i]));
}

kernel void swish_gradient(global const real* x, global const real* from_y, global real* to_x, real beta) {
  size_t i = get_global_id(0);
  real gate = 1 / (1 + exp(-beta * x[i]));
  to_x[i] = from_y[i] * gate * (1 + beta * x[i] * (1 - gate));
}
"""
TYPE_NAMES = {torch.float32: "float", torch.float64: "double"}


@cache
def program_for(device: torch.device, dtype: torch.dtype) -> gpushim.Program:
    if dtype not in TYPE_NAMES:
        raise TypeError(f"swish takes float32 or float64, not {dtype}")
    return gpushim.load(SOURCE, "host" if device.type == "cpu" else str(device), defines={"real": TYPE_NAMES[dtype]})


# A launch goes on PyTorch's current stream, so it needs no synchronization, and CUDA graphs can capture it.
@torch.library.custom_op("example::swish", mutates_args=())
def swish(x: torch.Tensor, beta: float) -> torch.Tensor:
    y = x.new_empty(x.shape)
    program_for(x.device, x.dtype).swish(x.contiguous(), y, beta, size=x.numel())
    return y


# The gradient is an operator too, so that torch.compile can trace the backward pass without running it.
@torch.library.custom_op("example::swish_gradient", mutates_args=())
def swish_gradient(x: torch.Tensor, from_y: torch.Tensor, beta: float) -> torch.Tensor:
    to_x = x.new_empty(x.shape)
    program_for(x.device, x.dtype).swish_gradient(x.contiguous(), from_y.contiguous(), to_x, beta, size=x.numel())
    return to_x


def save_for_gradient(ctx: Any, inputs: tuple[torch.Tensor, float], output: torch.Tensor) -> None:
    x, ctx.beta = inputs
    ctx.save_for_backward(x)


def backward(ctx: Any, from_y: torch.Tensor) -> tuple[torch.Tensor, None]:
    (x,) = ctx.saved_tensors
    return swish_gradient(x, from_y, ctx.beta), None


# These tell torch.compile the shape of each result.
swish.register_fake(lambda x, beta: x.new_empty(x.shape))
swish_gradient.register_fake(lambda x, from_y, beta: x.new_empty(x.shape))
swish.register_autograd(backward, setup_context=save_for_gradient)


def loss(x: torch.Tensor) -> torch.Tensor:
    return swish(2 * x, 1.5).square().sum()


def loss_in_pytorch(x: torch.Tensor) -> torch.Tensor:
    return (2 * x * torch.sigmoid(1.5 * 2 * x)).square().sum()


def main() -> None:
    for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
        x = torch.randn(64, 100, device=device, requires_grad=True)
        expected = loss_in_pytorch(x)
        expected_gradient = torch.autograd.grad(expected, x)
        for name, function in {"eager": loss, "compiled": torch.compile(loss, fullgraph=True)}.items():
            found = function(x)
            torch.testing.assert_close(found, expected)
            torch.testing.assert_close(torch.autograd.grad(found, x), expected_gradient)
            print(f"{device}, {name}: the loss and its gradient agree with PyTorch's")


if __name__ == "__main__":
    main()
