"""Checks the kernels of a range of seeds on `host`. GPUSHIM_TEST_BUILD names a build with -Dpython=build."""

import argparse
import os
import sys
from pathlib import Path

sys.path[0:1] = map(str, Path(__file__).resolve().parents[1:3])

import host_targets  # noqa: E402
import rigs  # noqa: E402

from random_kernels.checking import Checker  # noqa: E402
from random_kernels.generator import generate, program_of  # noqa: E402


def main():
    parser = argparse.ArgumentParser(prog="python3 tests/cross/random_kernels", description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", default=1, help="how many seeds")
    parser.add_argument("--target", action="append", help="by default, each target that this processor runs")
    parser.add_argument("--vectorize", default="always", choices=["always", "auto", "off"], help="GPUSHIM_VECTORIZE")
    parser.add_argument("--batch", type=int, default=10, help="how many kernels to build as one program")
    parser.add_argument("--reduce", action="store_true", help="make each kernel that fails as short as it can be")
    parser.add_argument("--brief", action="store_true", help="do not print the kernels that fail")
    parser.add_argument("--print", action="store_true", help="only print the kernels and their launches")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    if options.print:
        kernels = [generate(seed) for seed in seeds]
        print(
            program_of(kernels), *(f"// {one.name}: {launch}" for one in kernels for launch in one.launches), sep="\n"
        )
        return 0

    env = rigs.environment(
        **{name: os.environ[name] for name in ("GPUSHIM_CLANG", "GPUSHIM_LIBCLC") if name in os.environ}
    )
    checkers = [Checker(env, target, options.vectorize) for target in options.target or host_targets.RUNNABLE]
    failures = 0
    for start in range(0, len(seeds), options.batch):
        for checker in checkers:
            for failure in checker.check([generate(seed) for seed in seeds[start : start + options.batch]]):
                failures += 1
                shown = checker.reduce(failure) if options.reduce else failure
                print(shown.summary if options.brief else shown, flush=True)
    for checker in checkers:
        print(checker.variant, *(f"{count:6} {outcome}" for outcome, count in checker.outcomes.most_common()), sep="\n")
    print(f"{len(seeds)} kernels, {failures} failures")
    return 1 if failures else 0


sys.exit(main())
