"""Where the build is, the environments that tests run it in, and how a doctest case becomes a pytest case."""

import functools
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("GPUSHIM_TEST_BUILD", ROOT / "build-test")).resolve()
COMMAND = BUILD / "cli" / "gpushim"
SAMPLES = ROOT / "examples" / "kernels"
KERNELS = ROOT / "tests" / "kernels"
CACHE = BUILD / "cache"  # shared by the tests, which keeps them quick and out of the user's own cache
DIST = Path(os.environ.get("GPUSHIM_TEST_DIST", ROOT / "dist")).resolve()  # what scripts/release has built
POCL = "libpocl.so.2"
OCLGRIND = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"


def _options():
    described = BUILD / "meson-info" / "intro-buildoptions.json"
    options = json.loads(described.read_text()) if described.exists() else []
    return {one["name"]: one["value"] for one in options}


OPTIONS = _options()
SANITIZER = "" if OPTIONS.get("b_sanitize", "none") == "none" else OPTIONS["b_sanitize"]

# Rigs named here must run: a test that lacks one fails, where it would otherwise be skipped.
REQUIRED = set(os.environ.get("GPUSHIM_TEST_REQUIRE", "").split(","))

# What a doctest program exits with when its case could not be run here.
SKIPPED = 77


def missing(rig, why):
    """Ends a test that needs something this machine lacks."""
    if rig in REQUIRED:
        pytest.fail(f"{rig} is required, but {why}")
    pytest.skip(f"{rig}: {why}")


def exhaustive(*values, **options):
    """Parameters of a test that only scripts/check-release runs."""
    return pytest.param(*values, marks=pytest.mark.exhaustive, **options)


def environment(**settings):
    """This process's environment without what would steer gpushim or a driver, and with `settings`."""
    steering = ("GPUSHIM_", "OCL_ICD_", "OCLGRIND_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(steering)}
    return kept | {"GPUSHIM_CACHE": str(CACHE)} | {name: str(value) for name, value in settings.items()}


def asan_with(option):
    """A setting that adds to what AddressSanitizer is told, where the build has it."""
    return {"ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:{option}"}


def forks_among_threads():
    """Ends a test under GCC 12's AddressSanitizer, whose allocator stays locked in a child if a thread was in it."""
    if "address" in SANITIZER:
        pytest.skip("AddressSanitizer's allocator can hang a child that is forked among threads")


def only_vendors(folder, *libraries, **settings):
    """An environment with no CUDA driver, whose OpenCL vendors are exactly `libraries`, listed in `folder`."""
    vendors = folder / "vendors"
    vendors.mkdir(exist_ok=True)
    for number, library in enumerate(libraries):
        (vendors / f"{number}.icd").write_text(f"{library}\n")
    return environment(**{"OCL_ICD_VENDORS": vendors, "GPUSHIM_CUDA_LIBRARY": folder / "libcuda.so.1", **settings})


def run(*command, env, cwd=ROOT, timeout=300, **options):
    words = [str(word) for word in command]
    return subprocess.run(
        words, env=env, cwd=cwd, timeout=timeout, capture_output=True, encoding="utf-8", errors="replace", **options
    )


def succeed(*command, env=None, **options):
    """What a command that must succeed printed."""
    done = run(*command, env=env or environment(), timeout=3600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def python_package():
    """The folder that holds the Python package of this build."""
    folder = BUILD / "bindings" / "python"
    if not (folder / "gpushim" / "_core.abi3.so").exists():
        missing("python", "the build has no -Dpython=build")
    return folder


@functools.cache
def _interpreter_where(condition):
    for python in (Path(sys.executable), ROOT / "build-tools" / "bin" / "python"):
        if python.exists() and run(python, "-c", condition, env=environment()).returncode == 0:
            return python
    return None


def python_with_numpy_2():
    found = _interpreter_where("import numpy; assert numpy.lib.NumpyVersion(numpy.__version__) >= '2.1.0'")
    return found or missing("numpy-2", "no Python here has NumPy 2.1 or later: run scripts/install-tools")


def python_with_tvm_ffi():
    found = _interpreter_where("import tvm_ffi")
    return found or missing("dlpack", "no Python here has tvm_ffi: run scripts/install-tools")


def run_python(script, env, python=sys.executable, **options):
    """Runs a script that must succeed, in a process of its own that has imported gpushim, and NumPy as np."""
    path = os.pathsep.join([str(python_package()), *filter(None, [env.get("PYTHONPATH")])])
    script = "import gpushim, numpy as np\n" + textwrap.dedent(script)
    done = run(python, "-c", script, env=env | {"PYTHONPATH": path}, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def cases(program):
    """The names of a doctest program's cases."""
    listing = run(program, "--list-test-cases", env=environment(), check=True).stdout.splitlines()
    names = [line for line in listing if line and not line.startswith(("[doctest]", "====="))]
    assert names, f"{program} has no cases"
    return names


def run_case(program, name, env, cwd=ROOT):
    """Runs one doctest case in a process of its own, since drivers are opened once a process."""
    pattern = name.replace("\\", "\\\\").replace(",", "\\,")
    done = run(program, f"--test-case={pattern}", env=env, cwd=cwd)
    if done.returncode == SKIPPED:
        pytest.skip("; ".join(line for line in done.stdout.splitlines() if line.startswith("SKIPPED")))
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def released(pattern):
    """A file that scripts/release has built."""
    if "release" not in REQUIRED:
        pytest.skip("release: slow, so only after scripts/release, and when GPUSHIM_TEST_REQUIRE has release")
    found = sorted(DIST.glob(pattern))
    assert found, f"{DIST} has no {pattern}: run scripts/release"
    return found[-1]


def git_url(folder):
    """Of a new repository with what is committed here."""
    released("*")
    succeed("git", "init", "--quiet", "--bare", "--initial-branch=main", folder / "gpushim.git")
    succeed("git", "fetch", "--quiet", "--update-shallow", ROOT, "HEAD:main", cwd=folder / "gpushim.git")
    return (folder / "gpushim.git").as_uri()


def make_german_locale(folder):
    """For LOCPATH."""
    if not (folder / "de_DE.UTF-8").exists():
        made = run("localedef", "-i", "de_DE", "-f", "UTF-8", folder / "de_DE.UTF-8", env=os.environ)
        if made.returncode != 0:
            missing("locales", made.stderr)
