"""The devices and the versions of clang that cross-compiled kernels are tested on."""

import functools
import shutil

import host_targets
import pytest
import rigs
from command_line import newest_clang, on_gpu

OTHER_CLANGS = ("newest", 15, 19)


@pytest.fixture(scope="session")
def toolchain(tmp_path_factory):
    @functools.cache
    def settings(version):
        return newest_clang() if version == "newest" else debian_toolchain(version, tmp_path_factory.mktemp("libclc"))

    return settings


def debian_toolchain(version, folder):
    """Returns the settings for Debian's clang of that version.

    Its libclc conflicts with the installed one, so that is unpacked into the folder.
    """
    if "toolchains" not in rigs.REQUIRED:
        pytest.skip("toolchains: they are downloaded, so only when GPUSHIM_TEST_REQUIRE has toolchains")
    assert shutil.which(f"clang-{version}"), f"clang-{version} is not installed"
    rigs.succeed(rigs.ROOT / "scripts" / "unpack-packages", folder, f"libclc-{version}")
    return {"GPUSHIM_CLANG": f"clang-{version}", "GPUSHIM_LIBCLC": str(folder / "usr/lib/clc")}


@pytest.fixture(params=["default", *OTHER_CLANGS])
def clang(request, no_driver, toolchain):
    """An environment with no driver and one version of clang."""
    return no_driver | ({} if request.param == "default" else toolchain(request.param))


@pytest.fixture(
    params=[
        "host",
        "baseline",
        rigs.exhaustive("avx2"),
        "cuda",
        "cuda-newest",
        *(f"host-{version}" for version in OTHER_CLANGS),
    ]
)
def device(request, no_driver, toolchain):
    """An environment whose default device runs cross-compiled code."""
    name, _, version = request.param.partition("-")
    if name == "cuda":
        return on_gpu("cuda") | (toolchain(version) if version else {})
    if name == "host":
        return no_driver | (toolchain(version) if version else {})
    return no_driver | host_targets.only({"baseline": "x86-64", "avx2": "x86-64-avx2"}[name])


@pytest.fixture
def python():
    """Runs a script that needs several calls in one process, and returns the lines that it prints."""
    return lambda script, env: rigs.run_python(script, env).stdout.splitlines()
