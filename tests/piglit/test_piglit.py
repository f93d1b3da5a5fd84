"""piglit's OpenCL program tests pass on the host and on CUDA, but for those that are wrong themselves."""

import json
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
# The one difference that is excused in each of these files, and why. Their other values must still be right.
WRONG = {
    "fdiv-modifiers-f32.cl": ("inf for nan", "4 / 0 is infinity in IEEE 754"),
    "fdiv-modifiers-f64.cl": ("inf for nan", "4 / 0 is infinity in IEEE 754"),
    "builtin-float-copysign-1.0.generated.cl": ("4.0 for nan", "copysign(-4, NaN) takes only the NaN's sign in C99"),
    "builtin-float-fmod-1.0.generated.cl": ("3.0 for nan", "fmod(3, inf) is 3 in C99"),
    "builtin-float-lgamma-1.0.generated.cl": ("inf for nan", "lgamma(0) is infinity in C99"),
    "builtin-float-lgamma_r-1.0.generated.cl": ("inf for nan", "lgamma(0) is infinity in C99"),
    "builtin-float-pow-1.0.generated.cl": ("0.0 for inf", "pow(x, -inf) is 0 for x > 1 in C99"),
    "builtin-float-tgamma-1.0.generated.cl": ("inf for nan", "tgamma(0) is infinity in C99"),
    "amdgcn-f32-inline-immediates.cl": (
        "8.96831017167883e-44 for 0.0",
        "-cl-denorms-are-zero allows a denormal to be flushed, and does not require it",
    ),
}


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
    assert {*NOT_RUN, *WRONG} < set(found)
    return found


def check(rig, folder, paths):
    env = environment_of(rig, folder) | {"PYTHONPATH": str(rigs.python_package())}
    results = [json.loads(line) for line in rigs.succeed(sys.executable, RUNNER, *paths, env=env).splitlines()]
    assert [result["file"] for result in results] == [path.name for path in paths]
    problems = []
    for result in results:
        file, failures = result["file"], result["failures"]
        excused, _ = WRONG.get(file, (None, None))
        problems += [f"{file}: {test}: {message}" for test, message in failures.items() if message != excused]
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
