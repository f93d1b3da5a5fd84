"""The command that `gpushim run` suggests for a .npy file of the wrong type, pasted into a shell."""

import os
import sys
from pathlib import Path

import numpy as np
import rigs
from command_line import ARGUMENTS, buffers, fail


def echo(name, file):
    return [ARGUMENTS, f"echo_{name}", "--global", 1, 7, file]


def paste(message):
    """Runs the message's last line, with this Python as python3."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return rigs.run("sh", "-c", message.splitlines()[-1], env=rigs.environment(PATH=path))


def test_the_suggested_command_converts_a_file_of_any_name_and_replaces_nothing(pocl, tmp_path):
    stem = """Zoë's "best" $HOME `run` \\ !1"""
    file, taken = tmp_path / f"{stem}.npy", tmp_path / f"{stem}.float32.npy"
    np.save(file, np.float64([[1, 2.5], [3, 4]]))
    original = file.read_bytes()
    taken.write_text("mine")
    message = fail(pocl, 1, "run", *echo("f32", file))
    assert "out` takes a buffer of f32, and the file holds f64" in message

    assert paste(message).returncode == 0
    converted = tmp_path / f"{stem}.float32-2.npy"
    assert buffers(pocl, *echo("f32", converted)) == [[7, 2.5, 3, 4]]
    assert (file.read_bytes(), taken.read_text()) == (original, "mine")
    assert "FileExistsError" in paste(message).stderr


def test_the_suggested_command_refuses_to_change_a_value_that_becomes_an_integer(pocl, tmp_path):
    file, converted = tmp_path / "x.npy", tmp_path / "x.int32.npy"
    np.save(file, np.int64([1, 2**31]))
    message = fail(pocl, 1, "run", *echo("i32", file))
    assert "AssertionError: some values do not fit int32" in paste(message).stderr
    assert not converted.exists()

    np.save(file, np.int64([1, -(2**31)]))
    assert paste(message).returncode == 0
    assert buffers(pocl, *echo("i32", converted)) == [[7, -(2**31)]]
