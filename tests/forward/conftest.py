"""Gives each test a machine with no drivers, to which it adds fake ones."""

import pytest
import rigs
from fake_machine import Machine
from forwarding import HERE, cuda_flags, needs_plain_build


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.fixture(scope="session")
def fake_toolkit(tmp_path_factory):
    """A folder with fakes/driver.c as libcuda, fakes/cupti.c as CUPTI, and the program like_the_runtime."""
    needs_plain_build()
    folder, flags = tmp_path_factory.mktemp("toolkit"), cuda_flags()
    if rigs.run("cc", *flags, "-E", "-", input="#include <cupti.h>", env=rigs.environment()).returncode != 0:
        rigs.missing("cuda-headers", "cupti.h is not beside cuda.h")
    for source, name in {"driver.c": "libcuda.so.1", "cupti.c": "libcupti.so.13"}.items():
        linking = f"-Wl,-Bsymbolic,-soname,{name}"
        rigs.succeed("cc", "-shared", "-fPIC", *flags, HERE / "fakes" / source, linking, "-o", folder / name)
    rigs.succeed("cc", *flags, HERE / "like_the_runtime.c", "-ldl", "-o", folder / "like_the_runtime")
    return folder
