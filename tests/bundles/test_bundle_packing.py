"""What `gpushim pack` writes, and what it refuses."""

import shutil

import pytest
import rigs
from command_line import environment_of, fail, succeed
from packing import KERNELS, NO_CLANG, REPORT, SAXPY, pack, report

PTX_ONLY = ("--targets", "ptx")
STRICT_FLAGS = ("-Wall", "-Wextra", "-Werror", "-pedantic-errors")


@pytest.mark.slow
def test_packing_is_reproducible_and_names_no_folder(tmp_path):
    bundles = []
    for name, defines in (("first-place", ["-DA=1", "-DB=2"]), ("second place é", ["-DB=2", "-DA"])):
        folder = shutil.copytree(KERNELS, tmp_path / name / "kernels")
        (folder / "extra.h").write_bytes("// in UTF-16".encode("utf-16"))
        (folder / "thousand.h").write_text(f'#include "{folder}/far.h"\n#if 0\n#include "{folder}/gone.h"\n#endif\n')
        # __FILE__ is used in "report.cl", which has 10 bytes.
        (folder / "far.h").write_text("#warning far away\n#define THOUSAND (990 + sizeof(__FILE__))\n")
        env = rigs.environment(GPUSHIM_CACHE="off", TMPDIR=folder)
        bundles.append(pack(folder / "report.cl", folder / "out.gsb", "-I", folder, *defines, env=env).read_bytes())
    assert bundles[0] == bundles[1]
    assert not any(part in bundles[0] for part in (b"first-place", bytes(tmp_path), b"/usr/", bytes(rigs.ROOT)))
    assert report(environment_of("host", tmp_path) | NO_CLANG, folder / "out.gsb") == (7012, 0)


def test_files_with_a_byte_order_mark_and_crlf_give_the_same_bundle(tmp_path):
    folder = shutil.copytree(KERNELS, tmp_path / "mes noyaux à moi")
    for file in (*folder.rglob("*.h"), folder / "report.cl"):
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    saved = pack(folder / "report.cl", folder / "résultat final.gsb")
    assert saved.read_bytes() == pack(REPORT, tmp_path / "clean.gsb").read_bytes()


def test_an_include_folder_and_a_name_with_spaces_and_accents_work(tmp_path):
    (tmp_path / "en-têtes à moi").mkdir()
    shutil.copytree(KERNELS, tmp_path / "en-têtes à moi", dirs_exist_ok=True)
    source = shutil.copy(REPORT, tmp_path / 'mon "café".cl')
    bundle = pack(source, tmp_path / "out.gsb", "-I", tmp_path / "en-têtes à moi", '-DA=sizeof("a, b; é")')
    for rig in ("host", "pocl"):
        assert report(environment_of(rig, tmp_path) | NO_CLANG, bundle) == (7000 + 10 * len("a, b; é\0".encode()), 0)


def test_packing_opens_no_driver_and_prints_each_warning_once(tmp_path):
    (tmp_path / "warned.cl").write_text("#warning mind the gap\n" + SAXPY.read_text())
    env = rigs.environment(GPUSHIM_TRACE=tmp_path / "trace", GPUSHIM_CACHE="off")
    done = succeed(env, "pack", "warned.cl", "-o", "out.gsb", cwd=tmp_path)
    assert done.stdout == ""
    assert done.stderr.count("warned.cl:1:") == 1
    assert {line.split()[0] for line in (tmp_path / "trace").read_text().splitlines()} == {"[gpushim]"}


