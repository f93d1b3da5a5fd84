"""Runs the JUnit tests on each device, and the scenarios that need a JVM of their own."""

import re
import signal
import zipfile

import pytest
import rigs
from fake_machine import CARD_PTX, fake
from package_builds import KERNELS, maven, require

pytestmark = pytest.mark.xdist_group("java")
TARGET = rigs.BUILD / "bindings" / "java" / "target"
# The warning that -Xcheck:jni prints about PoCL's SIGFPE handler, with the list of all handlers that follows it.
CHAINED_HANDLER = (
    r"Warning: SIGFPE handler modified!\nSignal Handlers:\n( .*\n|  \*\*\*.*\n)*(Consider using jsig library.\n)?"
)


@pytest.fixture(scope="module")
def classes():
    require("java")
    maven("package", "-DskipTests")
    (jar,) = TARGET.glob("gpushim-*.jar")
    sources = [
        *(rigs.ROOT / "examples").glob("*.java"),
        rigs.ROOT / "bench/bindings/Launch.java",
        KERNELS.with_name("JvmScenarios.java"),
    ]
    rigs.succeed("javac", "-Xlint:all", "-Werror", "-cp", jar, "-d", TARGET / "programs", *sources)
    return f"{jar}:{TARGET / 'programs'}"


@pytest.fixture
def java(classes):
    def run(*words, env, status=0):
        done = rigs.run("java", "-Xcheck:jni", "-cp", classes, *words, env=env, cwd=rigs.SAMPLES, timeout=120)
        assert (done.returncode, done.stderr) == (status, ""), done.stdout
        return re.sub(CHAINED_HANDLER, "", done.stdout).split()

    return run


@pytest.fixture(params=["opencl", "host"])
def env(request, pocl):
    return pocl | {"GPUSHIM_DEVICE": request.param}


@pytest.fixture
def fake_cuda(no_driver):
    return no_driver | {"GPUSHIM_CUDA_LIBRARY": str(fake("cuda"))}


def test_junit_passes_with_no_warning_from_the_jni_checker(classes, env):
    for old in TARGET.glob("surefire-reports/*"):
        old.unlink()
    printed = maven("surefire:test", "-DargLine=-Xcheck:jni", env=env)
    assert re.search(r"Tests run: \d\d+, Failures: 0, Errors: 0, Skipped: 0\n", printed), printed
    printed += "".join(file.read_text() for file in TARGET.glob("surefire-reports/*.dumpstream"))
    assert not re.search(r"in native method|Warning: (?!SIGFPE handler)", printed), printed


def test_the_saxpy_example_prints_its_result(java, env):
    assert java("Saxpy", env=env) == ["[12.0,", "24.0,", "36.0]"]


@pytest.mark.parametrize("flags", [[], ["-XX:+DisableExplicitGC"]], ids=["plain", "no explicit collection"])
def test_dropped_buffers_never_run_a_device_out_of_memory(java, fake_cuda, flags):
    assert java(*flags, "JvmScenarios", "dropBuffers", "-", env=fake_cuda) == ["OUT_OF_MEMORY", "2", "16"]


def test_dropped_buffers_are_collected_before_device_memory_piles_up(java, env):
    (most,) = java("JvmScenarios", "pileUpBuffers", "-", env=env)
    assert 32 <= int(most) <= 320


def test_the_bridge_makes_a_kernel_from_ptx(java, fake_cuda):
    assert java("JvmScenarios", "bridge", CARD_PTX, env=fake_cuda) == ["36.0", "256", "true"]


def test_the_ptx_that_the_example_makes_runs(classes):
    if rigs.run(rigs.COMMAND, "info", "--device", "cuda", env=rigs.environment()).returncode != 0:
        rigs.missing("cuda", "there is no CUDA device")
    done = rigs.run("java", "-cp", classes, "Polynomial", env=rigs.environment())
    assert done.stdout.startswith("[-4.0, -1.0, 4.0, 11.0], 2 positive\n"), done.stderr
    assert "cores of cuda:" in done.stdout


@pytest.mark.parametrize(("vendors", "device"), [([rigs.POCL], "opencl:0"), ([], "host")], ids=["pocl", "host"])
def test_the_example_generates_opencl_c_where_there_is_no_cuda_device(java, tmp_path, vendors, device):
    printed = " ".join(java("Polynomial", env=rigs.only_vendors(tmp_path, *vendors)))
    assert re.fullmatch(rf"\[-4.0, -1.0, 4.0, 11.0\], 2 positive on \d+ cores of {device}", printed)


def test_exit_is_clean_with_live_handles_and_queued_work(java, env):
    assert java("JvmScenarios", "exitWithWork", KERNELS, env=env) == ["4.0"]


def test_the_collector_runs_and_a_wait_is_interrupted_while_kernels_run(java, env):
    printed = java("JvmScenarios", "collectWhileKernelsRun", KERNELS, env=env, status=-signal.SIGKILL)
    assert printed == ["true", "INTERRUPTED"]


def test_threads_that_fault_while_the_driver_starts_get_their_exceptions(java, pocl):
    assert java("-Xint", "JvmScenarios", "faultWhileLoading", KERNELS, env=pocl) == ["7", "0"]


def test_several_class_loaders_each_have_a_library(java, env):
    assert java("JvmScenarios", "twoLoaders", KERNELS, env=env) == ["7"] * 4


def test_two_versions_work_side_by_side(java, classes, env, tmp_path):
    jar = classes.partition(":")[0]
    (version,) = re.findall(r"gpushim-([\d.]+)\.jar", jar)
    later = "9" + version[1:]
    with zipfile.ZipFile(jar) as ours, zipfile.ZipFile(tmp_path / "later.jar", "w") as other:
        for name in ours.namelist():
            other.writestr(name, ours.read(name).replace(f"{version}\0".encode(), f"{later}\0".encode()))
    printed = java(f"-Dother.jar={tmp_path / 'later.jar'}", "JvmScenarios", "twoVersions", KERNELS, env=env)
    assert printed == ["7", version, "7", later]


def test_an_unusable_temporary_folder_is_named_with_the_cure(classes, no_driver):
    done = rigs.run("java", "-Dgpushim.tmpdir=/no/such", "-cp", classes, "Saxpy", env=no_driver)
    assert re.search("/no/such.*-Dgpushim.tmpdir", done.stderr)


def test_a_vendor_that_aborts_is_left_out(java, tmp_path):
    env = rigs.only_vendors(tmp_path, fake("aborts"), rigs.POCL, GPUSHIM_CACHE="off", GPUSHIM_DEVICE="opencl")
    assert java("Saxpy", env=env) == ["[12.0,", "24.0,", "36.0]"]
