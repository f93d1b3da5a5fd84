"""The host device's choice of machine code, and the vector registers that each target uses."""

import re

import host_targets
import pytest
import rigs
from command_line import SAXPY, as_json, buffers, succeed

X86 = ["x86-64", "x86-64-avx2", "x86-64-avx512"]

# Its constant is a vector of 64 bytes, which AVX-512 loads with an instruction that faults unless it is aligned.
WIDE_CONSTANT = """kernel void k(global int16* values) {
  values[get_global_id(0)] = (int16)(2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53);
}"""
PRIMES = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53]


def architecture(env):
    return as_json(env, "info", "--device", "host")["devices"][0]["architecture"]


def test_the_machine_code_suits_the_processor(no_driver):
    assert architecture(no_driver) == host_targets.RUNNABLE[0]


@pytest.mark.parametrize("target", X86)
def test_the_setting_chooses_a_target_whose_wide_constants_are_aligned(no_driver, target, tmp_path):
    env = no_driver | host_targets.only(target)
    (tmp_path / "k.cl").write_text(WIDE_CONSTANT)
    assert architecture(env) == target
    assert buffers(env, tmp_path / "k.cl", "k", "--global", 3, "zeros:i32:48") == [PRIMES * 3]


@pytest.mark.parametrize(("target", "widest"), [("x86-64", "xmm"), ("x86-64-avx2", "ymm"), ("x86-64-avx512", "zmm")])
def test_the_work_item_loop_uses_the_widest_registers_of_its_target(clang, target, widest, tmp_path):
    succeed(clang, "pack", SAXPY, "--targets", target, "-o", tmp_path / "saxpy.gsb")
    bundle = (tmp_path / "saxpy.gsb").read_bytes()
    (tmp_path / "saxpy.o").write_bytes(bundle[bundle.index(b"\x7fELF") :])
    assert max(re.findall(r"%([xyz]mm)", rigs.succeed("objdump", "-d", tmp_path / "saxpy.o"))) == widest
