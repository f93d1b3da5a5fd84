"""The Linux archive and the packages: what they need, and where they run."""

import json
import re
import shutil
import zipfile

import pytest
import rigs
from command_line import on_gpu
from rigs import succeed

SAXPY = "12 24 36"
# Each example's name, the bundle that it takes where there is no compiler, and the start of its output.
EXAMPLES = [
    ("saxpy_c", ["saxpy.gsb"], SAXPY),
    ("saxpy_cpp", ["saxpy.gsb"], SAXPY),
    ("packed_call", ["clip.gsb"], "1 5 3 5 (2 clipped)"),
    ("packed", [], "7 63 183 367"),
    ("matrices", [], "1 2 2"),
    ("vectors", [], "12"),
]
ALLOWED_LIBRARIES = re.compile(r"lib(c|m|dl|pthread|rt)\.so\.\d|ld-linux-x86-64\.so\.2|libgpushim(-trace)?\.so(\.1)?")


@pytest.mark.parametrize("pattern", ["*-linux-x86_64.tar.gz", rigs.exhaustive("*.whl"), "*.jar"])
def test_every_binary_needs_only_glibc_2_17_and_the_notices_are_there(pattern, tmp_path):
    shutil.unpack_archive(rigs.released(pattern), tmp_path, "gztar" if pattern.endswith("gz") else "zip")
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert {"LICENSE", "NOTICES"} <= {file.name for file in files}
    binaries = [file for file in files if file.read_bytes().startswith(b"\x7fELF")]
    assert binaries
    for file in binaries:
        facts = succeed("readelf", "--dynamic", "--version-info", file)
        assert all(map(ALLOWED_LIBRARIES.fullmatch, re.findall(r"NEEDED.*\[(.*)\]", facts))), file
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", facts)), default=0) <= 17, file
        assert not re.search(r"R(UN)?PATH.*[\[:]/", facts), file
    assert [file for file in files if file.suffix in (".pc", ".cmake") and str(rigs.ROOT) in file.read_text()] == []


def test_the_manuals_links_lead_to_files_of_the_archive(linux):
    links = [
        (page, target)
        for page in [linux / "README.md", *(linux / "docs").rglob("*.md")]
        for target in re.findall(r"\]\(([\w./-]+\.\w+)[#)]", page.read_text())
    ]
    assert any("include/gpushim.h" in target for _, target in links)
    assert [(page.name, target) for page, target in links if not (page.parent / target).exists()] == []


@pytest.fixture(scope="module")
def bare_root(linux, tmp_path_factory):
    """Runs a command in a root that has only the archive and five files of glibc 2.17.

    There is no /proc, /dev, /tmp or home folder.
    """
    root = tmp_path_factory.mktemp("root")
    shutil.copytree(linux, root / "usr", symlinks=True)
    (root / "lib64").mkdir()
    (glibc,) = (rigs.ROOT / "build-release" / "toolchain").glob("*/sysroot/lib64")
    for name in ("ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0"):
        shutil.copy(glibc / name, root / "lib64")
    shutil.copy(linux / "lib" / "libgpushim.so.1", root / "lib64")  # without /proc the linker cannot follow $ORIGIN

    def run(*words):
        inside = ["unshare", "--map-root-user", f"--root={root}", "--wd=/usr/share/gpushim/examples/kernels"]
        return succeed("env", "-i", shutil.which(inside[0]), *inside[1:], *words)

    if rigs.run("unshare", "--map-root-user", "true", env=rigs.environment()).returncode != 0:
        rigs.missing("namespaces", "a user namespace is not permitted here")
    return run


@pytest.mark.parametrize(("name", "bundle", "start"), EXAMPLES)
def test_an_example_runs_in_a_bare_root(bare_root, name, bundle, start):
    assert " ".join(bare_root(f"../{name}", *bundle).split()).startswith(start)


def test_the_command_runs_in_a_bare_root(bare_root):
    assert [device["id"] for device in json.loads(bare_root("/usr/bin/gpushim", "info", "--json"))["devices"]] == [
        "host"
    ]
    words = ["run", "saxpy.gsb", "saxpy", "--json", "--global", "3", "2", "buf:f32:1,2,3", "buf:f32:10,20,30"]
    assert json.loads(bare_root("/usr/bin/gpushim", *words))["buffers"][1]["values"] == [12, 24, 36]


def test_the_command_starts_the_benchmark_in_a_bare_root(bare_root):
    printed = bare_root("/usr/bin/gpushim", "bench", "--quick", "--json", "--only", "copy.4B.up")
    assert [row["status"] for row in json.loads(printed)["rows"]] == ["ok"]


@pytest.mark.parametrize("rig", ["pocl", "cuda", "opencl-gpu"])
@pytest.mark.parametrize(("name", "bundle", "start"), EXAMPLES)
def test_an_example_runs_on_a_driver(linux, pocl, rig, name, bundle, start):
    examples = linux / "share" / "gpushim" / "examples"
    env = (pocl | {"GPUSHIM_DEVICE": "opencl"} if rig == "pocl" else on_gpu(rig)) | {"GPUSHIM_CLANG": "off"}
    words = bundle if rig == "cuda" else []
    assert " ".join(succeed(examples / name, *words, env=env, cwd=examples / "kernels").split()).startswith(start)


def test_the_command_finds_its_companions(linux, pocl):
    starts = succeed(linux / "bin" / "gpushim", "bench", "--quick", "--json", "--only", "start.warm", env=pocl)
    assert [row["status"] for row in json.loads(starts)["rows"]] == ["ok"]
    assert (
        "[OpenCL] clGetPlatformIDs(" in rigs.run(linux / "bin/gpushim", "trace", "--", "clinfo", "-l", env=pocl).stderr
    )


@pytest.mark.exhaustive
def test_the_wheel_is_for_any_python_from_3_10_and_has_type_hints():
    wheel = rigs.released("*-cp310-abi3-manylinux_2_17_x86_64.whl")
    assert "gpushim/py.typed" in zipfile.ZipFile(wheel).namelist()
