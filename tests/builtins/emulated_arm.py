"""Runs the aarch64 code of evaluation.py's kernel under qemu, with no need for an aarch64 build of gpushim."""

import re
import shutil
import tempfile
from pathlib import Path

import devices
import numpy as np
import rigs

COMPILER, EMULATOR = "aarch64-linux-gnu-gcc", "qemu-aarch64"

# It calls the work-item loop, as docs/reference/bundle-format.md describes it, for each work-group of 64.
# An ARM converts halves itself, so it must not need those imports.
DRIVER = """
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

void loop(void* parameters, uint64_t* state, void* local, void* frames, void* next, uint64_t first, uint64_t count)
    __asm__(LOOP);
void gpushim_from_half(void) { abort(); }
void gpushim_to_half(void) { abort(); }

int main(void) {
  void* buffers[] = {aligned_alloc(128, IN_BYTES), aligned_alloc(128, OUT_BYTES)};
  if (fread(buffers[0], IN_BYTES, 1, fopen("in", "rb")) != 1) return 1;
  for (uint64_t y = 0; y < ROWS; ++y) {
    for (uint64_t x = 0; x < COLUMNS; x += 64) {
      uint64_t state[22] = {x, y};
      loop(buffers, state, NULL, NULL, NULL, 0, COLUMNS - x < 64 ? COLUMNS - x : 64);
    }
  }
  return fwrite(buffers[1], OUT_BYTES, 1, fopen("out", "wb")) != 1;
}
"""


class EmulatedArm:
    def __init__(self):
        for program in (COMPILER, EMULATOR):
            if not shutil.which(program):
                rigs.missing("qemu", f"{program} is not on the PATH")

    def run(self, source, buffers, *options):
        columns, rows = options[options.index("--global") + 1].split(",")
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            code = devices.compiled(source, "aarch64", folder)
            (folder / "test.o").write_bytes(code)
            (folder / "driver.c").write_text(DRIVER)
            buffers[0].tofile(folder / "in")
            loop = re.search(rb"gpushim\w*test\.0", code)[0].decode()
            values = {"LOOP": f'"{loop}"', "COLUMNS": columns, "ROWS": rows}
            values |= {"IN_BYTES": buffers[0].nbytes, "OUT_BYTES": buffers[1].nbytes}
            defines = [f"-D{key}={value}" for key, value in values.items()]
            rigs.succeed(COMPILER, "-static", *defines, "driver.c", "test.o", "-lm", "-o", "driver", cwd=folder)
            rigs.succeed(EMULATOR, "./driver", cwd=folder)
            return [buffers[0], np.fromfile(folder / "out", np.uint8)]
