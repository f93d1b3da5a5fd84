import pytest
import rigs

pytest.register_assert_rewrite("fake_machine")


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


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return
    passed, failed, errors, skipped = (len(reporter.stats.get(k, [])) for k in ("passed", "failed", "error", "skipped"))
    reporter.write_line(f"{passed} passed, {failed + errors} failed" + (f", {skipped} skipped" if skipped else ""))
