"""half as a type of the language: in arguments, structs, local memory and printf, and its instructions."""

import re

import devices
import numpy as np
import pytest
import rigs
from evaluation import HALF_PRELUDE
from half_operands import EVERY_HALF

on_each_device = pytest.mark.parametrize("name", devices.BASELINE_IS_EXHAUSTIVE)


def run(name, source, folder, *arguments):
    """Runs the kernel `test`, whose first argument is saved. Returns that and what the kernel printed."""
    (folder / "test.cl").write_text(HALF_PRELUDE + source)
    command = [rigs.COMMAND, "run", "test.cl", "test", "--save=0=out.npy", *arguments]
    printed = rigs.succeed(*command, env=devices.device(name).env, cwd=folder)
    return np.load(folder / "out.npy"), printed


@on_each_device
def test_halves_arrive_as_arguments_and_are_printed(name, tmp_path):
    source = r"""
        typedef struct { char tag; half scale; half3 shift; half last; } Settings;
        kernel void test(global half* out, char pad, half one, half2 two, half3 three, Settings settings, half16 many) {
          out[0] = one + pad;
          vstore2(two, 0, out + 1);
          vstore3(three, 0, out + 3);
          vstore3(settings.shift * settings.scale + settings.last, 0, out + 6);
          vstore16(many, 0, out + 9);
          printf("%.3f %v2hg %.1v3hf %d\n", one, two, three, settings.tag); }"""
    np.save(tmp_path / "out.npy", np.zeros(25, "f2"))

    def packed(*values):
        return np.array(values, "f2").tobytes().hex()

    settings = "0700" + packed(0.5, 0, 0, 2, 4, 6, 0, 100, 0, 0, 0)
    arguments = [3, 0.1, *(f"bytes:{data}" for data in (packed(-2, 65504), packed(4, 5, 6, 0), settings))]
    out, printed = run(name, source, tmp_path, "--global", 1, "out.npy", *arguments, f"bytes:{packed(*range(16))}")
    assert out.tolist() == [np.float16(0.1) + np.float16(3), -2, 65504, 4, 5, 6, 101, 102, 103, *range(16)]
    assert "0.100 -2,65504 4.0,5.0,6.0 7\n" in printed


@on_each_device
def test_halves_are_kept_in_local_memory_and_across_barriers(name):
    source = f"""{HALF_PRELUDE}
        kernel void test(global half* x) {{
          local half sums[64];
          size_t i = get_global_id(0), item = get_local_id(0);
          half own = x[i] * 3.0h, history[3] = {{own, own + 1, own + 2}};
          half3 powers = (half3)(1, own, own * own);
          sums[item] = x[i];
          for (int step = 32; step > 0; step /= 2) {{
            barrier(CLK_LOCAL_MEM_FENCE);
            if (item < step) sums[item] += sums[item + step];
            powers *= 0.9h;
          }}
          barrier(CLK_LOCAL_MEM_FENCE);
          x[i] = sums[0] - own + history[item % 3] + powers.z; }}"""
    x = np.random.default_rng(0).uniform(-2, 2, (4, 64)).astype("f2")
    own, sums = x * np.float16(3), x
    square = own * own
    while sums.shape[1] > 1:
        sums, square = np.add(*np.hsplit(sums, 2)), square * np.float16(0.9)
    want = sums - own + (own + (np.arange(64) % 3).astype("f2")) + square
    [got] = devices.device(name).run(source, [x], "--global", x.size, "--local", 64)
    assert np.array_equal(got, want)


@on_each_device
def test_casts_convert_and_as_type_keeps_every_bit(name):
    source = f"""{HALF_PRELUDE}
        kernel void test(global const half2* x, global uint* bits, global half2* swapped, global long* whole,
                         global half* third) {{
          size_t i = get_global_id(0);
          bits[i] = as_uint(x[i]);
          swapped[i] = as_half2(as_ushort2(x[i].yx));
          whole[i] = isfinite(x[i].y) ? (long)x[i].y + (bool)x[i].x : 0;
          third[i] = x[i].y / 3.0; }}"""
    x = EVERY_HALF.reshape(-1, 2)
    outputs = [np.zeros(len(x), "u4"), np.zeros_like(x), np.zeros(len(x), "i8"), np.zeros(len(x), "f2")]
    _, bits, swapped, whole, third = devices.device(name).run(source, [x, *outputs], "--global", len(x))
    assert bits.tobytes() == x.tobytes()
    assert swapped.tobytes() == x[:, ::-1].tobytes()
    with np.errstate(invalid="ignore"):
        assert np.array_equal(whole, np.where(np.isfinite(x[:, 1]), x[:, 1].astype("i8") + (x[:, 0] != 0), 0))
        assert np.array_equal(third, (x[:, 1].astype("f8") / 3).astype("f2"), equal_nan=True)


ARITHMETIC = "".join(
    f"""kernel void test{width}(global half{width}* x) {{
          x += 8 * get_global_id(0);
          x[0] = fma(x[0] + x[1], x[2] * x[3], mad(x[4], x[5], x[6] - x[7])); }}"""
    for width in ("", 2, 8)
)


def test_ptx_computes_with_the_instructions_for_one_half_and_for_two(tmp_path):
    ptx = devices.compiled(HALF_PRELUDE + ARITHMETIC, "ptx", tmp_path).decode()
    assert ".target sm_53" in ptx
    assert not re.search(r"\.f32\s", ptx)
    found = re.findall(r"\b(add|sub|mul|fma)\.rn\.(f16|f16x2)\s", ptx)
    for operation, count in {"add": 1, "sub": 1, "mul": 1, "fma": 2}.items():
        assert (found.count((operation, "f16")), found.count((operation, "f16x2"))) == (count, 5 * count)


def test_ptx_that_only_stores_halves_runs_on_the_oldest_gpus(tmp_path):
    source = "kernel void test(global half* x, float y) { vstore_half(y * vload_half(1, x), 0, x); }"
    assert b".target sm_50" in devices.compiled(HALF_PRELUDE + source, "ptx", tmp_path)


def test_avx2_code_converts_halves_without_calls(tmp_path):
    def calls(target):
        """The conversions' own definitions are in every object that has a half, so only the kernels' code counts."""
        (tmp_path / "test.o").write_bytes(devices.compiled(HALF_PRELUDE + ARITHMETIC, target, tmp_path))
        functions = rigs.succeed("objdump", "-d", tmp_path / "test.o").split("\n\n")
        kernels = [function for function in functions if re.match(r"\w+ <gpushim\w*test", function)]
        assert len(kernels) == 3
        return sum(kernel.count("\tcall") for kernel in kernels)

    assert calls("x86-64-avx2") == 0
    assert calls("x86-64") > 0
