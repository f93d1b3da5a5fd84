"""Builds the command for aarch64, and runs bundles on its host device under qemu."""

from pathlib import Path

import foreign
import pytest
import rigs

pytestmark = [
    pytest.mark.skipif("qemu" not in rigs.REQUIRED, reason="qemu: slow, so only when GPUSHIM_TEST_REQUIRE has it"),
    pytest.mark.xdist_group("qemu"),  # they share one build
]


@pytest.fixture(scope="module")
def command():
    return foreign.build_command(rigs.BUILD / "aarch64", Path(__file__).parent / "aarch64.ini", "gpushim")


@pytest.mark.parametrize("run", foreign.RUNS, ids=lambda run: run[2].split()[0])
def test_a_bundle_gives_what_it_gives_on_this_machine(command, no_driver, tmp_path, run):
    env = no_driver | {"GPUSHIM_CLANG": "off", "QEMU_LD_PREFIX": "/usr/aarch64-linux-gnu"}
    foreign.check_bundle(
        lambda *words: rigs.succeed("qemu-aarch64", command, *words, env=env, cwd=tmp_path), tmp_path, *run
    )


def test_matrices_are_multiplied_and_solved(command, no_driver):
    env = no_driver | {"QEMU_LD_PREFIX": "/usr/aarch64-linux-gnu"}
    assert rigs.succeed("qemu-aarch64", foreign.build_example(command, "matrices"), env=env).split() == ["1", "2", "2"]
