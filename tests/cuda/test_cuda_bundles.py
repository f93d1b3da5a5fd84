"""Bundles that hold CUDA's own code, alone or beside OpenCL C."""

import re
import shutil
import struct

import pytest
import rigs
from command_line import as_json, buffers, environment_of, fail, succeed
from cuda_rigs import SAXPY, SAXPY_CL, SAXPY_CU, with_fake_gpu, without_gpu, write

GENERATED = rigs.KERNELS / "generated"
NO_COMPILER = {"GPUSHIM_CLANG": "off", "GPUSHIM_NVRTC_LIBRARY": "off", "GPUSHIM_CACHE": "off"}
HOPPER_ONLY = 'asm volatile("wgmma.fence.sync.aligned;");'


def pack(folder, *words, name="k.gsb"):
    succeed(without_gpu(folder), "pack", *words, "-o", folder / name)
    return folder / name


def origins(env, bundle, *words):
    """Where the trace says that each kernel comes from."""
    trace = succeed(env | NO_COMPILER | {"GPUSHIM_TRACE": "1"}, "kernels", bundle, "--device", "cuda", *words).stderr
    return dict(re.findall(r'kernel "(.*)" of .* comes from (.*)', trace))


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    return pack(tmp_path_factory.mktemp("twins"), SAXPY_CL, SAXPY_CU)


@pytest.mark.parametrize(
    ("card", "target"), [(75, "sm_75"), (86, "sm_80"), (90, "sm_90"), (103, "sm_100"), (130, "compute_120")]
)
def test_each_card_gets_the_best_code_that_it_can_run(tmp_path, twins, card, target):
    env = with_fake_gpu(tmp_path, card, "cuda_13_0") | NO_COMPILER
    assert origins(env, twins) == {"saxpy": f'"saxpy.cu", for {target}'}
    assert buffers(env, twins, *SAXPY)[-1] == [12, 24, 36]


def test_a_card_that_is_too_old_runs_the_opencl_c(tmp_path, twins):
    assert origins(with_fake_gpu(tmp_path, 61), twins) == {"saxpy": "the OpenCL C"}


def test_a_driver_that_refuses_the_cubin_gets_the_ptx(tmp_path, twins):
    env = with_fake_gpu(tmp_path, 86, FAKE_CUDA_CUBIN=200)
    assert origins(env, twins) == {"saxpy": '"saxpy.cu", for compute_80'}
    assert "passed over its code for sm_80" in succeed(env, "run", twins, *SAXPY).stderr


@pytest.mark.parametrize("rig", ["pocl", "host", "cuda", "opencl-gpu"])
def test_one_launch_serves_every_device(tmp_path, twins, rig):
    assert buffers(environment_of(rig, tmp_path) | NO_COMPILER, twins, *SAXPY)[-1] == [12, 24, 36]


@pytest.mark.parametrize(
    ("rig", "ending"),
    [("pocl", "opencl:0, from opencl_c"), ("host", "host, from opencl_c"), ("cuda", "cuda:0, from cuda_cpp")],
)
def test_the_example_gives_the_same_answer_from_one_executable(tmp_path, rig, ending):
    built = rigs.BUILD / "examples" / "twins"
    if not built.exists():
        rigs.missing("nvrtc", "the example was left out of the build")
    env = environment_of(rig, tmp_path) | NO_COMPILER
    del env["GPUSHIM_DEVICE"]
    sums = [sum(range(first, first + 1000)) for first in range(0, 4000, 1000)]
    assert (
        rigs.succeed(shutil.copy(built, tmp_path), env=env, cwd=tmp_path) == f"{' '.join(map(str, sums))} on {ending}\n"
    )


def test_each_kernel_has_its_own_choice(tmp_path):
    portable = write(tmp_path, "k.cl", "kernel void a() {} kernel void b() {} kernel void c() {}")
    general = write(tmp_path, "general.cu", "__global__ void a() {} __global__ void b() {} __global__ void d() {}")
    hopper = write(tmp_path, "hopper.cu", f"__global__ void a() {{ {HOPPER_ONLY} }}")
    done = succeed(without_gpu(tmp_path), "pack", portable, general, hopper, "-o", tmp_path / "k.gsb")
    assert re.search(r"hopper\.cu was not compiled for sm_80: .*wgmma", done.stderr)
    for_80, for_90 = '"general.cu", for sm_80', '"general.cu", for sm_90'
    found = origins(with_fake_gpu(tmp_path, 80), tmp_path / "k.gsb")
    assert found == {"a": for_80, "b": for_80, "c": "the OpenCL C", "d": for_80}
    found = origins(with_fake_gpu(tmp_path, 90), tmp_path / "k.gsb")
    assert found == {"a": '"hopper.cu", for sm_90a', "b": for_90, "c": "the OpenCL C", "d": for_90}
    message = fail(environment_of("host", tmp_path), 1, "run", tmp_path / "k.gsb", "d", "--global", 1)
    assert '"d" only as CUDA code' in message


