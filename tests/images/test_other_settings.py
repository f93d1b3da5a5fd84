"""Runs the other tests of this folder in new processes, since a process has one compiler and one list of drivers."""

import re
import sys

import intel
import pytest
import rigs

NEWEST_CLANG = rigs.ROOT / "build-compilers" / "bin" / "clang"


def assert_pass(chosen, env, required=""):
    env = env | {"GPUSHIM_TEST_BUILD": str(rigs.BUILD), "GPUSHIM_TEST_REQUIRE": required}
    words = ["-c", "tests/pytest.ini", "-q", "tests/images", "-k", f"({chosen}) and not other_settings and not example"]
    summary = rigs.succeed(sys.executable, "-m", "pytest", *words, env=env).splitlines()[-1]
    assert re.match(r"[1-9]\d* passed, 0 failed", summary)


@pytest.mark.slow
@pytest.mark.parametrize("chosen", ["barrier or choose", rigs.exhaustive("test")], ids=["sample", "all"])
def test_images_work_with_the_newest_clang(chosen):
    if not NEWEST_CLANG.exists():
        rigs.missing("newest-clang", "scripts/install-compilers has not been run")
    assert_pass(f"({chosen}) and (host or cuda)", rigs.environment(GPUSHIM_CLANG=NEWEST_CLANG))


@pytest.mark.exhaustive
def test_images_work_without_avx2():
    assert_pass("host", rigs.environment(GPUSHIM_HOST_TARGET="x86-64"))


@pytest.mark.exhaustive
def test_intels_cpu_runtime_agrees_with_the_model(tmp_path):
    assert_pass("driver", intel.cpu(tmp_path), "exhaustive")
