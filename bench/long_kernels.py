"""Kernels of any length, for scaling.py. Each repeats one kind of line, with other constants each time."""

from typing import NamedTuple


class Kind(NamedTuple):
    line: str  # {n} is the line's number
    length: int  # of the shorter kernel, in lines


KINDS = {
    "integer arithmetic": Kind("h = (h + {n}) ^ (h >> 3);", 500),
    "float arithmetic": Kind("x = x * y + {n}.5f; y = y - x * 0.{n}f;", 500),
    "loads and stores": Kind("out[i + {n} * stride] = in[i + {n} * stride] * x + {n};", 500),
    "updates in place": Kind("out[i * stride + {n}] += in[i + {n}] * x;", 500),
    "maths calls": Kind("x = sin(x + {n}) + pow(y, x);", 50),
    "branches": Kind("if (in[i + {n}] > x) {{ out[i + {n} * stride] = x; x += y; }} else {{ h += {n}; }}", 200),
    "integer divisions": Kind("h = h / (stride + {n}) + i % (h + {n});", 200),
    "a private array": Kind("table[(h + {n}) % 16] += x; x = table[{n} % 16] * y;", 500),
    "calls of a helper": Kind("h = scramble(h, {n});", 200),
    "loops": Kind("for (int j = 0; j < stride; ++j) x = x * in[j + {n}] + y;", 50),
    "barriers": Kind(
        "shared[me] = x; barrier(CLK_LOCAL_MEM_FENCE); x += shared[(me + {n}) % 64]; barrier(CLK_LOCAL_MEM_FENCE);", 50
    ),
}

KERNEL = """
uint scramble(uint h, uint key) {{
  h = rotate(h ^ key, 13u) * 5 + key;
  return h & 1 ? h ^ (h >> 16) : h * 0x85ebca6b;
}}

kernel void long_kernel(global float* out, global const float* in, local float* shared, int stride) {{
  int i = get_global_id(0), me = get_local_id(0);
  float x = in[i], y = in[i + 1], table[16] = {{0}};
  uint h = as_uint(x);
  {lines}
  out[i] = x + y + h;
}}
"""


def long_kernel(kind: str, count: int) -> str:
    return KERNEL.format(lines="\n  ".join(KINDS[kind].line.format(n=number + 1) for number in range(count)))
