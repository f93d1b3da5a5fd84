"""Writes a forwarding function for each function of an API's official header."""

import argparse
from pathlib import Path

from cuda_api import cuda_source
from declarations import preprocess
from opencl_api import opencl_source, version_script
from tool_apis import tools_source


def main() -> None:
    writers = {"cuda": cuda_source, "opencl": opencl_source, "tools": tools_source, "versions": version_script}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=writers)
    parser.add_argument("header")
    parser.add_argument("output")
    parser.add_argument("depfile")
    parser.add_argument("compiler", nargs=argparse.REMAINDER, help="the compiler and its options")
    given = parser.parse_args()
    header = preprocess(given.compiler, given.header, given.depfile, given.output)
    Path(given.output).write_text("".join(f"{line}\n" for line in writers[given.what](header)), encoding="utf-8")


if __name__ == "__main__":
    main()
