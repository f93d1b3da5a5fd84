"""What makes a build faster must be used for a usual kernel, and must change neither its code nor its messages."""

import re

import pytest
from command_line import as_json, buffers, succeed


def new_source(folder, body):
    """Writes a kernel that is compiled every time, since the cache refuses a source that mentions a time macro."""
    (folder / "k.cl").write_text(f"// __TIME__\nkernel void k(global float* p) {{ {body} }}\n")
    return folder / "k.cl"


def run_words(folder, body):
    return [new_source(folder, body), "k", "--global", 1, "buf:f32:-2.5"]


def clang_in_script(env, folder, line):
    """An environment whose clang is a script with that line, in which $CLANG is the real one."""
    [report] = (compiler for compiler in as_json(env, "info")["compilers"] if compiler["compiler"] == "clang")
    script = folder / "clang"
    script.write_text(f"#!/bin/sh\nCLANG={report['attempts'][-1]['path']}\n{line}\n")
    script.chmod(0o755)
    return env | {"GPUSHIM_CLANG": str(script)}


def test_a_usual_kernel_takes_one_short_front_end_and_two_clangs_that_were_started_ahead(clang, tmp_path):
    words = run_words(tmp_path, "*p = mad(fabs(*p), floor(*p), convert_float(abs(-1)));")
    assert buffers(clang, *words) == [[-6.5]]
    trace = succeed(clang | {"GPUSHIM_TRACE": "1"}, "run", *words).stderr
    [front_end] = re.findall(r"\[gpushim\] run .*clang.*", trace)
    assert "-include-pch" in front_end
    assert "common-libclc.bc" in front_end
    assert trace.count("[gpushim] start ") == 2


def test_a_function_outside_the_common_part_of_libclc_is_found(clang, tmp_path):
    assert buffers(clang, *run_words(tmp_path, "*p = convert_short_rtn(*p);")) == [[-3]]


def test_a_flag_that_defines_a_macro_of_the_header_comes_before_the_header(no_driver, tmp_path):
    words = run_words(tmp_path, "*p = FLT_RADIX;")
    assert buffers(no_driver, *words, "--opencl-flag=-DFLT_RADIX=3") == [[2]]


@pytest.mark.slow
def test_the_code_and_the_warnings_are_those_of_a_build_without_the_cache(no_driver, tmp_path):
    source = new_source(tmp_path, "\n#define M_PI 3\n*p = length(vload4(0, p)) + sin(*p) * M_PI;")

    def build(env):
        succeed(env, "pack", source, "-o", tmp_path / "k.gsb", "--targets", "ptx")
        warnings = succeed(env, "run", source, "k", "--global", 1, "zeros:f32:4").stderr
        return (tmp_path / "k.gsb").read_bytes(), re.sub(r"gpushim-\w+", "", warnings)

    code, warnings = build(no_driver)
    assert "opencl-c-base.h" in warnings
    assert (code, warnings) == build(no_driver | {"GPUSHIM_CACHE": "off"})


@pytest.mark.slow
def test_a_clang_that_reads_neither_precompiled_headers_nor_stdin_still_builds(no_driver, tmp_path):
    line = 'case "$*" in *-include-pch*) exit 1;; esac; "$CLANG" "$@" </dev/null'
    env = clang_in_script(no_driver, tmp_path, line)
    assert buffers(env, *run_words(tmp_path, "*p = fabs(*p);")) == [[2.5]]
