# The functions that .ci/run and scripts/check-release share. They source it from the repository's root.
# shellcheck shell=bash

passed=0 failed=0 skipped=0
# If the script itself dies before any test has failed, that counts as one failure.
trap 'echo "$passed passed, $((failed + ($? != 0 && failed == 0))) failed"' EXIT

# Installs the Debian packages for the purpose $1, and the tools, compilers and drivers that go into build folders.
install_all() {
  scripts/install-compilers &
  local compilers=$!
  scripts/install-packages "$1"
  scripts/unpack-rusticl
  scripts/install-intel &
  local intel=$!
  GPUSHIM_TEST_CUDA_INCLUDE=$(scripts/install-tools)
  export GPUSHIM_TEST_CUDA_INCLUDE PATH=$PATH:$PWD/build-tools/cuda/bin
  scripts/foreign-headers >/dev/null
  wait "$compilers"
  wait "$intel"
}

# Runs a command as a check. A failure counts as one failed test, and a success is not counted.
check() {
  echo "== $* (at $SECONDS s)"
  "$@" || failed=$((failed + 1))
}

# set_up NAME OPTION...  Sets up the build folder build-ci-NAME.
set_up() {
  local build=build-ci-$1
  shift
  [[ -e $build/build.ninja ]] || meson setup "$build" -Dtests=true -Dexamples=true -Dwerror=true -Dunity=on "$@" >/dev/null
}

# suite NAME PYTEST_ARGUMENT...  Runs the tests in build-ci-NAME, and adds their counts to the totals.
suite() {
  local build=build-ci-$1 status=0
  shift
  echo "== the tests in $build (at $SECONDS s)"
  env GPUSHIM_TEST_BUILD="$build" scripts/test --quiet "$@" | tee "$build/tests.log" || status=$?
  local counts='^([0-9]+) passed, ([0-9]+) failed(, ([0-9]+) skipped)?$' failures=0
  if [[ $(tail -n 1 "$build/tests.log") =~ $counts ]]; then
    failures=${BASH_REMATCH[2]}
    passed=$((passed + BASH_REMATCH[1]))
    skipped=$((skipped + ${BASH_REMATCH[4]:-0}))
  fi
  # A run that fails with no failed test, as when the build breaks, counts as one failure.
  if ((status != 0 && failures == 0)); then failures=1; fi
  failed=$((failed + failures))
}

# Runs the whole suite in an optimised build. Every rig that needs no GPU is required, and so are those in $1.
plain_suite() {
  local rigs=oclgrind,intel-cpu,intel-gpu-simulated,rusticl,clblast,newest-clang,cuda-headers,ptxas,nvrtc
  rigs+=,release,abidiff,corpora,programs,python,numpy-2,dlpack,mpi,java
  set_up plain -Dbenchmarks=true -Djava=true -Dpython=build -Dtoolkit_include="$GPUSHIM_TEST_CUDA_INCLUDE"
  GPUSHIM_TEST_REQUIRE=$rigs,$1 suite plain --durations=20
}

# The sanitized builds have only what their tests use.
lean=(-Doptimization=0 -Dops=false -Dtoolkit_include=off)
# The tests that are left out under a sanitizer, as a pytest expression.
unsanitized='oclgrind or intel or newest or GiB or items or (garbage and long)'
# Without intercept_tls_get_addr=0, GCC 12's sanitizers crash on the thread-local storage of a library from dlopen().
sanitizing=allocator_may_return_null=1:intercept_tls_get_addr=0:halt_on_error=1

# Runs the tests that pytest's expression $1 selects, under ASan and UBSan. The word `test` selects all.
address_suite() {
  set_up address -Db_sanitize=address,undefined "${lean[@]}"
  ASAN_OPTIONS=$sanitizing UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 \
    LSAN_OPTIONS=suppressions=$PWD/tests/leaks.supp:print_suppressions=0 \
    suite address tests/{conformance,drivers,fuzz,tracing,cli/test_command_npy.py} -k "($1) and not ($unsanitized)"
}

# Like address_suite, but under ThreadSanitizer. That cannot see how a real driver's threads synchronise, so only the
# host backend and the fake drivers are tested.
thread_suite() {
  set_up thread -Db_sanitize=thread "${lean[@]}"
  TSAN_OPTIONS=$sanitizing:die_after_fork=0 \
    suite thread tests/conformance tests/drivers/test_scenarios.py -k "($1) and not (pocl or $unsanitized)"
}

finish() {
  echo "== done (at $SECONDS s); $skipped tests were skipped"
  ((failed == 0))
}
