"""A kernel that a target cannot run is refused by name, and the file's other kernels still run."""

import json

import pytest
import rigs
from command_line import fail, newest_clang

GOOD = "kernel void good(global int* p) { *p = 42; }\n"
INLINE_PTX = 'kernel void lane(global int* p) { __asm__("mov.u32 %0, %%laneid;" : "=r"(*p)); }\n'
# For each kernel: what follows its name, and the words that its refusal must have.
REFUSED = {
    "reads_pipe": ("(read_only pipe int from, global int* p) { read_pipe(from, p); }", "from has the type pipe int"),
    "takes_queue": ("(queue_t queue) {}", "queue_t"),
    "enqueues": ("(global int* p) { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *p = 1; }); }", "enqueue"),
    "has_block": ("(global int* p) { int (^twice)(int) = ^(int x) { return 2 * x; }; *p = twice(*p); }", "block"),
    "counts": ("(global int* p) { *p = ++counter; }", "counter, a program-scope variable"),
    "counts_calls": ("(global int* p) { static global int calls; *p = ++calls; }", "calls, a program-scope variable"),
    "reads_depth": ("(image2d_depth_t z, global float* p) { *p = read_imagef(z, (int2)0); }", "image2d_depth_t"),
    "reads_samples": ("(image2d_msaa_t m, global float4* p) { *p = read_imagef(m, (int2)0, 1); }", "image2d_msaa_t"),
    "counts_levels": ("(image2d_t i, global int* p) { *p = get_image_num_mip_levels(i); }", "get_image_num_mip_levels"),
    "extracts_bits": ("(global uint* p) { *p = amd_bfe(p[0], p[1], p[2]); }", "amd_bfe"),
}
FETCH_EACH = """
    import json
    outcomes = {}
    for signature in program.signatures:
        try:
            out = program.device.zeros(1, "i4")
            program[signature.name](out, size=1)
            outcomes[signature.name] = out.numpy().tolist()
        except gpushim.Error as error:
            outcomes[signature.name] = [error.status, str(error)]
    print(json.dumps([program.device.backend, outcomes]))
"""


def outcomes(python, env, source, **options):
    """The backend that was chosen, and for each kernel what it wrote, or its error's status and message."""
    return json.loads(python(f"\n    program = gpushim.load({source!r}, **{options}){FETCH_EACH}", env)[0])


@pytest.mark.parametrize(
    ("version", "newest"), [("CL2.0", False), rigs.exhaustive("CL3.0", False), rigs.exhaustive("CL3.0", True)]
)
def test_each_missing_feature_is_refused_by_name_and_the_other_kernel_runs(no_driver, python, version, newest):
    source = "global int counter;\n" + "".join(f"kernel void {name}{text}\n" for name, (text, _) in REFUSED.items())
    env = no_driver | (newest_clang() if newest else {})
    _, found = outcomes(python, env, source + GOOD, opencl_flags=[f"-cl-std={version}"])
    assert list(found) == [*REFUSED, "good"]
    assert found["good"] == [42]
    for name, (_, cause) in REFUSED.items():
        status, message = found[name]
        assert (status, f"kernel {name} " in message, cause in message) == ("unsupported", True, True), message


def test_the_host_runs_the_kernels_that_have_no_inline_ptx(no_driver, python):
    _, found = outcomes(python, no_driver, GOOD + INLINE_PTX)
    assert (found["good"], found["lane"][0]) == ([42], "unsupported")
    assert "lane needs NVIDIA's own instructions" in found["lane"][1]


def test_a_file_with_no_kernel_that_can_run_is_unsupported(no_driver, python):
    script = f"""
        try:
            gpushim.load({INLINE_PTX!r}, gpushim.device("host"))
        except gpushim.Error as error:
            print(error.status, "NVIDIA's own" in str(error))
    """
    assert python(script, no_driver) == ["unsupported True"]


def test_a_device_that_runs_every_kernel_is_chosen_before_one_that_runs_some(pocl, python):
    # PoCL has no inline PTX either, so there the second kernel is another one.
    source = f"{GOOD}#ifdef POCL_DEVICE_ADDRESS_BITS\n{GOOD.replace('good', 'lane')}#else\n{INLINE_PTX}#endif\n"
    assert outcomes(python, pocl, source, device="host|opencl") == ["opencl", {"good": [42], "lane": [42]}]


def test_a_device_that_runs_some_kernels_is_chosen_if_no_other_builds_the_file(pocl, python):
    source = f"#ifdef POCL_DEVICE_ADDRESS_BITS\n#error not for PoCL\n#endif\n{GOOD}{INLINE_PTX}"
    backend, found = outcomes(python, pocl, source, device="host|opencl")
    assert (backend, found["good"]) == ("host", [42])


@pytest.mark.exhaustive
def test_a_source_for_opencl_c_1_2_may_define_a_sub_group_function_itself(clang, python):
    source = "uint get_sub_group_id(void) { return 42; }\nkernel void k(global int* p) { *p = get_sub_group_id(); }"
    assert outcomes(python, clang, source)[1] == {"k": [42]}
    assert "built without sub-groups" in python(f"print(gpushim.load({source!r}).log)", clang)[0]


@pytest.mark.exhaustive
def test_an_undefined_function_of_the_users_own_is_still_a_mistake(no_driver, tmp_path):
    (tmp_path / "k.cl").write_text(
        "int read_image_header(void); kernel void k(global int* p) { *p = read_image_header(); }"
    )
    assert "read_image_header, which nothing defines" in fail(no_driver, 1, "kernels", tmp_path / "k.cl")
