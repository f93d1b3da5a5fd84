"""The devices and the versions of clang that cross-compiled kernels are tested on."""

import functools
import platform
import shutil

import pytest
import rigs
from command_line import on_gpu

OTHER_VERSIONS = (15, 19)


@pytest.fixture(scope="session")
def toolchain(tmp_path_factory):
    return functools.cache(lambda version: unpack(version, tmp_path_factory.mktemp("libclc")))


def unpack(version, folder):
    """Settings for Debian's clang of that version. Its libclc conflicts with the installed one, so it is unpacked."""
    if "toolchains" not in rigs.REQUIRED:
        pytest.skip("toolchains: they are downloaded, so only when GPUSHIM_TEST_REQUIRE has toolchains")
    assert shutil.which(f"clang-{version}"), f"clang-{version} is not installed"
    rigs.succeed("apt-get", "download", f"libclc-{version}", cwd=folder)
    rigs.succeed("dpkg", "-x", *folder.glob("*.deb"), folder)
    return {"GPUSHIM_CLANG": f"clang-{version}", "GPUSHIM_LIBCLC": str(folder / "usr/lib/clc")}


@pytest.fixture(params=["usual", *OTHER_VERSIONS])
def clang(request, no_driver, toolchain):
    """An environment with no driver and one version of clang."""
    return no_driver | ({} if request.param == "usual" else toolchain(request.param))


@pytest.fixture(params=["host", "baseline", "cuda", *(f"host-{version}" for version in OTHER_VERSIONS)])
def device(request, no_driver, toolchain):
    """An environment whose default device runs cross-compiled code."""
    name, _, version = request.param.partition("-")
    if name == "cuda":
        return on_gpu("cuda")
    if name == "baseline" and platform.machine() != "x86_64":
        pytest.skip("only x86-64 has two targets")
    return no_driver | (toolchain(version) if version else {"GPUSHIM_HOST_TARGET": "x86-64" * (name == "baseline")})
