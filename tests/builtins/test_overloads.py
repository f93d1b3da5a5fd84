"""Compiles a call of every overload for PTX and for the host. An undefined symbol fails the packing."""

import shutil

import devices
import pytest
import rigs
from evaluation import HALF_PRELUDE, PRELUDE
from overloads import every_overload, half_overloads
from references import has_reference

pytestmark = pytest.mark.slow

SHARDS = 31
HALF_SHARDS = 7


def call(overload):
    """A statement that the compiler cannot drop or fold: its arguments come from memory, and its results go there."""
    arguments = []
    for place, type in enumerate(overload.parameters):
        if type.element == "event_t":
            arguments.append("&event" if type.space else "event")
        elif type.space:
            arguments.append(f"({type.spelling}){type.space}_memory")
        else:
            arguments.append(f"*(global {type.value}*)(global_memory + {place})")
    text = f"{overload.name}({', '.join(arguments)});"
    return (
        text if overload.result.element in ("void", "event_t") else f"*(global {overload.result.value}*)result = {text}"
    )


def source_of(overloads, reached):
    cases = "\n".join(f"case {number}: {call(overload)} break;" for number, overload in enumerate(overloads))
    prelude = PRELUDE if set(overloads).isdisjoint(half_overloads()) else HALF_PRELUDE
    return f"""{prelude}
        kernel void test(int number, global double16* global_memory, constant double16* constant_memory,
                         local double16* local_memory, global double16* result) {{
          double16 private_memory[2] = {{global_memory[4], global_memory[5]}};
          event_t event = 0;
          int reached = {int(reached)};
          if (reached) switch (number) {{ {cases} }}
          result[1] = private_memory[number & 1]; }}"""


def pack(overloads, targets, folder, reached=True):
    env = devices.device("host").env
    (folder / "all.cl").write_text(source_of(overloads, reached))
    return rigs.run(rigs.COMMAND, "pack", "all.cl", "-o", "all.gsb", "--targets", targets, env=env, cwd=folder)


def assert_compiles(overloads, folder, targets="ptx,x86-64-avx2"):
    done = pack(overloads, targets, folder)
    assert done.returncode == 0, done.stderr
    ptxas = shutil.which("ptxas") or shutil.which("/usr/local/cuda/bin/ptxas")
    if not ptxas:
        rigs.missing("ptxas", "the code compiled, but there is no ptxas to check the PTX with")
    (folder / "all.ptx").write_bytes(devices.code_in(folder / "all.gsb", devices.PTX))
    rigs.succeed(ptxas, "-O0", "-arch=sm_90", "all.ptx", cwd=folder)


@pytest.mark.parametrize("target", ["ptx", rigs.exhaustive("x86-64-avx2")])
def test_every_overload_is_defined(target, tmp_path):
    """Symbols are checked before the optimiser finds that the calls are never reached, so no code is made for them."""
    assert len(every_overload()) > 9500
    done = pack(every_overload(), target, tmp_path, reached=False)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("target", ["ptx", rigs.exhaustive("x86-64-avx2")])
def test_every_overload_for_half_is_defined(target, tmp_path):
    assert len(half_overloads()) > 1600
    done = pack(half_overloads(), target, tmp_path, reached=False)
    assert done.returncode == 0, done.stderr


def test_an_undefined_function_in_unreached_code_is_still_reported(tmp_path):
    real = next(overload for overload in every_overload() if overload.name == "sin")
    invented = real._replace(name="({ float unheard_of(float); unheard_of(1); }) + sin")
    done = pack([invented], "ptx", tmp_path, reached=False)
    assert done.returncode == 1
    assert "unheard_of, which nothing defines" in done.stderr


def test_a_sample_of_overloads_compiles(tmp_path):
    """The sample includes those that widen eight floats, which LLVM 14 may turn into bad PTX."""
    widening = ("remquo(float8, float8, private int8*)", "convert_double8(float8)")
    chosen = [
        overload for number, overload in enumerate(every_overload()) if number % 97 == 0 or str(overload) in widening
    ]
    assert_compiles(chosen, tmp_path)


@pytest.mark.exhaustive
@pytest.mark.parametrize("shard", range(SHARDS))
def test_every_overload_compiles(shard, tmp_path):
    assert_compiles(every_overload()[shard::SHARDS], tmp_path)


@pytest.mark.exhaustive
@pytest.mark.parametrize("shard", range(HALF_SHARDS))
def test_every_overload_for_half_compiles(shard, tmp_path):
    """test_half_values.py runs them on each kind of CPU."""
    assert_compiles(half_overloads()[shard::HALF_SHARDS], tmp_path, "ptx")


def test_every_function_is_run_by_some_test():
    """The conformance suite tests the work-item functions and the barrier."""
    elsewhere = ("get_", "barrier", "vload", "vstore", "atom", "async_", "wait_group_events", "prefetch")
    names = {overload.name for overload in every_overload() + half_overloads() if not has_reference(overload)}
    assert not [name for name in names if not name.startswith(elsewhere) and not name.endswith("mem_fence")]
