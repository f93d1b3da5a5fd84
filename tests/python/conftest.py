"""Fixtures that import the package from the build folder, in the tests' own process or in a new one."""

import importlib
import sys

import pytest
import rigs

SELECTORS = {"pocl": "name=pthread|opencl,cpu", "host": "host", "cuda": "cuda", "opencl-gpu": "opencl,gpu"}


@pytest.fixture(scope="session")
def gpushim():
    sys.path.insert(0, str(rigs.python_package()))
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
def host(gpushim):
    return gpushim.device("host")


@pytest.fixture
def cuda(gpushim):
    return device_for(gpushim, "cuda")


@pytest.fixture
def python():
    """Runs a script in a process of its own, and returns the words that it prints. It must end cleanly."""

    def run(script, env, cwd=rigs.SAMPLES, timeout=120, **options):
        done = rigs.run_python(script, env, cwd=cwd, timeout=timeout, **options)
        assert done.stderr == "", done.stdout
        return done.stdout.split()

    return run


@pytest.fixture
def verdicts(gpushim):
    """What kernels with three kinds of pointer say of an argument: "taken", or their error."""

    def verdict(kernel, *arguments):
        try:
            kernel(*arguments, size=0)
        except gpushim.Error as error:
            return str(error)
        return "taken"

    def on(device, values):
        program = device.load_file(rigs.ROOT / "tests" / "bindings" / "kernels.cl")
        return [verdict(program.add, values, 1), verdict(program.divide, values, 1), verdict(program.stretch, values)]

    return on
