"""How a corpus describes each program: where its text comes from, and how its kernels are launched."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

OWN_KERNELS = Path(__file__).resolve().parent / "kernels"


@dataclass
class Launch:
    """How to run the kernels whose names match `kernels`.

    `values` maps patterns of parameters' names to a number, to a NumPy array for a buffer, or to a tuple for a vector.
    The first match counts, and the program's own values follow. Other buffers hold random numbers.
    """

    kernels: str
    global_size: tuple
    local_size: tuple | None = None
    values: dict = field(default_factory=dict)
    clears: bool = False  # its whole job is to write zeros
    tolerance_factor: float = 1


@dataclass
class Program:
    """The first launch that matches a kernel is used. A kernel that matches none is only compiled."""

    name: str
    text: Callable[[], str]
    launches: list = field(default_factory=list)
    values: dict = field(default_factory=dict)
    defines: list = field(default_factory=list)
    includes: Callable[[], Path] | None = None
    fp16: bool = False  # its launches need cl_khr_fp16, which PoCL lacks, so Intel's CPU runtime is the reference

    def args(self, folder):
        """Saves the text, and returns the command-line arguments for the file and its options."""
        file = folder / "program.cl"
        file.write_text(self.text())
        return [file, *(f"-D{define}" for define in self.defines), *(["-I", self.includes()] if self.includes else [])]
