"""Random kernels give the results of an unoptimised build, on each target of `host`. See random_kernels/."""

import host_targets
import pytest
import rigs
from random_kernels.checking import Checker
from random_kernels.generator import generate

BATCH = 10
TARGETS = list(host_targets.FLAGS)


def assert_agree(first_seed, target, env, vectorize="always"):
    host_targets.only(target)
    checker = Checker(env, target, vectorize)
    failures = checker.check([generate(seed) for seed in range(first_seed, first_seed + BATCH)])
    assert not failures, "\n".join(map(str, failures))
    return checker.outcomes


@pytest.mark.parametrize("batch", [0, *map(rigs.exhaustive, range(1, 20))])
@pytest.mark.parametrize("target", TARGETS)
def test_random_kernels_give_the_results_of_an_unoptimised_build(no_driver, target, batch):
    outcomes = assert_agree(1000 * TARGETS.index(target) + BATCH * batch, target, no_driver)
    assert outcomes["vectorised"] >= BATCH // 2, outcomes


@pytest.mark.parametrize("batch", [pytest.param(0, marks=pytest.mark.slow), *map(rigs.exhaustive, range(1, 10))])
def test_they_do_without_the_vectoriser(no_driver, batch):
    assert_agree(4000 + BATCH * batch, host_targets.RUNNABLE[0], no_driver, "off")


@pytest.mark.exhaustive
@pytest.mark.parametrize("batch", range(5))
def test_they_do_with_each_version_of_clang(clang, batch):
    assert_agree(5000 + BATCH * batch, host_targets.RUNNABLE[0], clang)


def spoilt(seed, statement):
    """A kernel with one more statement, which only `host` compiles."""
    kernel = generate(seed)
    kernel.tree.insert(kernel.tree.index("  sums[i] = h;"), ["#ifdef ON_HOST", statement, "#endif"])
    return kernel


@pytest.fixture
def checker(no_driver):
    return Checker(no_driver, host_targets.RUNNABLE[0], flags=["-DON_HOST"])


@pytest.mark.slow
def test_one_wrong_bit_is_reported_with_the_seed_the_target_and_the_source(checker):
    kernel, target = spoilt(2, "h ^= i == n - 1;"), host_targets.RUNNABLE[0]
    [failure] = checker.check([kernel])
    assert str(failure).startswith(f"seed 2 on {target} with GPUSHIM_VECTORIZE=always: wrong result")
    assert "1 differ" in failure.details
    assert kernel.source in str(failure)


@pytest.mark.exhaustive
@pytest.mark.parametrize("load", ["edge[37]", "brink[-1]", "nowhere[a]", "edge[far]"])
def test_a_load_that_is_not_guarded_is_reported_as_a_crash_of_its_kernel(checker, load):
    failures = checker.check([generate(1), spoilt(2, f"h += {load};")])
    assert [(failure.kernel.seed, failure.kind) for failure in failures] == [(2, "crash")]


@pytest.mark.exhaustive
def test_reducing_a_kernel_leaves_only_what_makes_it_fail(checker):
    [failure] = checker.check([spoilt(2, "h += 1;")])
    source = checker.reduce(failure).kernel.source
    assert source.endswith("  uint h = i;\n#ifdef ON_HOST\nh += 1;\n#endif\n  sums[i] = h;\n}\n")
