"""The targets of the host device, and which of them this machine runs."""

from pathlib import Path

import pytest

# Each target, best first, with the flags of /proc/cpuinfo that it needs. Linux hides those whose registers it drops.
FLAGS = {
    "x86-64-avx512": {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"},
    "x86-64-avx2": {"avx2", "fma", "bmi2"},
    "x86-64": {"sse2"},
    "aarch64": {"asimd"},
}
_PRESENT = set(Path("/proc/cpuinfo").read_text().split())
RUNNABLE = [target for target, flags in FLAGS.items() if flags <= _PRESENT]


def only(target):
    """The setting that makes `host` use the target. Skips the test if this processor cannot run it."""
    if target not in RUNNABLE:
        pytest.skip(f"this processor does not run {target}")
    return {"GPUSHIM_HOST_TARGET": target}