@pytest.mark.parametrize(
    ("card", "origin"),
    [(70, "the OpenCL C"), (75, '"saxpy.sm_75.cubin", for sm_75'), (80, '"saxpy.ptx", for compute_75')],
)
def test_compiled_code_is_packed_as_it_is(tmp_path, card, origin):
    files = [GENERATED / name for name in ("saxpy.ptx", "saxpy.sm_75.cubin", "saxpy.sm_90.cubin")]
    bundle = pack(tmp_path, SAXPY_CL, *files, "--targets", "ptx")
    assert origins(with_fake_gpu(tmp_path, card), bundle) == {"saxpy": origin}


def test_a_bundle_of_cuda_code_alone_says_why_it_cannot_run(tmp_path):
    bundle = pack(tmp_path, SAXPY_CU, "--targets", "sm_90,compute_100")
    assert succeed(without_gpu(tmp_path), "kernels", bundle).stdout.startswith("saxpy(float factor, ")
    assert buffers(with_fake_gpu(tmp_path, 90), bundle, *SAXPY)[-1] == [12, 24, 36]
    assert "card is sm_80, and the bundle was packed for compute_100, sm_90" in fail(
        with_fake_gpu(tmp_path, 80), 1, "run", bundle, *SAXPY
    )
    assert "no OpenCL C, which only CUDA can run" in fail(environment_of("host", tmp_path), 1, "run", bundle, *SAXPY)
    assert "pack that variant too" in fail(with_fake_gpu(tmp_path, 90), 1, "run", bundle, *SAXPY, "-DN=1")


def test_only_a_bundle_with_no_opencl_c_needs_a_reader_of_version_2(tmp_path, twins):
    alone = pack(tmp_path, GENERATED / "saxpy.ptx")
    assert [struct.unpack_from("<Q", file.read_bytes(), 8)[0] for file in (twins, alone)] == [1, 2]


def test_variants_apply_to_both_twins_and_another_runs_the_opencl_c(tmp_path):
    portable = write(tmp_path, "k.cl", "kernel void k(global real* x) {}")
    tuned = write(tmp_path, "k.cu", "__global__ void k(real* x) {}")
    variants = ["--variant", "-Dreal=float", "--variant", "-Dreal=double", "--targets", "ptx,sm_80"]
    bundle, env = pack(tmp_path, portable, tuned, *variants), with_fake_gpu(tmp_path)
    assert origins(env, bundle, "-Dreal=double") == {"k": '"k.cu", for sm_80'}
    assert as_json(env, "kernels", bundle, "-Dreal=double")["kernels"][0]["parameters"][0]["element"] == "f64"
    assert "its OpenCL C runs in place of its CUDA code" in succeed(env, "kernels", bundle, "-Dreal=int").stderr


def test_packing_cuda_cpp_is_reproducible_and_names_no_folder(tmp_path):
    packed = []
    for name in ("première", "second one"):
        write(tmp_path / name, "check.h", "#include <assert.h>\n__device__ void check(int x) { assert(x); }")
        file = write(tmp_path / name, "k.cu", '#include "check.h"\n__global__ void k(int x) { check(x); }')
        env = without_gpu(tmp_path) | {"GPUSHIM_CACHE": "off"}
        succeed(env, "pack", file, "-o", file.with_suffix(".gsb"), "--targets", "sm_80,compute_80", cwd=file.parent)
        packed.append(file.with_suffix(".gsb").read_bytes())
    assert packed[0] == packed[1]
    assert tmp_path.name.encode() not in packed[0]


@pytest.mark.parametrize(
    ("opencl", "cuda", "cause"),
    [
        (
            "global float* x",
            "double* x",
            "`global float* x` in OpenCL C and `double* x` in CUDA: their elements differ",
        ),
        ("global const float* x", "float* x", "only one of them is const"),
        ("int n", "unsigned n", "their types differ"),
        ("int n", "long long n", "their sizes differ"),
        ("global int* n", "long long n", "their types differ"),
        ("global float3* x", "float3* x", "pads a vector of three"),
        ("int a, int b", "int b, int a", "in another order"),
        ("int a, int b", "int a", "2 parameters in OpenCL C and 1 in CUDA"),
        ("local int* a", "int* a", "`local` ones that CUDA leaves out"),
    ],
)
def test_twins_whose_signatures_differ_are_refused(no_gpu, tmp_path, opencl, cuda, cause):
    portable = write(tmp_path, "k.cl", f"kernel void k({opencl}) {{}}")
    tuned = write(tmp_path, "k.cu", f"__global__ void k({cuda}) {{}}")
    assert cause in fail(no_gpu, 1, "pack", portable, tuned, "-o", tmp_path / "k.gsb", "--targets", "ptx,sm_80")
    assert not (tmp_path / "k.gsb").exists()


