"""Seeded random OpenCL C kernels, whose results on `host` must equal those of an unoptimised build, bit for bit.

The kernels have no races and no undefined behaviour. `generator.py` writes one for each seed, `reference.py` runs it
with none of gpushim's code, and `checking.py` compares the two. `python3 tests/cross/random_kernels --help` says how to
run a range of seeds, and how to reduce a kernel that fails.
"""
