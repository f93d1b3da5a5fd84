"""Each way to depend on gpushim in docs/guides/installing.md runs a kernel. R's ways are tested in tests/bindings."""

import json
import re
import shlex
import sys

import pytest
import rigs
from manual import sample, samples
from rigs import succeed

SAXPY = ["12", "24", "36"]
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]


@pytest.mark.parametrize(
    ("compiler", "source", "last"),
    [
        ("cc -std=c99", "saxpy.c", "36"),
        ("c++ -std=c++17", "saxpy.cpp", "36"),
        ("cc -std=c99", "vectors.c", "12"),
        ("c++ -std=c++17", "matrices.cpp", "2"),
    ],
)
def test_an_example_builds_with_pkg_config(installed, folder, compiler, source, last):
    flags = shlex.split(succeed("pkg-config", "--cflags", "--libs", "gpushim", env=installed))
    succeed(*compiler.split(), *STRICT, source, *flags, "-o", "first", cwd=folder)
    assert succeed(folder / "first", env=installed, cwd=folder).split()[-1] == last


def test_pkg_config_links_the_static_library(installed, pocl, folder):
    flags = succeed("pkg-config", "--static", "--cflags", "--libs", "gpushim", env=installed)
    succeed("cc", "saxpy.c", *shlex.split(flags.replace("-lgpushim", "-l:libgpushim.a")), "-o", "first", cwd=folder)
    assert succeed(folder / "first", env=pocl, cwd=folder).split() == SAXPY


@pytest.mark.parametrize("target", ["gpushim::gpushim", "gpushim::static"])
def test_cmake_finds_and_links_each_target(installed, pocl, folder, target):
    head = "cmake_minimum_required(VERSION 3.16)\nproject(first C)\nadd_executable(saxpy saxpy.c)\n"
    (folder / "CMakeLists.txt").write_text(head + sample("installing", "cmake").replace("gpushim::gpushim", target))
    succeed("cmake", "-GNinja", "-B", "build", env=installed, cwd=folder)
    succeed("cmake", "--build", "build", cwd=folder)
    assert succeed(folder / "build" / "saxpy", env=pocl, cwd=folder).split() == SAXPY


@pytest.mark.exhaustive
def test_a_meson_subproject_needs_no_cuda_header_and_without_ops_is_under_1_9_mb(pocl, folder, tmp_path):
    (folder / "subprojects").mkdir()
    (folder / "subprojects/gpushim.wrap").write_text(sample("installing", "ini").replace("URL", rigs.git_url(tmp_path)))
    head = "project('first', 'cpp', default_options: ['cpp_std=c++17'])\n"
    (folder / "meson.build").write_text(head + sample("installing", "meson"))
    options = ["-Dbuildtype=plain", "-Doptimization=2", "-Dunity=on", "-Dunity_size=500", "-Dgpushim:ops=false"]
    succeed(rigs.ROOT / "scripts" / "portable", "meson", "setup", "build", *options, cwd=folder)  # as it is released
    succeed("ninja", "-C", "build", "saxpy", cwd=folder)
    assert succeed(folder / "build" / "saxpy", env=pocl, cwd=folder).split() == SAXPY

    headers = set(re.findall(r"[^/\s]+\.h\b", succeed("ninja", "-C", "build", "-t", "deps", cwd=folder)))
    assert headers & {"cl.h", "cuda.h", "nvrtc.h", "cuda_runtime.h"} == {"cl.h"}
    succeed("strip", "-o", "stripped", "build/subprojects/gpushim/api/libgpushim.so", cwd=folder)
    print((folder / "stripped").stat().st_size, "bytes")
    assert (folder / "stripped").stat().st_size < 1_900_000


@pytest.mark.exhaustive
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_pip_installs_the_package_and_the_command(pocl, folder, tmp_path, way):
    what = rigs.released("*.whl") if way == "wheel" else "git+" + rigs.git_url(tmp_path)
    scripts = tmp_path / "venv" / "bin"
    succeed(sys.executable, "-m", "venv", scripts.parent)
    succeed(scripts / "pip", "install", "--config-settings=setup-args=-Doptimization=0", what)
    assert succeed(scripts / "python", "saxpy.py", env=pocl, cwd=folder) == "[12. 24. 36.]\n"
    assert "opencl:0" in succeed(scripts / "gpushim", "info", env=pocl)
    starts = succeed(scripts / "gpushim", "bench", "--quick", "--json", "--only", "start.warm", env=pocl)
    assert [row["status"] for row in json.loads(starts)["rows"]] == ["ok"]
    assert "[OpenCL] clGetPlatformIDs(" in rigs.run(scripts / "gpushim", "trace", "--", "clinfo", "-l", env=pocl).stderr


def test_the_manuals_java_runs_with_the_jar_on_the_class_path(pocl, folder):
    imports = "import gpushim.*; import gpushim.Tensor.*; import java.nio.file.Path; import java.util.Arrays;"
    head = "class First { public static void main(String[] words) { Device device = Device.best();"
    tail = "System.out.println(Arrays.toString(kept)); }}"
    (folder / "First.java").write_text(imports + head + "".join(samples("java", "java")) + tail)
    printed = succeed("java", "-cp", rigs.released("*.jar"), "First.java", env=pocl, cwd=folder)
    assert printed == "[12.0, 24.0, 36.0]\n[0.0, 0.0, 0.0, 2.0, 3.0, 5.0]\n"
