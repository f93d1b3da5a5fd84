"""The numeric types of OpenCL C, and how NumPy holds them."""

from typing import NamedTuple

import numpy as np

NUMBERS = {"char": "i1", "short": "i2", "int": "i4", "long": "i8", "float": "f4", "double": "f8", "half": "f2"}
NUMBERS |= {"uchar": "u1", "ushort": "u2", "uint": "u4", "ulong": "u8", "size_t": "u8", "cl_mem_fence_flags": "u4"}


class Type(NamedTuple):
    element: str
    width: int = 1
    space: str | None = None  # the address space that it points to; None unless it is a pointer
    spelling: str = ""  # as a declaration has it, with any qualifiers

    def __str__(self):
        return self.spelling or self.value

    @property
    def value(self):
        """The type's name, or that of what it points to."""
        return self.element + (str(self.width) if self.width > 1 else "")

    @property
    def dtype(self):
        return np.dtype(NUMBERS[self.element])

    @property
    def slots(self):
        """How many lanes it takes in memory."""
        return 4 if self.width == 3 else self.width
