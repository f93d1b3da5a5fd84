"""Other projects' kernels compile for PTX and for the host, and give the results that PoCL gives."""

import json
import re
import shutil

import comparison
import corpus_clblast
import corpus_clpeak
import corpus_darktable
import corpus_hashcat
import corpus_pyopencl
import corpus_viennacl
import intel
import packages
import pytest
import rigs

pytestmark = pytest.mark.skipif(
    "corpora" not in rigs.REQUIRED, reason="corpora: slow, so it runs only when GPUSHIM_TEST_REQUIRE has corpora"
)

# The slowest come first, so that parallel runs end together.
CORPORA = (corpus_hashcat, corpus_clblast, corpus_viennacl, corpus_pyopencl, corpus_darktable, corpus_clpeak)
SAMPLE_STRIDE = 16


def parameters_of(corpus):
    package = corpus.__name__.removeprefix("corpus_")
    for index, program in enumerate(corpus.PROGRAMS):
        marks = [pytest.mark.xdist_group(program.name)]
        if index % SAMPLE_STRIDE != 0 or corpus is corpus_hashcat:
            marks.append(pytest.mark.exhaustive)
        yield pytest.param(package, program, id=f"{package}-{program.name}", marks=marks)


PROGRAMS = [parameters for corpus in CORPORA for parameters in parameters_of(corpus)]


@pytest.fixture
def count(package, record_property):
    return lambda what, number: record_property("corpus", (package, what, number))


def signatures(args, selector, env):
    return json.loads(rigs.succeed(rigs.COMMAND, "kernels", *args, "--device", selector, "--json", env=env))["kernels"]


def takes_images(signature):
    return any(parameter["type"] == "native" for parameter in signature["parameters"])


def ptx_of(args, folder, env):
    bundle = folder / "program.gsb"
    rigs.succeed(rigs.COMMAND, "pack", *args, "--targets", "ptx", "-o", bundle, env=env)
    section = bundle.read_bytes().rpartition(b"BITS")[2]
    return section[8:][: int.from_bytes(section[:8], "little")].decode()


@pytest.mark.parametrize(("package", "program"), PROGRAMS)
def test_a_program_compiles_to_the_same_kernels_for_ptx_and_the_host(program, count, tmp_path, no_driver):
    count("programs tried", 1)
    args = program.args(tmp_path)
    on_host = signatures(args, "host", no_driver)
    assert on_host
    assert len(re.findall(r"\.entry ", ptx_of(args, tmp_path, no_driver))) >= len(on_host)
    packed = rigs.succeed(rigs.COMMAND, "kernels", tmp_path / "program.gsb", "--json", env=no_driver)
    assert json.loads(packed)["kernels"] == on_host
    count("programs compiled", 1)
    count("kernels compiled", len(on_host))


@pytest.mark.parametrize(("package", "program"), PROGRAMS)
def test_ptxas_accepts_a_programs_ptx(program, count, tmp_path, no_driver):
    if not shutil.which("ptxas"):
        rigs.missing("ptxas", "it is not on the PATH")
    (tmp_path / "program.ptx").write_text(ptx_of(program.args(tmp_path), tmp_path, no_driver))
    rigs.succeed("ptxas", "-O0", "-arch=sm_80", "program.ptx", "-o", "program.cubin", cwd=tmp_path)
    count("programs assembled", 1)


@pytest.mark.parametrize("rig", ["host", "cuda"])
@pytest.mark.parametrize(("package", "program"), [each for each in PROGRAMS if each.values[1].launches])
def test_a_programs_results_agree_with_pocl(program, rig, count, tmp_path, pocl):
    env = rigs.environment()
    if rigs.run(rigs.COMMAND, "info", "--device", rig, env=env).returncode != 0:
        rigs.missing(rig, f"no device matches {rig}")
    # To give gpushim's cache a binary, PoCL would compile every kernel of the program, run or not.
    reference = ("opencl", pocl | {"GPUSHIM_CACHE": "off", "POCL_CACHE_DIR": str(packages.FOLDER / "pocl-cache")})
    if program.fp16:
        reference = ("opencl", intel.cpu(tmp_path))
    args = program.args(tmp_path)
    remaining = [signature for signature in signatures(args, rig, env) if not takes_images(signature)]

    faults = []
    for launch in program.launches:
        chosen = [signature for signature in remaining if re.fullmatch(launch.kernels, signature["name"])]
        assert chosen, f"no kernel matches {launch.kernels}"
        for signature in chosen:
            remaining.remove(signature)
            count(f"run on {rig}", 1)
            try:
                comparison.check(args, signature, launch, program.values, reference, (rig, env), tmp_path)
                count(f"agreed on {rig}", 1)
            except AssertionError as fault:
                faults.append(f"{signature['name']}: {fault}")
    assert not faults, "\n".join(faults)


def test_every_file_of_darktable_is_among_the_programs():
    files = {file.stem for file in corpus_darktable.folder().glob("*.cl")}
    assert files == {program.name for program in corpus_darktable.PROGRAMS}
