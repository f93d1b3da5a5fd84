"""CUDA C++ compiles as people write it, with NVRTC and no GPU."""

import re

import pytest
import rigs
from command_line import as_json, fail, succeed
from cuda_rigs import KERNELS, TOOLKIT, nvrtc, with_fake_gpu, write


def kernel_names(env, file, *words):
    return sorted(kernel["name"] for kernel in as_json(env, "kernels", file, *words)["kernels"])


def test_the_standard_headers_have_the_standard_values_and_give_no_warning(no_gpu):
    done = succeed(no_gpu, "kernels", KERNELS / "standard.cu")
    assert (done.stdout, done.stderr) == ("standard(double* results)\n", "")


def test_nvidias_libraries_compile_together_with_the_standard_headers(no_gpu):
    done = succeed(no_gpu, "kernels", KERNELS / "libraries.cu")
    assert sorted(done.stdout.splitlines()) == [
        "libraries(float* results)",
        "tensor_product(const half* a, const half* b, float* c)",
    ]
    assert done.stderr == ""


def test_a_whole_program_compiles_without_its_host_code(no_gpu, tmp_path):
    clean = (KERNELS / "whole_program.cu").read_text()
    saved_on_windows = tmp_path / "programme é.cu"
    saved_on_windows.write_bytes(b"\xef\xbb\xbf" + clean.replace("\n", "\r\n").encode())
    for file in (KERNELS / "whole_program.cu", saved_on_windows):
        assert succeed(no_gpu, "kernels", file).stdout == "apply(Settings settings, float* values)\n"


def test_an_error_beside_host_code_is_the_only_one_reported_and_has_its_true_line(no_gpu, tmp_path):
    lines = (KERNELS / "whole_program.cu").read_text().replace("threadIdx.x", "threadIdz.x").splitlines()
    number = next(number for number, line in enumerate(lines, 1) if "threadIdz" in line)
    message = fail(no_gpu, 1, "kernels", write(tmp_path, "k.cu", "\n".join(lines)), "--target", "sm_80")
    assert re.findall(r"k\.cu\(\d+\): error: .*", message) == [
        f'k.cu({number}): error: identifier "threadIdz" is undefined'
    ]


def test_with_no_host_code_an_error_counts_even_in_what_no_kernel_uses(no_gpu, tmp_path):
    file = write(tmp_path, "k.cu", "undeclared_type unused;\n__global__ void k(uint32_t* x) {}")
    assert re.findall(r'identifier "(\w+)"', fail(no_gpu, 1, "kernels", file)) == ["undeclared_type"]


def test_code_for_nvrtc_may_declare_the_standard_names_itself(no_gpu, tmp_path):
    text = "typedef long int64_t; const float M_PI = 3; __global__ void k(int64_t* x) { *x = M_PI; }"
    assert kernel_names(no_gpu, write(tmp_path, "k.cu", text)) == ["k"]


def test_a_files_own_constant_wins_over_the_standard_one(no_gpu, tmp_path):
    text = '#define M_PI 3\n#include <math.h>\nstatic_assert(M_PI == 3, "");\n__global__ void k() {}'
    assert kernel_names(no_gpu, write(tmp_path, "k.cu", text)) == ["k"]


def test_a_brace_that_two_branches_open_loses_no_kernel_and_no_type(no_gpu, tmp_path):
    body = "{\n#ifdef A\nif (x) {\n#else\nif (!x) {\n#endif\n}\n}\n__global__ void later(float* y) {}\n"
    file = write(tmp_path, "k.cu", "__global__ void first(int* x) " + body)
    assert sorted(succeed(no_gpu, "kernels", file).stdout.splitlines()) == ["first(int* x)", "later(float* y)"]
    file = write(tmp_path, "k.cu", "void host(int* x) " + body)
    assert succeed(no_gpu, "kernels", file).stdout == "later(float* y)\n"


def test_a_header_of_the_project_comes_before_a_standard_one(no_gpu, tmp_path):
    write(tmp_path, "mine/math.h", "#define NAME mine\n")
    file = write(tmp_path, "k.cu", "#include <math.h>\n__global__ void NAME() {}")
    assert kernel_names(no_gpu, file, "-I", tmp_path / "mine") == ["mine"]


def test_a_missing_header_of_the_project_stays_an_error(no_gpu, tmp_path):
    file = write(tmp_path, "k.cu", '#include "config.h"\n__global__ void k() {}\nint main() {}')
    assert '"config.h"' in fail(no_gpu, 1, "kernels", file)


def test_code_for_one_architecture_is_checked_for_that_one(no_gpu, tmp_path):
    file = write(tmp_path, "k.cu", '__global__ void k() { asm volatile("wgmma.fence.sync.aligned;"); }')
    assert kernel_names(no_gpu, file) == kernel_names(no_gpu, file, "--target", "sm_90a") == ["k"]
    assert "wgmma" in fail(no_gpu, 1, "kernels", file, "--target", "sm_90")
    assert "it knows sm_" in fail(no_gpu, 1, "kernels", file, "--target", "sm_91")
    traced = succeed(with_fake_gpu(tmp_path, 90, GPUSHIM_TRACE=1, GPUSHIM_CACHE="off"), "kernels", file).stderr
    assert "cuModuleLoadDataEx" in traced