def test_launch_bounds_must_allow_the_required_work_group_size(no_gpu, tmp_path):
    portable = write(tmp_path, "k.cl", "__attribute__((reqd_work_group_size(16, 16, 1))) kernel void k() {}")
    tuned = write(tmp_path, "k.cu", "__global__ void __launch_bounds__(64) k() {}")
    message = fail(no_gpu, 1, "pack", portable, tuned, "-o", tmp_path / "k.gsb", "--targets", "ptx,sm_80")
    assert "requires 256 work-items in a work-group, and the CUDA kernel's launch bounds allow 64" in message


def test_kernels_that_share_a_variable_never_come_from_two_modules(tmp_path):
    def ptx(name, target, *kernels):
        entries = "".join(f".entry {kernel}() {{ ret; }}\n" for kernel in kernels)
        return write(tmp_path, name, f".version 7.8\n.target {target}\n.global .u32 counter;\n{entries}")

    bundle = pack(tmp_path, ptx("new.ptx", "sm_90", "a"), ptx("old.ptx", "sm_75", "a", "b"))
    assert origins(with_fake_gpu(tmp_path, 80), bundle) == dict.fromkeys("ab", '"old.ptx", for compute_75')
    assert "shares the variable counter" in fail(with_fake_gpu(tmp_path, 90), 1, "run", bundle, "b", "--global", 1)

    separate = pack(tmp_path, ptx("one.ptx", "sm_75", "a"), ptx("other.ptx", "sm_75", "b"))
    script = f"""
        try:
            gpushim.load_file({str(separate)!r}).variable("counter", "u4")
        except gpushim.Error as error:
            print(error)"""
    assert "in each of two files" in rigs.run_python(script, with_fake_gpu(tmp_path)).stdout


def test_twins_may_spell_their_types_and_names_in_their_own_ways(tmp_path):
    struct_text = "typedef struct { int a; float b; } S;"
    opencl = """kernel void k(ulong n, constant float4* x, local int* t, S s, char c, global half* h, global S* p,
                              ushort b) {}"""
    cuda = """__global__ void k(size_t count, const float4* __restrict__ x, S s, char c, __half* h, S* p,
                                __nv_bfloat16 b) {}"""
    files = (
        write(tmp_path, "k.cl", struct_text + opencl),
        write(tmp_path, "k.cu", "#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n" + struct_text + cuda),
    )
    bundle = pack(tmp_path, *files, "--targets", "ptx,sm_80")
    assert origins(with_fake_gpu(tmp_path), bundle) == {"k": '"k.cu", for sm_80'}


@pytest.mark.parametrize("file", ["saxpy.ptx", "saxpy.sm_90.cubin", "saxpy.fatbin"])
def test_a_compiled_twin_is_checked_as_far_as_it_is_known(no_gpu, tmp_path, file):
    portable = write(tmp_path, "k.cl", "kernel void saxpy(double a, global float* x, global float* y) {}")
    message = fail(no_gpu, 1, "pack", portable, GENERATED / file, "-o", tmp_path / "k.gsb", "--targets", "ptx")
    assert "parameter 0 is `double a` in OpenCL C" in message


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([SAXPY_CL, rigs.SAMPLES / "clip.cl"], "both OpenCL C"),
        ([SAXPY_CL, "--targets", "sm_90"], "there is none to pack"),
        ([GENERATED / "saxpy.ptx", "-DN=1"], "compiled already, so defines and maths cannot apply"),
        ([SAXPY_CL, GENERATED / "saxpy.ptx", "--variant", "-DA", "--variant", "-DB"], "variants cannot apply"),
        ([SAXPY_CU, "--cuda-flag=-arch=sm_80"], "among its targets"),
        ([SAXPY_CU, "--targets", "sm_x"], 'unknown target "sm_x"'),
    ],
)
def test_what_cannot_take_effect_is_refused(no_gpu, tmp_path, words, cause):
    assert cause in fail(no_gpu, 1, "pack", *words, "-o", tmp_path / "k.gsb")
