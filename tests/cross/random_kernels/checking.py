"""Checks kernels on one target of `host`, and reduces one that fails."""

import json
import os
import pickle
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import rigs

from .generator import Kernel, program_of
from .scopes import Block

SECONDS_PER_KERNEL = 20  # far more than any takes to build


class Failure(NamedTuple):
    kernel: Kernel
    variant: str
    kind: str  # "wrong result", "crash", "hang", "build failure" or "fault of the test"
    details: str

    @property
    def summary(self):
        return f"seed {self.kernel.seed} on {self.variant}: {self.kind}: {self.details}"

    def __str__(self):
        return f"{self.summary}\n{program_of([self.kernel])}"


def kind_of_ending(status, log):
    """The comparison logs each launch before it starts, so its last line tells which side ended the process."""
    if log.endswith("host\n"):
        return "hang" if status in (None, -signal.SIGVTALRM) else "crash"
    return "build failure" if status is None or "gpushim.Error" in log else "fault of the test"


def blocks_in(node):
    """Outer blocks come first, and a block's own are found only after it has been visited."""
    if isinstance(node, Block):
        yield node
    if isinstance(node, list):
        for child in node:
            yield from blocks_in(child)


class Checker:
    """`vectorize` is the value of GPUSHIM_VECTORIZE. Only `host` is given the OpenCL `flags`."""

    def __init__(self, env, target, vectorize="always", flags=()):
        path = os.pathsep.join(map(str, [rigs.python_package(), Path(__file__).parent.parent]))
        settings = {"GPUSHIM_HOST_TARGET": target, "GPUSHIM_VECTORIZE": vectorize}
        self.env = env | settings | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"}
        self.variant = f"{target} with GPUSHIM_VECTORIZE={vectorize}"
        self.flags = flags
        self.outcomes = Counter()  # how many kernels were "vectorised", and how many were not for each reason

    def check(self, kernels):
        """Returns the failures. The kernels are built as one program."""
        command = [sys.executable, "-m", "random_kernels.comparison"]
        try:
            given, seconds = pickle.dumps((kernels, self.flags)), SECONDS_PER_KERNEL * (2 + len(kernels))
            done = subprocess.run(command, input=given, env=self.env, capture_output=True, timeout=seconds)
            status, log = done.returncode, done.stderr.decode()
        except subprocess.TimeoutExpired as expired:
            status, log = None, (expired.stderr or b"").decode()

        if status == 0:
            report = json.loads(done.stdout)
            self.outcomes.update(report["outcomes"])
            return [Failure(kernels[position], self.variant, *problem) for position, *problem in report["problems"]]
        half = len(kernels) // 2
        alone = self.check(kernels[:half]) + self.check(kernels[half:]) if half else []
        kind = kind_of_ending(status, log)
        details = log.splitlines()[-1] if kind in ("crash", "hang") else log.rpartition("gpushim.Error: ")[2][-3000:]
        company = f" in one program with the seeds up to {kernels[-1].seed}" if half else ""
        return alone or [Failure(kernels[0], self.variant, kind, f"exit status {status}{company}: {details}")]

    def reduce(self, failure):
        """Leaves out statements for as long as the kernel fails in the same way. It changes the kernel in place."""
        for block in blocks_in(failure.kernel.tree):
            for position in reversed(range(len(block))):
                statement = block.pop(position)
                found = self.check([failure.kernel])
                if found and found[0].kind == failure.kind:
                    failure = found[0]
                else:
                    block.insert(position, statement)
        return failure
