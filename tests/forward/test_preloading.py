"""The interposer is in every process that a command starts, and must change nothing but what it traces."""

import re
import sys

import pytest
import rigs
from fake_machine import SAXPY_CL
from forwarding import (
    INTERPOSER,
    LIB_OPENCL,
    calls,
    compiled,
    cuda_flags,
    device_work,
    needs_plain_build,
    table,
    timeline,
)

NOTHING_SEEN = r"\[gpushim\] \w+, process \d+, was never seen to call a CUDA or OpenCL driver\n"
LINKS_CUDA = """
#include <stdio.h>
int cuInit(unsigned), cuFromTheFuture(void);
int main(void) { printf("%d %d\\n", cuInit(0), cuFromTheFuture()); }"""


@pytest.fixture
def build(machine):
    needs_plain_build()

    def build(name, source, *flags, compiler="cc"):
        language = "-xc" if compiler == "cc" else "-xc++"
        rigs.succeed(compiler, language, "-", "-xnone", *flags, "-o", machine.folder / name, input=source)
        return machine.folder / name

    return build


@pytest.mark.parametrize("tag", ["--disable-new-dtags", "--enable-new-dtags"], ids=["DT_RPATH", "DT_RUNPATH"])
def test_a_bundled_driver_is_traced_and_a_function_from_a_newer_header_passes(machine, build, fake_toolkit, tag):
    program = build("linked", LINKS_CUDA, fake_toolkit / "libcuda.so.1", f"-Wl,{tag},-rpath,{fake_toolkit},-z,now")
    done = machine.set(GPUSHIM_CUDA_LIBRARY=None).succeed("trace", "--", program)
    assert (done.stdout, calls(done.stderr)) == ("0 41\n", ["cuInit"])


def test_a_plugin_that_links_the_driver_reaches_its_own(machine, build, fake_toolkit):
    flags = ("-shared", "-fPIC", fake_toolkit / "libcuda.so.1", f"-Wl,-rpath,{fake_toolkit}")
    script = f"import ctypes; ctypes.CDLL('{build('plugin.so', LINKS_CUDA, *flags)}').main()"
    done = machine.set(GPUSHIM_CUDA_LIBRARY=None).succeed("trace", "--", sys.executable, "-c", script)
    assert (done.stdout, calls(done.stderr)) == ("0 41\n", ["cuInit"])


def test_a_program_finds_no_driver_function_that_it_has_not_loaded(machine, build):
    source = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
int main(void) {
  const char* names[] = {"cuInit", "clGetPlatformIDs", "nvrtcCreateProgram", "cuptiSubscribe"};
  for (int i = 0; i < 4; ++i) {
    const int is_global = dlsym(RTLD_DEFAULT, names[i]) != NULL, has_error = dlerror() != NULL;
    printf("%d%d%d ", is_global, has_error, dlsym(dlopen(NULL, RTLD_NOW), names[i]) != NULL);
  }
}"""
    done = machine.set(GPUSHIM_CUDA_LIBRARY=None).succeed("trace", "--", build("asks", source, "-ldl"))
    assert done.stdout == "010 " * 4


def test_dlsym_still_knows_which_library_has_called_it(machine, build):
    """The interposer comes before this library, so from there the next `answer` would be this one's own."""
    source = """
#define _GNU_SOURCE
#include <dlfcn.h>
int answer(void) {
  int (*next)(void) = dlsym(RTLD_NEXT, "answer");
  return next == answer ? -1 : 1 + next();
}"""
    first = build("libfirst.so", source, "-shared", "-fPIC", "-ldl")
    second = build("libsecond.so", "int answer(void) { return 41; }", "-shared", "-fPIC")
    program = build(
        "asks", "int answer(void); int main(void) { return answer(); }", "-Wl,--no-as-needed", first, second
    )
    assert machine.run("trace", "--", program).returncode == 42


def test_an_exception_from_a_driver_reaches_the_program(machine, build):
    driver = build("libthrows.so", 'extern "C" int clFinish(void*) { throw 7; }', "-shared", "-fPIC", compiler="c++")
    source = f"""
#include <dlfcn.h>
int main() try {{
  return ((int (*)(void*))dlsym(dlopen("{driver}", RTLD_NOW), "clFinish"))(nullptr);
}} catch (int thrown) {{
  return thrown;
}}"""
    assert machine.run("trace", "--", build("catches", source, "-ldl", compiler="c++")).returncode == 7


def test_a_program_with_address_sanitizer_is_traced(machine, build, fake_toolkit):
    flags = ("-fsanitize=address", fake_toolkit / "libcuda.so.1", f"-Wl,-rpath,{fake_toolkit}")
    done = machine.set(GPUSHIM_CUDA_LIBRARY=None).succeed("trace", "--", build("sanitized", LINKS_CUDA, *flags))
    assert (done.stdout, calls(done.stderr)) == ("0 41\n", ["cuInit"])


def test_the_interposer_brings_no_cpp_runtime_that_could_shut_out_the_programs_own():
    needs_plain_build()
    needed = re.findall(r"\(NEEDED\).*\[(.+)\]", rigs.succeed("readelf", "-d", INTERPOSER))
    assert "libc.so.6" in needed
    assert [name for name in needed if re.search(r"stdc\+\+|gcc_s", name)] == []


@pytest.mark.parametrize("output", ["1", "summary", "t.json"])
def test_a_command_that_calls_no_driver_says_so_once_and_leaves_no_old_trace(machine, output):
    needs_plain_build()
    (machine.folder / "t.json").write_text('[{"name": "an old event"}]')
    assert re.fullmatch(
        NOTHING_SEEN, machine.succeed("trace", "-o", output, "--", "sh", "-c", "env true; env true; :").stderr
    )
    assert ("an old event" in (machine.folder / "t.json").read_text()) == (output != "t.json")


