"""Runs each case of the conformance program in a process of its own, on each rig that its suite applies to.

The program can also be run whole, from the repository's root. It then runs on every device that it finds:
  CONFORMANCE_DEVICES   a selector that narrows the devices
  CONFORMANCE_REQUIRE   selectors separated by ";", each of which must match a device
  CONFORMANCE_CROSS     if set, CUDA devices run the portable kernels as cross-compiled OpenCL C
  CONFORMANCE_FAULT     if set, the case in which a kernel faults runs too; name it alone, as it ruins the process
  CONFORMANCE_SEED, CONFORMANCE_SEEDS, CONFORMANCE_STEPS   the model's first seed, how many, and the steps of each
  CONFORMANCE_SHOW_STEPS   if set, the model prints each step before it takes it, for a seed that crashes
"""

import functools
import json
import re
from pathlib import Path

import intel
import pytest
import rigs
from command_line import newest_clang
from fake_machine import fake

PROGRAM = rigs.BUILD / "tests" / "conformance" / "conformance"

# For each rig, the devices under test and the suites that apply to them. device_under_test.hpp explains the suites.
RIGS = {
    "pocl": ("opencl:1", "portable,opencl c,opencl,asynchronous,large"),
    "oclgrind": ("name=oclgrind", "portable,opencl c,opencl"),
    "intel-cpu": ("opencl:0", "portable,opencl c,opencl,asynchronous,large"),
    "fake-cuda": ("cuda", "portable,streams"),
    "fake-opencl": ("name=Fake", "portable"),
    "cuda": ("cuda", "portable,cuda,streams,asynchronous,large,gpu"),
    "cuda-clang": ("cuda", "portable,opencl c,streams,asynchronous,large,gpu"),
    "host": ("host", "portable,opencl c,host,asynchronous,large"),
    "newest-clang": ("host", "portable,opencl c,host,asynchronous"),
    "opencl-gpu": ("opencl,gpu", "portable,opencl c,opencl,asynchronous,large,gpu"),
}


def cases_in(suites):
    listing = rigs.run(PROGRAM, "--list-test-cases", f"--test-suite={suites}", env=rigs.environment(), check=True)
    return [name for name in rigs.cases(PROGRAM) if name in listing.stdout.splitlines()]


def bare_environment(rig, folder):
    if rig == "pocl":
        return rigs.only_vendors(folder, rigs.POCL, POCL_DEVICES="basic pthread")
    if rig == "oclgrind":
        checks = {"OCLGRIND_DATA_RACES": 1, "OCLGRIND_CHECK_API": 1, "OCLGRIND_LOG": folder / "oclgrind.log"}
        checks |= rigs.asan_with("new_delete_type_mismatch=0")  # Oclgrind deletes an image as a buffer
        # Finding races takes many times the memory that is allocated, and some cases allocate all that there is.
        return rigs.only_vendors(folder, rigs.OCLGRIND, rigs.POCL, OCLGRIND_GLOBAL_MEM_SIZE=6 << 20, **checks)
    if rig == "intel-cpu":
        return intel.cpu(folder)
    if rig == "fake-cuda":
        return rigs.only_vendors(folder, GPUSHIM_CUDA_LIBRARY=fake("cuda"), GPUSHIM_NVRTC_LIBRARY="off")
    if rig == "fake-opencl":
        return rigs.only_vendors(folder, fake("discrete"))
    if rig == "host" and rigs.SANITIZER == "thread":  # which cannot see how PoCL's threads keep order
        return rigs.only_vendors(folder, fake("discrete"))
    if rig == "host":
        return rigs.only_vendors(folder, rigs.POCL)
    if rig == "newest-clang":
        return bare_environment("host", folder) | newest_clang()
    return rigs.environment(CONFORMANCE_CROSS="1" if rig == "cuda-clang" else "")


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """Gives a rig's environment, or ends the test if the machine lacks the rig."""
    locales = tmp_path_factory.mktemp("locales")

    @functools.cache
    def is_present(rig):
        env = bare_environment(rig, tmp_path_factory.mktemp(rig))
        done = rigs.run(rigs.COMMAND, "info", "--json", "--device", RIGS[rig][0], env=env)
        return done.returncode == 0 and bool(json.loads(done.stdout)["devices"])

    def of(rig, folder):
        selector = RIGS[rig][0]
        if not is_present(rig):
            rigs.missing(rig, f"no device matches {selector}")
        return bare_environment(rig, folder) | {"CONFORMANCE_DEVICES": selector, "LOCPATH": str(locales)}

    return of


