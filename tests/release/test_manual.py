"""Runs the samples of the README and the docs against the Linux archive."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import rigs
from command_line import on_gpu
from cuda_rigs import nvrtc
from manual import SAMPLES, sample

HERE = Path(__file__).parent
# For each page's C++ sample: the program around it, in which $ marks its place, and what that program prints.
CPP_PROGRAMS = {
    "README": ("$", "12 24 36"),
    "images": ("$", "3 10 3"),
    "arrays": ((HERE / "around_arrays.txt").read_text(), "1 1 1"),
    "memory": ((HERE / "around_memory.txt").read_text(), "1 2 3 6 7 8"),
    "graphs": ((HERE / "around_graphs.txt").read_text(), "6 9"),
}
RUN_ELSEWHERE = {
    ("python", "python"),
    ("frameworks", "python"),
    ("r", "r"),
    ("java", "java"),
    ("tutorial", "cpp"),
    *(("installing", x) for x in ("cmake", "meson", "ini")),
}
DECLARATIONS_AND_OUTPUT = {"", "text", "json", "c"}


def samples_in(language):
    """The tutorial's are left out. They build on each other, so tests/project/test_tutorial.py runs them in order."""
    return [pytest.param(text, id=page) for page, kind, text in SAMPLES if kind == language and page != "tutorial"]


def test_every_sample_is_of_a_kind_that_is_run():
    others = {(page, kind) for page, kind, _ in SAMPLES if kind not in {"sh", "console", *DECLARATIONS_AND_OUTPUT}}
    assert others == RUN_ELSEWHERE | {(page, "cpp") for page in CPP_PROGRAMS}


@pytest.mark.parametrize("page", CPP_PROGRAMS)
def test_a_cpp_sample_compiles_and_prints_its_result(page, installed, folder):
    around, printed = CPP_PROGRAMS[page]
    (folder / "sample.cpp").write_text(
        around.replace("$", sample(page, "cpp").replace("#include <gpushim_ops.hpp>", ""))
    )
    flags = shlex.split(rigs.succeed("pkg-config", "--cflags", "--libs", "gpushim", env=installed))
    rigs.succeed("c++", "-std=c++17", "sample.cpp", *flags, "-o", "sample", cwd=folder)
    assert rigs.succeed(folder / "sample", env=installed, cwd=folder).split() == printed.split()


@pytest.mark.parametrize("text", samples_in("console"))
def test_a_transcript_is_what_is_printed(text, installed, folder):
    command, printed = text.removeprefix("$ ").split("\n", 1)
    assert rigs.run("bash", "-c", f"{command} 2>&1", env=installed, cwd=folder).stdout == printed


@pytest.mark.parametrize("text", samples_in("sh"))
def test_the_commands_of_a_shell_sample_succeed(text, installed, folder):
    """Commands that build or test the checkout are skipped here, because CI itself runs them."""
    lines = [line for line in text.splitlines() if not re.search(r"\bscripts/| tests/|^meson ", line)]
    if not lines:
        assert all((rigs.ROOT / script).exists() for script in re.findall(r"(?:scripts|tests)/[\w/-]+", text))
        return
    if "compute-sanitizer" in text:
        installed = on_gpu("cuda") | {name: installed[name] for name in ("PATH", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH")}
    if ".cu" in text:
        installed |= {"GPUSHIM_NVRTC_LIBRARY": str(nvrtc())}
    shutil.copy(HERE / "count_platforms.c", folder / "program.c")
    shutil.copy(rigs.SAMPLES / "saxpy.cl", folder / "k.cl")
    shutil.copy(rigs.released("*-linux-x86_64.tar.gz"), folder)
    (folder / "model.py").write_text("import ctypes; ctypes.CDLL('libOpenCL.so.1').clGetPlatformIDs(0, None, None)")
    start = ["cc saxpy.c $(pkg-config --cflags --libs gpushim) -o program", "cp program solver"]
    if "gpushim-cuda" in text:
        start.append(f"export CPATH={shlex.quote(rigs.succeed(rigs.ROOT / 'scripts/install-tools').strip())}")
    plain = folder.rename(folder.with_name("project"))  # pkg-config's output is split at spaces
    rigs.succeed("bash", "-euc", "\n".join(start + lines), env=installed, cwd=plain)