def test_a_statically_linked_program_is_said_to_be_out_of_sight(machine, build):
    done = machine.succeed("trace", "--", build("alone", "int main(void) {}", "-static"))
    assert "cannot be seen, because it is statically linked" in done.stderr


@pytest.fixture
def with_gpushim(machine, fake_toolkit):
    """A program that links libgpushim.so and both drivers."""
    flags = (f"-I{rigs.ROOT / 'api'}", *cuda_flags(), f"-L{rigs.BUILD / 'api'}", "-lgpushim", LIB_OPENCL)
    driver = machine.install("cuda", "lib/libcuda.so.1")
    machine.searching(driver.parent, rigs.BUILD / "api").with_vendors("discrete").set(GPUSHIM_DEVICE="opencl")
    return compiled(machine.folder, "with_gpushim.cpp", "-std=c++17", *flags, driver)


def test_a_program_that_uses_gpushim_and_a_driver_has_one_timeline_with_each_call_once(machine, with_gpushim):
    assert machine.succeed("trace", "-o", "t.json", "--", with_gpushim, SAXPY_CL).stdout == "1\n12\n24\n36\n1\n"
    events = timeline(machine.folder / "t.json")
    names = [event["name"] for event in events]
    assert [names.count(name) for name in ("process_name", "gpushim_launch", "clEnqueueNDRangeKernel")] == [1, 1, 1]
    assert {one["track"] for one in events if one["name"] in ("cuDeviceGetCount", "gpushim_launch")} == {"thread 1"}
    assert [one["name"] for one in device_work(machine.folder / "t.json")].count("saxpy") == 1


def test_a_program_that_uses_gpushim_and_a_driver_has_one_summary(machine, with_gpushim):
    summary = machine.succeed("trace", "-o", "summary", "--", with_gpushim, SAXPY_CL).stderr
    assert summary.count("[gpushim] summary of") == 1
    assert {"cuDeviceGetCount", "gpushim_launch", "clGetPlatformIDs"} < set(table(summary, "function"))


def test_nvrtcs_compilations_have_their_time_their_log_and_their_source(machine):
    needs_plain_build()
    library = rigs.ROOT / "build-tools" / "cuda" / "lib" / "libnvrtc.so.13"
    if not library.exists():
        rigs.missing("nvrtc", "run scripts/install-tools")
    script = f"""
import ctypes as c
nvrtc, program = c.CDLL("{library}"), c.c_void_p()
nvrtc.nvrtcCreateProgram(c.byref(program), b"__global__ void k() {{ no_such_name; }}", b"k.cu", 0, None, None)
print(nvrtc.nvrtcCompileProgram(program, 1, (c.c_char_p * 1)(b"-DN=4")))"""
    machine.set(GPUSHIM_TRACE_PROGRAMS="saved", LD_LIBRARY_PATH=library.parent)
    done = machine.succeed("trace", "--", sys.executable, "-c", script)
    assert done.stdout == "6\n"
    assert re.search(r'flags="-DN=4"\) = NVRTC_ERROR_COMPILATION .*\n\[NVRTC\] build log: .*no_such_name', done.stderr)
    assert sorted(file.read_text() for file in machine.folder.glob("saved/*")) == [
        "-DN=4\n",
        "__global__ void k() { no_such_name; }",
    ]


def test_a_library_keeps_its_variables_that_are_named_like_the_drivers_functions(machine, build, fake_toolkit):
    """cuew makes such a library. Here another one uses the variable, and the first looks at it before any look-up."""
    loads = """
#include <dlfcn.h>
int (*cuInit)(unsigned);
void load(void) { if (!cuInit) cuInit = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit"); }"""
    uses = "extern int (*cuInit)(unsigned); void load(void); int start(void) { load(); return 7 + cuInit(0); }"
    plugin = build(
        "plugin.so", uses, "-shared", "-fPIC", build("libloads.so", loads, "-shared", "-fPIC", "-O2", "-ldl")
    )
    script = f"import ctypes; print(ctypes.CDLL('{plugin}').start())"
    done = machine.searching(fake_toolkit).succeed("trace", "--", sys.executable, "-c", script)
    assert (done.stdout, calls(done.stderr)) == ("7\n", ["cuInit"])
    linked = build("linked", "int start(void); int main(void) { return start(); }", plugin)
    assert machine.run("trace", "--", linked).returncode == 7


def test_a_library_that_forwards_a_few_functions_does_not_hide_the_driver(machine, build, fake_toolkit):
    source = """
#include <dlfcn.h>
int cuInit(unsigned flags) { return ((int (*)(unsigned))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit"))(flags); }
__attribute__((constructor)) static void start(void) { cuInit(0); }"""
    stub = build("libstub.so", source, "-shared", "-fPIC", "-ldl")
    program = compiled(machine.folder, "like_the_runtime.c", *cuda_flags(), "-Wl,--no-as-needed", stub, "-ldl")
    summary = machine.searching(fake_toolkit).succeed("trace", "-o", "summary", "--", program, "libcuda.so.1").stderr
    assert sum(row[0] for row in table(summary, "kernel").values()) == 210


def test_a_script_whose_child_calls_a_driver_is_not_said_to_have_called_none(machine, build, fake_toolkit):
    program = build("linked", LINKS_CUDA, fake_toolkit / "libcuda.so.1")
    machine.searching(fake_toolkit).set(TMPDIR=machine.folder)
    lines = machine.succeed("trace", "--", "sh", "-c", '"$0"; :', program).stderr
    assert (calls(lines), "never seen" in lines) == (["cuInit"], False)
    assert list(machine.folder.glob("gpushim-trace-*")) == []
