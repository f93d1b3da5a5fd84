"""The package is imported from the build's folder, in the tests' own process and in others."""

import importlib
import os
import sys
import textwrap

import pytest
import rigs

FOLDER = rigs.BUILD / "bindings" / "python"
SELECTORS = {"pocl": "name=pthread|opencl,cpu", "host": "host", "cuda": "cuda", "opencl-gpu": "opencl,gpu"}


def require_package():
    if not (FOLDER / "gpushim" / "_core.abi3.so").exists():
        rigs.missing("python", "the build has no -Dpython=build")


@pytest.fixture(scope="session")
def gpushim():
    require_package()
    sys.path.insert(0, str(FOLDER))
    package = importlib.import_module("gpushim")
    package.configure(cache=rigs.CACHE)
    return package


def device_for(gpushim, rig):
    found = gpushim.devices(SELECTORS[rig])
    return found[0] if found else rigs.missing(rig, f"no device matches {SELECTORS[rig]}")


@pytest.fixture(params=SELECTORS)
def device(request, gpushim):
    return device_for(gpushim, request.param)


@pytest.fixture
def cuda(gpushim):
    return device_for(gpushim, "cuda")


@pytest.fixture
def python():
    """Runs a script in a process of its own, and gives the words that it prints. It must end cleanly."""
    require_package()

    def run(script, env, cwd=rigs.SAMPLES, timeout=120):
        path = os.pathsep.join([str(FOLDER), *filter(None, [env.get("PYTHONPATH")])])
        script = "import gpushim, numpy as np\n" + textwrap.dedent(script)
        done = rigs.run(sys.executable, "-c", script, env=env | {"PYTHONPATH": path}, cwd=cwd, timeout=timeout)
        assert (done.returncode, done.stderr) == (0, ""), done.stdout
        return done.stdout.split()

    return run
