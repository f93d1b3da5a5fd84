"""OpenCL C's scalar and vector types."""

from typing import NamedTuple

SIZES = {
    "char": 1,
    "uchar": 1,
    "short": 2,
    "ushort": 2,
    "int": 4,
    "uint": 4,
    "long": 8,
    "ulong": 8,
    "float": 4,
    "double": 8,
}
SIGNED = {1: "char", 2: "short", 4: "int", 8: "long"}


class Type(NamedTuple):
    name: str
    width: int = 1

    def __str__(self):
        return self.name if self.width == 1 else f"{self.name}{self.width}"

    @property
    def is_real(self):
        return self.name in ("float", "double")

    @property
    def is_unsigned(self):
        return self.name.startswith("u")

    @property
    def element(self):
        return Type(self.name)

    @property
    def size(self):
        return SIZES[self.name] * (4 if self.width == 3 else self.width)

    @property
    def signed(self):
        """The signed integer type of the same shape, which a comparison of vectors gives."""
        return Type(SIGNED[SIZES[self.name]], self.width)

    @property
    def unsigned(self):
        return Type("u" + self.signed.name, self.width)

    def with_width(self, width):
        return Type(self.name, width)


INT, UINT, ULONG, FLOAT = Type("int"), Type("uint"), Type("ulong"), Type("float")
SCALARS = [Type(name) for name in SIZES]
INTEGERS = [one for one in SCALARS if not one.is_real]
WIDTHS = [2, 3, 4, 8, 16]


def as_bits(value_type, text):
    """A scalar's bits, as a uint. All NaNs give the same, since their sign and payload are unspecified."""
    if value_type.is_real:
        text = f"bits_of_{value_type}({text})"
    return f"fold((ulong){text})" if value_type.size == 8 else f"(uint){text}"
