"""An extension is there for a source that needs it, and takes nothing from a source that has its names already."""

import pytest
import rigs

OWN_OVERLOAD = "__attribute__((overloadable)) int sub_group_reduce_add(int x) { return x + 100; }"
PASTE = "#define CALL(scope, name) scope##_group_##name"
# For each case: what comes before the kernel, the value that each of four work-items stores, the flags, and the result.
CASES = {
    "its own overload wins": (OWN_OVERLOAD, "sub_group_reduce_add((short)1)", "", 101),
    "another overload hides nothing": (OWN_OVERLOAD.replace("sub_group_", ""), "sub_group_reduce_add(1)", "", 4),
    "its own half2": ("typedef struct { short x, y; } half2; // no cl_khr_fp16", "((half2){7, 8}).y", "", 8),
    "a pasted sub-group function": (PASTE, "CALL(sub, reduce_add)(2)", "", 8),
    "a pasted work-group function": (PASTE, "CALL(work, reduce_add)(2)", "-cl-std=CL2.0", 8),
    "flags name the header's parameters": ("", "sub_group_reduce_add(value) + index", "-Dvalue=3 -D index=1", 13),
}


@pytest.mark.parametrize("case", [case if "own" in case else rigs.exhaustive(case) for case in CASES])
def test_a_source_gives_its_result(cross_compiling, case):
    before, value, flags, expected = CASES[case]
    source = f"{before}\nkernel void k(global int* out) {{ out[get_global_id(0)] = {value}; }}"
    out = cross_compiling.zeros(4, "i4")
    cross_compiling.load(source, opencl_flags=flags.split()).k(out, size=4, local=4)
    assert out.numpy().tolist() == [expected] * 4


def test_a_pointer_just_past_an_array_is_in_its_address_space(cross_compiling):
    source = """
        kernel void k(global int* out, int count) {
          local int shared[4];
          int own[4];
          int *shared_end = shared + count, *own_end = own + count;
          out[0] = to_local(shared_end) - shared;
          out[1] = to_private(own_end) - own;
        }"""
    out = cross_compiling.zeros(2, "i4")
    cross_compiling.load(source, opencl_flags=["-cl-std=CL2.0"]).k(out, 4, size=1)
    assert out.numpy().tolist() == [4, 4]