def test_without_nvrtc_the_error_says_so(no_gpu):
    assert "needs NVRTC" in fail(no_gpu | {"GPUSHIM_NVRTC_LIBRARY": "off"}, 1, "kernels", KERNELS / "standard.cu")


class Installation:
    """NVRTC in a layout of folders, with stand-ins for NVIDIA's headers that say which one was found."""

    def __init__(self, folder, env, library_folder):
        if not TOOLKIT.exists():
            rigs.missing("nvrtc", "scripts/install-tools has not been run")
        self.folder = folder
        (folder / library_folder).mkdir(parents=True)
        for library in (nvrtc(), *nvrtc().parent.glob("libnvrtc-builtins.so.*")):
            try:
                (folder / library_folder / library.name).hardlink_to(library)
            except OSError:
                (folder / library_folder / library.name).write_bytes(library.read_bytes())
        self.env = env | {"GPUSHIM_NVRTC_LIBRARY": str(folder / library_folder / nvrtc().name)}

    def add_runtime(self, include, version):
        write(self.folder / include, "cuda_runtime_api.h", f"#define CUDART_VERSION  {version}\n")
        write(self.folder / include, "cuda_fp16.h", f"__global__ void runtime_{version}() {{}}\n")

    def add_cccl(self, include):
        write(self.folder / include, "cuda/std/type_traits", "__global__ void cccl() {}\n")

    def found(self):
        file = write(self.folder, "k.cu", "#include <cuda_fp16.h>\n#include <cuda/std/type_traits>\n")
        return kernel_names(self.env, file)


@pytest.mark.parametrize(
    ("library", "runtime", "cccl"),
    [
        ("nvidia/cu13/lib", "nvidia/cu13/include", "nvidia/cu13/include/cccl"),
        ("nvidia/cuda_nvrtc/lib", "nvidia/cuda_runtime/include", "nvidia/cuda_cccl/include"),
        ("env/lib", "env/targets/x86_64-linux/include", "env/targets/x86_64-linux/include/cccl"),
        ("cuda/lib64", "cuda/include", "cuda/include"),
        ("usr/lib/x86_64-linux-gnu", "usr/include", "usr/include"),
    ],
    ids=["pip 13", "pip 12", "conda", "toolkit", "debian"],
)
def test_nvidias_headers_are_found_in_each_layout(no_gpu, tmp_path, library, runtime, cccl):
    installation = Installation(tmp_path / "à l'écart", no_gpu, library)
    installation.add_runtime(runtime, 13000)
    installation.add_cccl(cccl)
    assert installation.found() == ["cccl", "runtime_13000"]


def test_nvrtc_alone_is_enough_for_the_standard_headers_and_the_runtimes(no_gpu, tmp_path):
    installation = Installation(tmp_path, no_gpu, "nvidia/cu13/lib")
    assert kernel_names(installation.env, KERNELS / "standard.cu") == ["standard"]


def test_headers_of_another_installation_are_taken_only_at_a_version_that_suits(no_gpu, tmp_path):
    installation = Installation(tmp_path, no_gpu, "nvidia/cu13/lib")
    for name, version in (("old", 12080), ("new", 13020), ("same", 13000)):
        installation.add_runtime(f"{name}/include", version)
    installation.add_cccl("new/include/cccl")
    installation.env["GPUSHIM_LIBRARY_PATH"] = ":".join(str(tmp_path / name / "lib") for name in ("old", "new", "same"))
    file = write(tmp_path, "k.cu", "#include <cuda_fp16.h>\n")
    assert kernel_names(installation.env, file) == ["runtime_13000"]
    (tmp_path / "same/include/cuda_fp16.h").unlink()
    assert "runtime_12080" not in kernel_names(installation.env, file)


@pytest.mark.parametrize(
    ("header", "pip", "conda"),
    [
        ("cub/block/absent.cuh", "nvidia-cuda-cccl==13.0.*", "cuda-cccl"),
        ("crt/absent.h", "nvidia-cuda-crt==13.0.*", "cuda-crt"),
        ("cooperative_groups/absent.h", "nvidia-cuda-runtime==13.0.*", "cuda-cudart-dev"),
    ],
)
def test_a_missing_header_of_nvidias_names_its_package(no_gpu, tmp_path, header, pip, conda):
    file = write(tmp_path, "k.cu", f"#include <{header}>\n__global__ void k() {{}}")
    message = fail(no_gpu, 1, "kernels", file, "--target", "sm_80")
    assert f'pip install "{pip}"' in message
    assert f"conda install {conda} " in message