@pytest.mark.parametrize(
    ("name", "symbol"),
    [
        ("kernels.c", "kernels_gsb"),
        ("int.c", "int_gsb"),
        ("2d-blur.v2.c", "bundle_2d_blur_v2_gsb"),
        ('__café "*; $BYTES.c', "caf_BYTES_gsb"),
        ("核.c", "gsb"),
    ],
)
def test_the_c_file_holds_the_bundle_under_a_safe_name(tmp_path, name, symbol):
    expected = pack(SAXPY, tmp_path / "saxpy.gsb", *PTX_ONLY).read_bytes()
    output = pack(SAXPY, tmp_path / name, *PTX_ONLY)
    rigs.succeed(
        "cc", "-c", f"-DSYMBOL={symbol}", f"-DSIZE={symbol}_size", KERNELS.parent / "print_bundle.c", cwd=tmp_path
    )
    for compiler in (["cc", "-std=c99"], ["c++", "-x", "c++", "-std=c++11"]):
        rigs.succeed(*compiler, *STRICT_FLAGS, "-c", output, "-o", "bundle.o", cwd=tmp_path)
        rigs.succeed("cc", "print_bundle.o", "bundle.o", "-o", "print_bundle", cwd=tmp_path)
        assert bytes.fromhex(rigs.succeed(tmp_path / "print_bundle")) == expected


@pytest.mark.parametrize(
    ("text", "args", "settings", "causes"),
    [
        ("\n\nundeclared broken;", [], {}, ["bad.cl:3:", "undeclared"]),
        ("#if A == 2\n#error no twos\n#endif", ["--variant", "-DA=1", "--variant", "-DA=2"], {}, ["-D A=2", "no twos"]),
        ('#include "absent.h"', [], {}, ["absent.h was not found"]),
        ('#define NAME "other.h"\n#include NAME', [], {}, ["bad.cl cannot be packed", "#include NAME"]),
        ("", ["-D", "1x=2"], {}, ['"1x=2" is not of the form']),
        ("", ["--targets", "ptx,sparc"], {}, ['unknown target "sparc"', "x86-64-avx2"]),
        ("", [], NO_CLANG, ["GPUSHIM_CLANG"]),
    ],
)
def test_a_failure_names_its_cause_and_leaves_the_output_as_it_was(tmp_path, text, args, settings, causes):
    (tmp_path / "bad.cl").write_text(f"{text}\n{SAXPY.read_text()}")
    (tmp_path / "out.gsb").write_text("as it was")
    message = fail(rigs.environment(**settings), 1, "pack", "bad.cl", "-o", "out.gsb", *args, cwd=tmp_path)
    assert all(cause in message for cause in causes), message
    assert (tmp_path / "out.gsb").read_text() == "as it was"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.cl", "out.gsb"]


def test_a_bundle_is_not_packed_again(tmp_path):
    bundle = pack(rigs.SAMPLES / "multiply.ptx", tmp_path / "in.gsb")
    assert "is a bundle already" in fail(rigs.environment(), 1, "pack", bundle, "-o", tmp_path / "out.gsb")


def test_the_source_is_never_overwritten(tmp_path):
    source = shutil.copy(SAXPY, tmp_path / "kernels.c")
    assert "the file to be packed" in fail(rigs.environment(), 1, "pack", source, "-o", source)
    assert source.read_text() == SAXPY.read_text()


def test_an_output_that_cannot_be_written_is_a_failure(tmp_path):
    assert "cannot write" in fail(rigs.environment(), 1, "pack", SAXPY, "-o", tmp_path / "absent" / "out.gsb")


@pytest.mark.parametrize("args", [[], ["-o", "saxpy.cl"], ["-o", "x.gsb", "--math", "loose"], ["-o", "x.gsb", "-D"]])
def test_wrong_usage_exits_with_2(tmp_path, args):
    fail(rigs.environment(), 2, "pack", SAXPY, *args, cwd=tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_options_may_come_before_the_file(tmp_path):
    succeed(rigs.environment(), "pack", "-o", tmp_path / "before.gsb", *PTX_ONLY, "--variant", "-D", "A=1", REPORT)
    after = pack(REPORT, tmp_path / "after.gsb", "-DA=1", *PTX_ONLY)
    assert (tmp_path / "before.gsb").read_bytes() == after.read_bytes()
