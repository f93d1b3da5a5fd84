"""The reference: the kernels as `clang -O0` compiles them for this machine, with none of gpushim's code."""

import ctypes
import subprocess
from pathlib import Path

import numpy as np

from .generator import program_of
from .value_types import SCALARS, WIDTHS

HERE = Path(__file__).parent
# A kernel with undefined behaviour would prove nothing, so these end the process.
TRAPS = "signed-integer-overflow,integer-divide-by-zero,float-cast-overflow,array-bounds,null"
CONVERSIONS = "".join(
    f"#define convert_{scalar}{width}(v) __builtin_convertvector(v, {scalar}{width})\n"
    for scalar in SCALARS
    for width in WIDTHS
)
NUMBERS = range(6, 11)  # the positions of the parameters that are not pointers
SCRATCH = 11  # and that of the `local` pointer


def caller_of(kernel):
    """A function with no parameters, which calls the kernel with those in `arguments`."""
    casts = ["(global void*)"] * (SCRATCH + 4 + len(kernel.outputs))
    casts[NUMBERS.start : SCRATCH + 1] = [""] * len(NUMBERS) + ["(local void*)"]
    values = ", ".join(f"{cast}argument({position})" for position, cast in enumerate(casts))
    return f"void call_{kernel.name}(void) {{ {kernel.name}({values}); }}\n"


class Reference:
    def __init__(self, kernels, folder):
        source = (
            CONVERSIONS + program_of(kernels) + "ulong argument(int position);\n" + "".join(map(caller_of, kernels))
        )
        (folder / "reference.cl").write_text(source)
        common = ["clang", "-O0", "-w", "-fPIC", "-ffp-contract=off"]
        language = ["-cl-std=CL1.2", "-cl-opt-disable", "-cl-no-stdinc", "-include", HERE / "reference.h"]
        traps = [f"-fsanitize={TRAPS}", f"-fsanitize-trap={TRAPS}"]
        subprocess.run([*common, *language, *traps, "-c", "reference.cl"], cwd=folder, check=True)
        subprocess.run(
            [*common, "-shared", HERE / "reference.c", "reference.o", "-lm", "-o", "reference.so"],
            cwd=folder,
            check=True,
        )
        self.library = ctypes.CDLL(str(folder / "reference.so"))

    def run(self, kernel, launch, arguments, backwards=False):
        """`arguments` has arrays, numbers and None, as for gpushim's Python package, and an array for local memory."""
        words = [one.ctypes.data if isinstance(one, np.ndarray) else one or 0 for one in arguments]
        local = launch.local or (1,)
        sizes = [*(*launch.size, 1, 1)[:3], *(*local, 1, 1)[:3], *(*launch.offset, 0, 0)[:3]]
        work_item = getattr(self.library, f"call_{kernel.name}")
        self.library.launch(work_item, (ctypes.c_size_t * 9)(*sizes), (ctypes.c_uint64 * len(words))(*words), backwards)
