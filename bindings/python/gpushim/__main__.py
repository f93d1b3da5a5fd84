"""The gpushim command, which the package carries."""

import os
import sys
from pathlib import Path

from . import settings


def main() -> None:
    command = Path(__file__).parent / "bin" / "gpushim"
    folders = settings()["library_path"]
    os.execve(command, ["gpushim", *sys.argv[1:]], os.environ | ({"GPUSHIM_LIBRARY_PATH": folders} if folders else {}))


if __name__ == "__main__":
    main()
