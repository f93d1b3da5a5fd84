"""examples/sharpen.c filters a picture on every backend, with no compiler at hand."""

import shutil

import numpy as np
import pytest
import rigs

PICTURE = np.random.default_rng(5).integers(60, 200, (37, 53, 3), "u1")


@pytest.fixture
def sharpen(tmp_path):
    """A copy of the executable, away from the build and the kernel's source."""
    built = rigs.BUILD / "examples" / "sharpen"
    return shutil.copy(built, tmp_path) if built.exists() else rigs.missing("clang", "the example was not built")


def test_one_executable_sharpens_a_picture(sharpen, device, tmp_path):
    (tmp_path / "café 1.ppm").write_bytes(b"P6\n# 2 comments\n# of 1 line\n53 37\n255\n" + PICTURE.tobytes())
    env = rigs.environment(GPUSHIM_DEVICE=device.id, GPUSHIM_CLANG="off")
    assert rigs.succeed(sharpen, "café 1.ppm", "out.ppm", env=env, cwd=tmp_path) == f"sharpened on {device.id}\n"

    header, _, pixels = (tmp_path / "out.ppm").read_bytes().partition(b"\n255\n")
    assert header == b"P6\n53 37"
    around = np.lib.stride_tricks.sliding_window_view(np.pad(PICTURE, ((1, 1), (1, 1), (0, 0)), "edge"), (3, 3), (0, 1))
    blurred = (around * np.outer([1, 2, 1], [1, 2, 1])).sum((3, 4)) / 16
    expected = np.clip(PICTURE + 1.5 * (PICTURE - blurred), 0, 255)
    np.testing.assert_allclose(np.frombuffer(pixels, "u1").reshape(PICTURE.shape), expected, rtol=0, atol=0.6)


@pytest.mark.parametrize(
    ("contents", "complaint"),
    [(b"\x89PNG", "not a binary PPM"), (b"P6 2 2 65535 ", "8-bit"), (b"P6 2 2 255 abc", "cut short")],
)
def test_a_bad_file_is_named_and_nothing_is_written(sharpen, tmp_path, contents, complaint):
    (tmp_path / "in.ppm").write_bytes(contents)
    done = rigs.run(sharpen, "in.ppm", "out.ppm", env=rigs.environment(), cwd=tmp_path)
    assert (done.returncode, done.stderr.split()[0]) == (1, "in.ppm")
    assert complaint in done.stderr
    assert not (tmp_path / "out.ppm").exists()