@pytest.mark.parametrize(("rig", "case"), [(rig, case) for rig in RIGS for case in cases_in(RIGS[rig][1])])
def test_case(rig, case, environment, tmp_path):
    env = environment(rig, tmp_path)
    if "decimal comma" in case:
        rigs.make_german_locale(Path(env["LOCPATH"]))
    if "forked child" in case and not rig.startswith("fake"):
        rigs.forks_among_threads()
    done = rigs.run_case(PROGRAM, case, env)
    if rig == "oclgrind":
        log = tmp_path / "oclgrind.log"
        assert not log.exists() or log.read_text() == ""
        # Calls that the driver refused are reported on stderr. Only a compiler's refusal is no fault of gpushim's.
        assert set(re.findall(r"Error: +(CL_\w+)", done.stderr)) <= {"CL_BUILD_PROGRAM_FAILURE"}, done.stderr


@pytest.mark.parametrize("case", [case for case in cases_in("portable") if "region" in case and "image" in case])
def test_copies_of_images_get_round_a_fault_of_nvidias_opencl(case, environment, tmp_path):
    rigs.run_case(PROGRAM, case, environment("fake-opencl", tmp_path) | {"FAKE_OPENCL_LIKE": "nvidia"})


@pytest.mark.parametrize("rig", ["cuda", "opencl-gpu"])
@pytest.mark.parametrize("case", cases_in("fault"))
def test_fault(rig, case, environment, tmp_path):
    done = rigs.run_case(PROGRAM, case, environment(rig, tmp_path) | {"CONFORMANCE_FAULT": "1"})
    assert done.stderr == ""


def test_every_case_is_run_on_some_rig():
    suites = ",".join(["fault", *(suites for _, suites in RIGS.values())])
    assert cases_in(suites) == rigs.cases(PROGRAM)


def test_the_program_runs_on_every_device_and_fails_without_a_required_one(environment, tmp_path):
    env = environment("pocl", tmp_path) | {"CONFORMANCE_DEVICES": ""}
    case = "every device has the portable properties"
    done = rigs.run_case(PROGRAM, case, env | {"CONFORMANCE_REQUIRE": "name=basic|name=cpu-minimal;opencl,cpu"})
    assert done.stdout.count("1 passed, 0 failed") == 3

    done = rigs.run(PROGRAM, f"--test-case={case}", env=env | {"CONFORMANCE_REQUIRE": "cpu;cuda"})
    assert done.returncode == 1
    assert "cuda" in done.stdout
    assert "passed" not in done.stdout


@pytest.mark.parametrize("rig", ["host", "oclgrind"])
def test_the_trace_describes_images_and_samplers_and_finds_none_leaked(rig, environment, tmp_path):
    case = "queued launches and graphs keep their images and samplers"
    lines = rigs.run_case(PROGRAM, case, environment(rig, tmp_path) | {"GPUSHIM_TRACE": "1"}).stderr
    assert "(image2d_t of 2 x 1 RGBA F32), sampler={sampler_t of pixel coordinates, clamp, nearest}" in lines
    summary = rigs.run_case(PROGRAM, case, environment(rig, tmp_path) | {"GPUSHIM_TRACE": "summary"}).stderr
    assert "never released: nothing" in summary
