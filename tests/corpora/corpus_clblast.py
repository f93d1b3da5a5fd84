"""CLBlast's routines, assembled from the strings in its library the way it does, with the common header first."""

import functools

import numpy as np
import packages
from programs import Launch, Program

N = 64  # the side of every matrix


@functools.cache
def strings():
    return packages.strings(packages.unpacked("libclblast1"))


def routine(name, marks, launches, defines, precision=32):
    """`marks` finds the strings, and `defines` stands for what CLBlast's tuner would choose."""

    def text():
        return "\n".join(packages.shortest_with(strings(), mark) for mark in ["#define PRECISION", *marks.split(",")])

    return Program(name, text, launches, VALUES, [f"PRECISION={precision}", *defines.split()], fp16=precision == 16)


VALUES = {
    r"\w*offsets": np.array([0, N * N], "i4"),
    "(arg_)?alpha|arg_value": (1.5, -0.5),
    "arg_beta": (0.25, 0.75),
    r"\w*offset|a_rotated|parameter|k[lu]\w*|upper|lower|diagonal_imag_zero|is_transposed|is_rowmajor": 0,
    r"\w*inc|\w*conjugate|is_upper|\w*unit_diagonal|c_transpose": 1,
    r"\w*_stride": N * N,
    r"src_(one|two|dim)": N - 3,
    r"m|n|max[12]|kSize[MNK]|\w*ld|lda|dest_dim|\w*_(one|two)": N,
}

IMAGE = {
    "input_[hw]|output_[hw]": 8,
    "channels": 2,
    "kernel_[hw]": 3,
    r"(pad|stride|dilation|gcd|dilation_bez)_[hw]": 1,
    "stride_bez_[hw]": 0,
    "num_patches": 64,
    "num_kernels": 16,
    "patch_size": 18,
}

VECTOR = {"n": 1024}
LEVEL_1 = [Launch(".*Batched", (256, 2), (64, 1), VECTOR), Launch(".*", (256,), (64,), VECTOR)]
LEVEL_1_TUNING = "VW=2 WPT=2"
REDUCTION = [Launch(".*Epilogue", (64,), (64,)), Launch(".*", (128 * 64,), (64,), {"n": 10000})]
SQUARE = Launch(".*", (N, N), (8, 8))
GEMM = Launch(".*", (N // 4, N // 4), (8, 8))
GEMM_TUNING = "MWG=32 NWG=32 KWG=16 KWI=2 VWM=2 VWN=4 SA=1 SB=1"
DIRECT_TUNING = "WGD=16 VWMD=2 VWND=2"
GEMM_PARTS = "InitAccRegisters(),void XgemmBody("
DOMINANT = (np.random.default_rng(0).uniform(-0.1, 0.1, (N, N)) + 2 * np.eye(N)).astype("f4").ravel()
INVERSE = {"src": DOMINANT, "outer_block_size|block_size": N, "current_size": 16, "num_pages": 2, "unit_diagonal": 0}

PROGRAMS = [
    routine("gemm", GEMM_PARTS, [GEMM], GEMM_TUNING),
    routine(
        "syrk-complex",
        GEMM_PARTS,
        [Launch("XgemmUpper", GEMM.global_size, (8, 8))],
        f"{GEMM_TUNING} ROUTINE_SYRK",
        3232,
    ),
    routine(
        "gemm-direct", "void XgemmDirectNN(", [Launch(".*(NN|TT)", (32, 32), (8, 8), {"kSize.": 61})], DIRECT_TUNING, 64
    ),
    routine(
        "gemm-batched",
        f"void XgemmDirectNN(,{GEMM_PARTS},void XgemmBatched(",
        [Launch("Xgemm(Direct)?Batched(NT)?", (N, N, 2), (8, 8, 1))],
        "ROUTINE_GEMMBATCHED",
    ),
    routine(
        "convgemm",
        "void XgemmDirectNN(,void XconvgemmFlip(",
        [Launch("Xconvgemm.*", (64, 16, 1), (8, 8, 1), IMAGE)],
        "ROUTINE_CONVGEMM",
    ),
    routine(
        "invert",
        "void FillMatrix(,void InvertDiagonalBlock(,void TripleMatMul16Part1Lower(",
        [Launch("InvertDiagonalBlock", (N,), (16,), INVERSE), Launch("TripleMatMul16Part1.*", (4, 8), (4, 4), INVERSE)],
        "ROUTINE_INVERT",
    ),
    routine(
        "trsv",
        "void trsv_forward(",
        [
            Launch("trsv.*", (32,), (32,), {"n": 32, "A": DOMINANT, "is_unit_diagonal": 0}),
            Launch("Xgemv.*", (N,), (N,)),
        ],
        "ROUTINE_TRSV WPT3=8 VW3=2",
    ),
    routine(
        "matrices",
        "void SymmLowerToSquared(",
        [
            # From a source that is smaller than its target, this one would copy local memory that nothing wrote.
            Launch("TransposeMatrix", (N, N), (8, 8), {"src_(one|two)": N}),
            Launch("(Copy|Transpose)(Pad)?Matrix(Fast)?|Symm.*", (N, N), (8, 8)),
        ],
        "ROUTINE_SYMM PADTRA_PAD=1",
    ),
    routine("ger-complex", "void Xger(", [SQUARE], "ROUTINE_GERC", 6464),
    routine("her-complex", "void Xher(", [SQUARE], "ROUTINE_HER", 3232),
    routine("her2", "void Xher2(", [SQUARE], "ROUTINE_SYR2"),
    routine("im2col", "void Xim2colKernelFlip(", [Launch(".*", (8, 16), (8, 8), IMAGE)], ""),
    routine("col2im", "void Xcol2imKernelFlip(", [Launch(".*", (8, 16), (8, 8), IMAGE)], ""),
    routine("axpy", "void Xaxpy(", LEVEL_1, LEVEL_1_TUNING),
    *(routine(name, f"void X{name}(", LEVEL_1[1:], LEVEL_1_TUNING, 64) for name in ("swap", "scal", "copy", "had")),
    routine("dot-complex", "void Xdot(", REDUCTION, "", 3232),
    *(routine(name, f"void X{name}(", REDUCTION, f"ROUTINE_{name.upper()}") for name in ("nrm2", "asum", "amax")),
    routine("gemm-half", GEMM_PARTS, [GEMM], GEMM_TUNING, 16),
    routine(
        "gemm-direct-half",
        "void XgemmDirectNN(",
        [Launch(".*(NN|TT)", (32, 32), (8, 8), {"kSize.": 61})],
        DIRECT_TUNING,
        16,
    ),
    routine("gemv-half", "void trsv_forward(", [Launch("Xgemv.*", (N,), (N,))], "WPT3=8 VW3=2", 16),
    routine(
        "matrices-half",
        "void SymmLowerToSquared(",
        [Launch("(Copy|Transpose)(Pad)?Matrix(Fast)?|Symm.*", (N, N), (8, 8), {"src_(one|two)": N})],
        "ROUTINE_SYMM PADTRA_PAD=1",
        16,
    ),
    routine("ger-half", "void Xger(", [SQUARE], "ROUTINE_GER", 16),
    routine("axpy-half", "void Xaxpy(", LEVEL_1, "VW=8 WPT=2", 16),
    *(
        routine(f"{name}-half", f"void X{name}(", REDUCTION, f"ROUTINE_{name.upper()}", 16)
        for name in ("dot", "nrm2", "asum", "amax")
    ),
]
