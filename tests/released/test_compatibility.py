"""Each release's headers, program and bundle, which are kept beside this file, against today's library."""

import re
import shutil
from pathlib import Path

import pytest
import rigs
from command_line import buffers, environment_of
from fake_machine import LIBRARY

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
FUNCTION = re.compile(r"^GPUSHIM_API [^(]*\b(\w+)\([^;]*;", re.MULTILINE)
SIZED = re.compile(r"struct (\w+) \{\s*uint32_t struct_size;[^}]*\}")
COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


def text_of(folder):
    return (folder / "gpushim.h").read_text() + (folder / "gpushim_ops.h").read_text()


def described(headers, library):
    """A library that has the headers' functions, and debugging information on them alone."""
    bodies = "".join(found[0][:-1] + " {}\n" for found in FUNCTION.finditer(text_of(headers)))
    flags = ["-g", "-w", "-shared", "-fPIC", f"-I{headers}", "-include", "gpushim_ops.h"]
    rigs.succeed("cc", *flags, "-xc", "-", "-o", library, input=bodies)
    return library


def without_growth(new, old):
    """A struct that begins with its size may grow at its end. abidiff's own rule for that hides other changes too."""
    counts = {found[1]: found[0].count(";") for found in SIZED.finditer(COMMENT.sub("", old))}

    def cut(found):
        return (
            ";".join(found[0].split(";")[: counts[found[1]]]).rstrip("} \n;") + ";}" if found[1] in counts else found[0]
        )

    # The shorthands fill in the fields that are cut, and are no part of the ABI.
    without_shorthands = re.sub(r"^static inline .*?^}\n", "", COMMENT.sub("", new), flags=re.MULTILINE | re.DOTALL)
    return SIZED.sub(cut, without_shorthands)


def breaks(old, new, folder):
    if not shutil.which("abidiff"):
        rigs.missing("abidiff", "abigail-tools is not installed")
    trimmed = shutil.copytree(new, folder / "trimmed", ignore=shutil.ignore_patterns("*.cpp"))
    for name in ("gpushim.h", "gpushim_ops.h"):
        (trimmed / name).write_text(without_growth((new / name).read_text(), text_of(old)))
    libraries = described(old, folder / "old.so"), described(trimmed, folder / "new.so")
    done = rigs.run("abidiff", "--no-added-syms", *libraries, env=rigs.environment())
    return done.stdout + done.stderr if done.returncode else ""


def test_abidiff_finds_no_break(release, tmp_path):
    assert breaks(release, rigs.ROOT / "api", tmp_path) == ""


@pytest.mark.parametrize(
    ("right", "changed", "is_break"),
    [
        ("typedef int32_t gpushim_status", "typedef int64_t gpushim_status", True),
        ("GPUSHIM_API void gpushim_retain(void* object);", "", True),
        ("uint64_t global[3];", "uint64_t global[4];", True),
        ("} gpushim_range;", "uint64_t more;\n} gpushim_range;", False),
    ],
)
def test_abidiff_tells_a_break_from_growth(release, tmp_path, right, changed, is_break):
    header = shutil.copytree(release, tmp_path / "new") / "gpushim.h"
    assert right in header.read_text()
    header.write_text(header.read_text().replace(right, changed))
    assert bool(breaks(release, header.parent, tmp_path)) == is_break


def test_the_constants_keep_their_values(release, tmp_path):
    names = re.findall(r"^\s*(GPUSHIM_\w+)(?: = |,)", text_of(release), re.MULTILINE)
    names += re.findall(r"^#define (GPUSHIM_(?!API)\w+) \S", text_of(release), re.MULTILINE)
    assert len(names) > 50
    lines = "".join(f'printf("{name} %lld\\n", (long long)({name}));' for name in names)

    def values(headers):
        source = f"#include <gpushim_ops.h>\n#include <stdio.h>\nint main(void) {{ {lines} }}"
        rigs.succeed("cc", f"-I{headers}", "-xc", "-", "-o", tmp_path / "constants", input=source)
        return rigs.succeed(tmp_path / "constants")

    assert values(rigs.ROOT / "api") == values(release)


def test_the_library_keeps_its_name_and_its_functions(release):
    assert "[libgpushim.so.1]" in rigs.succeed("readelf", "-d", LIBRARY)
    assert set(FUNCTION.findall(text_of(release))) <= set(rigs.succeed("nm", "-D", LIBRARY).split())


@pytest.mark.parametrize("headers", ["its own", "today's"])
def test_its_program_runs(release, headers, no_driver, tmp_path):
    source = release / "program.cpp" if headers == "its own" else shutil.copy(release / "program.cpp", tmp_path)
    flags = [f"-I{rigs.ROOT / 'api'}", f"-Wl,-rpath,{LIBRARY.parent}"] + [f"-fsanitize={rigs.SANITIZER}"] * bool(
        rigs.SANITIZER
    )
    rigs.succeed("c++", "-std=c++17", *flags, source, LIBRARY, "-o", tmp_path / "program")
    printed = rigs.succeed(tmp_path / "program", env=no_driver | {"GPUSHIM_CLANG": "off"}, cwd=release)
    assert printed == "13 26 36 5 saxpy invalid_argument\n"


@pytest.mark.parametrize("rig", ["pocl", "host", "cuda", "opencl-gpu"])
@pytest.mark.parametrize(("real", "kind"), [("float", "f32"), ("double", "f64")])
def test_its_bundle_runs_with_no_clang(release, rig, real, kind, tmp_path):
    env = environment_of(rig, tmp_path) | {"GPUSHIM_CLANG": "off"}
    bundle = [release / "kernels.gsb", f"-Dreal={real}"]
    reversal = ["reverse", "--global", 4, "--local", 4, f"buf:{kind}:1,2,3,16", "local:32"]
    assert buffers(env, *bundle, *reversal) == [[20, 8, 10, 14]]
    assert rigs.succeed(rigs.COMMAND, "run", *bundle, "say", "--global", 1, 7, env=env).startswith("7 said\n")
