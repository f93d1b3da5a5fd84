"""Builds and installs as a user would, with no CUDA toolkit, and runs programs against the result."""

import json
import os
import shlex

import pytest
import rigs

pytestmark = pytest.mark.skipif(
    "install" not in rigs.REQUIRED, reason="install: slow, so it runs only when GPUSHIM_TEST_REQUIRE has install"
)


def test_a_plain_build_installs_what_a_program_needs_and_needs_no_cuda_header(tmp_path, pocl):
    build, prefix = tmp_path / "build", tmp_path / "prefix"
    env = pocl | {"PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig"), "LD_LIBRARY_PATH": str(prefix / "lib")}
    env["PATH"] = os.pathsep.join(folder for folder in env["PATH"].split(os.pathsep) if "cuda" not in folder)

    rigs.succeed("meson", "setup", build, f"--prefix={prefix}", "--libdir=lib", "-Dtoolkit_include=off", env=env)
    rigs.succeed("meson", "compile", "-C", build, env=env)
    rigs.succeed("meson", "install", "-C", build, env=env)

    headers = {os.path.basename(word) for word in rigs.succeed("ninja", "-C", build, "-t", "deps").split()}
    assert "cl.h" in headers
    assert headers.isdisjoint({"cuda.h", "nvrtc.h", "cuda_runtime.h"})

    flags = shlex.split(rigs.succeed("pkg-config", "--cflags", "--libs", "gpushim", env=env))
    for compiler, standard, source in (("c++", "c++17", "saxpy.cpp"), ("cc", "c99", "saxpy.c")):
        rigs.succeed(compiler, f"-std={standard}", rigs.ROOT / "examples" / source, *flags, "-o", tmp_path / "first")
        assert rigs.succeed(tmp_path / "first", env=env, cwd=rigs.SAMPLES).split() == ["12", "24", "36"]
    for compiler, standard, source, last in (("c++", "c++17", "matrices.cpp", "2"), ("cc", "c99", "vectors.c", "12")):
        strict = [f"-std={standard}", "-Wall", "-Wextra", "-pedantic", "-Werror"]
        rigs.succeed(compiler, *strict, rigs.ROOT / "examples" / source, *flags, "-o", tmp_path / "arrays")
        assert rigs.succeed(tmp_path / "arrays", env=env).split()[-1] == last
    assert "opencl:0" in rigs.succeed(prefix / "bin" / "gpushim", "info", env=env)
    starts = rigs.succeed(prefix / "bin" / "gpushim", "bench", "--quick", "--json", "--only", "start.warm", env=pocl)
    assert [row["status"] for row in json.loads(starts)["rows"]] == ["ok"]

    source = rigs.ROOT / "tests" / "install" / "count_platforms.c"
    relinked = shlex.split(rigs.succeed("pkg-config", "--cflags", "--libs", "gpushim-opencl", env=env))
    rigs.succeed("cc", source, *relinked, "-o", tmp_path / "relinked")
    assert rigs.succeed(tmp_path / "relinked", env=env) == "1\n"
    rigs.succeed("cc", source, "-l:libOpenCL.so.1", "-o", tmp_path / "plain")
    traced = rigs.run(prefix / "bin" / "gpushim", "trace", "--", tmp_path / "plain", env=pocl)
    assert traced.stdout == "1\n"
    assert "[OpenCL] clGetPlatformIDs(" in traced.stderr
