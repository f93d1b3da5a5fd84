import re

import pytest
import rigs

# Parts of the names of the tests that take longest, nearly all by compiling many kernels.
SLOW = (
    r"builtins/test_(values|accuracy|overloads)",
    r"pocl-(64-items|reductions|binary operations|functions of one argument|a product of matrices with any)",
    r"damaged_entry_is_rebuilt|sixteen_processes|packing_is_reproducible|ptx_is_small_and_current",
    r"-allocation-|cuda-driver-2-",
)


def pytest_collection_modifyitems(items):
    for item in items:
        if "slow" not in rigs.REQUIRED and re.search("|".join(SLOW), item.nodeid):
            item.add_marker(pytest.mark.skip(reason="slow: only when GPUSHIM_TEST_REQUIRE has slow"))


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
