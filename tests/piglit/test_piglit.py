"""piglit's OpenCL program tests pass on the host and on CUDA, but for those that are wrong themselves."""

import json
import re
import shutil
import sys
from pathlib import Path

import packages
import pytest
import rigs
from command_line import environment_of

pytestmark = pytest.mark.skipif(
    "corpora" not in rigs.REQUIRED,
    reason="corpora: piglit is downloaded, so only when GPUSHIM_TEST_REQUIRE has corpora",
)

RUNNER = Path(__file__).parent / "piglit_runner.py"
FOLDERS = ("tests/cl/program/execute", "generated_tests/cl")
SHARDS = 32
SAMPLE = ("calls-struct.cl", "image-read-2d.cl", "load-hi16-generic.cl", "amdgcn-f16-inline-immediates.cl")

NOT_RUN = {
    "amdgcn-callee-saved-registers.cl": "it has inline assembly for AMD's GPUs",
    "call-clobbers-amdgcn.cl": "it has inline assembly for AMD's GPUs",
    "program-tester-check-local-size-test-should-skip.cl": "it tests that piglit skips a work-group of 2^60 items",
    "bswap.cl": "it reads and writes past the end of its buffers",
}
# The file, a pattern for the kernels and names of the tests in it that must fail, and why they are wrong.
WRONG = [
    ("fdiv-modifiers-f32.cl", "fdiv_4_y_f32: .*", "it expects 4 / 0 to be NaN, and IEEE 754 says infinity"),
    ("fdiv-modifiers-f64.cl", "fdiv_4_y_f64: .*", "it expects 4 / 0 to be NaN, and IEEE 754 says infinity"),
    ("amdgcn-f32-inline-immediates.cl", "add_i32_64: .*", "-cl-denorms-are-zero allows flushing, and it requires that"),
]


def download(folder):
    """The package unpacks to gigabytes, so only the OpenCL tests are taken out of it."""
    scratch = folder.parent
    (scratch / "lists").mkdir()
    apt = ["apt-get", "-o", f"Dir::State::Lists={scratch / 'lists'}", "-o", f"Dir::Cache={scratch}"]
    rigs.succeed(*apt, "update")
    rigs.succeed(*apt, "download", "piglit", cwd=scratch)
    patterns = " ".join(f"'*/piglit/{name}'" for name in FOLDERS)
    unpack = f"dpkg --fsys-tarfile piglit_*.deb | tar -x --wildcards {patterns}"
    rigs.succeed("bash", "-o", "pipefail", "-c", unpack, cwd=scratch)
    [unpacked] = scratch.glob("usr/lib/*/piglit")
    shutil.move(unpacked, folder)


@pytest.fixture(scope="module")
def files():
    """Each test's file, by its name."""
    root = packages.made_once("piglit", download) / "piglit"
    paths = [path for name in FOLDERS for path in (root / name).rglob("*") if path.suffix in (".cl", ".program_test")]
    found = {path.name: path for path in sorted(paths)}
    assert len(found) == len(paths) > 600
    assert {*NOT_RUN, *(name for name, _, _ in WRONG)} < set(found)
    return found


def check(rig, folder, paths):
    env = environment_of(rig, folder) | {"PYTHONPATH": str(rigs.python_package())}
    results = [json.loads(line) for line in rigs.succeed(sys.executable, RUNNER, *paths, env=env).splitlines()]
    assert [result["file"] for result in results] == [path.name for path in paths]
    problems = []
    for result in results:
        file, failures = result["file"], result["failures"]
        for pattern in (pattern for name, pattern, _ in WRONG if name == file):
            excused = [test for test in failures if re.fullmatch(pattern, test)]
            failures = {test: message for test, message in failures.items() if test not in excused}
            if not excused:
                problems.append(f"{file}: {pattern} is listed as wrong, but passes")
        problems += [f"{file}: {test}: {message}" for test, message in failures.items()]
        if result["launches"] == 0:
            problems.append(f"{file}: nothing was launched")
    assert not problems, "\n".join(problems)


@pytest.mark.parametrize("rig", ["host", "cuda"])
def test_a_sample_of_piglits_programs_gives_the_expected_values(files, rig, tmp_path):
    check(rig, tmp_path, [files[name] for name in SAMPLE])


@pytest.mark.exhaustive
@pytest.mark.parametrize("shard", range(SHARDS))
@pytest.mark.parametrize("rig", ["host", "cuda"])
def test_all_of_piglits_programs_give_the_expected_values(files, rig, shard, tmp_path):
    check(rig, tmp_path, [path for name, path in files.items() if name not in NOT_RUN][shard::SHARDS])
