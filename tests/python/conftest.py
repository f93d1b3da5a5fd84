"""Fixtures for the tests of the Python package. ../conftest.py has the package itself and its devices."""

import pytest
import rigs


@pytest.fixture
def host(gpushim):
    return gpushim.device("host")


@pytest.fixture
def cuda(device_for):
    return device_for("cuda")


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
