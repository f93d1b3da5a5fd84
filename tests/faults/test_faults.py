"""Fails each site at which the conformance cases call a driver, allocate or start a thread, once, in a run of its own.

Only every tenth site is tried, unless GPUSHIM_TEST_REQUIRE has every-fault. `-rP` shows the counts.
"""

import re
from collections import Counter

import pytest
import rigs
from fake_machine import fake

PROGRAM = rigs.BUILD / "tests" / "faults" / "faults"
# An error in one of these cases' own threads or children would end the process, as the test's own doing.
UNFIT = re.compile("thread|process can exit|signal|division|up to its limit|locale")
FAKES = {"cuda": "cuda", "opencl": "discrete"}
# The device, what fails, the driver's status, and words that an error must have.
FAULTS = [
    ("cuda", "driver", 304, "CUDA_ERROR_OPERATING_SYSTEM"),
    ("cuda", "driver", 2, "CUDA_ERROR_OUT_OF_MEMORY"),
    ("opencl", "driver", -12, "CL_MAP_FAILURE"),
    ("opencl", "driver", -6, "CL_OUT_OF_HOST_MEMORY"),
    *((device, "allocation", 0, "out of memory") for device in ("cuda", "opencl", "host")),
    *((device, "thread", 0, "thread") for device in ("cuda", "host")),
]


def run(case, env):
    done = rigs.run(PROGRAM, "--test-case=" + case.replace(",", "\\,"), env=env, timeout=60)
    verdict = done.stdout.rpartition("verdict: ")[2].strip()
    return verdict if (done.returncode, done.stderr) == (0, "") else f"status {done.returncode}: {done.stderr[:2000]}"


def sites_of(env, folder):
    """For each site, its function and the first case that reaches it and passes."""
    suites = "portable," + env["CONFORMANCE_DEVICES"]
    listed = rigs.succeed(PROGRAM, "--list-test-cases", f"--test-suite={suites}").splitlines()
    sites = {}
    for case in (case for case in rigs.cases(PROGRAM) if case in listed and not UNFIT.search(case)):
        if run(case, env | {"FAULT_SITES": str(folder / "sites")}) == "not injected":
            for site, function in map(str.split, (folder / "sites").read_text().splitlines()):
                sites.setdefault(site, (function, case))
    return sites


@pytest.mark.parametrize(("device", "kind", "status", "words"), FAULTS)
def test_a_fault_ends_in_an_error_or_the_right_answer(device, kind, status, words, tmp_path):
    vendors = [fake("discrete")] if device == "opencl" else []
    settings = {"FAULT_KIND": kind, "FAULT_WORDS": words, "FAKE_FAILURE": status, "CONFORMANCE_DEVICES": device}
    if device != "host":
        settings |= {
            "FAULT_FAKE": fake(FAKES[device]),
            "CONFORMANCE_ALL": 1,
            "GPUSHIM_CACHE": "off",
            "GPUSHIM_PROBE": "off",
        }
        settings |= {"GPUSHIM_CLANG": "off", "GPUSHIM_NVRTC_LIBRARY": "off"}
    if device == "cuda":
        settings["GPUSHIM_CUDA_LIBRARY"] = fake("cuda")
    env = rigs.only_vendors(tmp_path, *vendors, **settings)
    sites = sites_of(env, tmp_path)
    chosen = list(sites.items())[:: 1 if "every-fault" in rigs.REQUIRED or kind == "thread" else 10]
    verdicts = [(run(case, env | {"FAULT_AT": site}), function, case, site) for site, (function, case) in chosen]
    counts = Counter(verdict.split(":")[0] for verdict, *_ in verdicts)
    print(len(sites), "sites,", len({function for function, _ in sites.values()}), "functions:", dict(counts))
    wrong = [" | ".join(one) for one in verdicts if one[0] not in ("right", "reported", "not injected")]
    assert not wrong, "\n".join(wrong)
    assert counts["right"] + counts["reported"] > 0.8 * len(chosen)
