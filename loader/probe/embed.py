"""embed.py PROGRAM OUTPUT writes a file's bytes as a list of numbers, for an array in C++."""

import sys
from pathlib import Path

Path(sys.argv[2]).write_text("".join(f"{byte},\n" for byte in Path(sys.argv[1]).read_bytes()))
