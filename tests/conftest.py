import importlib
import sys

import pytest
import rigs

pytest.register_assert_rewrite("fake_machine")

SELECTORS = {"pocl": "name=pthread|opencl,cpu", "host": "host", "cuda": "cuda", "opencl-gpu": "opencl,gpu"}


def pytest_collection_modifyitems(items):
    for item in items:
        for mark in ("exhaustive", "slow"):
            if mark not in rigs.REQUIRED and item.get_closest_marker(mark):
                item.add_marker(pytest.mark.skip(reason=f"{mark}: only when GPUSHIM_TEST_REQUIRE has {mark}"))


@pytest.fixture
def pocl(tmp_path):
    """An environment whose one device is PoCL's."""
    return rigs.only_vendors(tmp_path, rigs.POCL)


@pytest.fixture
def no_driver(tmp_path):
    return rigs.only_vendors(tmp_path)


@pytest.fixture(scope="session")
def gpushim():
    """The Python package of the build, in the tests' own process."""
    sys.path.insert(0, str(rigs.python_package()))
    package = importlib.import_module("gpushim")
    package.configure(cache=rigs.CACHE)
    return package


@pytest.fixture(scope="session")
def device_for(gpushim):
    """Gives the device of a rig."""

    def find(rig):
        found = gpushim.devices(SELECTORS[rig])
        return found[0] if found else rigs.missing(rig, f"no device matches {SELECTORS[rig]}")

    return find


@pytest.fixture(params=SELECTORS)
def device(request, device_for):
    return device_for(request.param)


@pytest.fixture(params=["host", "cuda"])
def cross_compiling(request, device_for):
    """A device for which gpushim compiles OpenCL C itself."""
    return device_for(request.param)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return
    passed, failed, errors, skipped = (len(reporter.stats.get(k, [])) for k in ("passed", "failed", "error", "skipped"))
    reporter.write_line(f"{passed} passed, {failed + errors} failed" + (f", {skipped} skipped" if skipped else ""))
