# shellcheck shell=bash
# Builds with a sanitizer, and runs the tests on that.

# The end-to-end tests that `thread` runs: those that work actors and threads hardest.
THREAD_TESTS=(
  tests/e2e/test_{transactions,snapshot,file_sink,target_writer,faults,vitess,node,cluster}.py
  tests/e2e/test_kafka_{records,exactly_once,source}.py
)

# ThreadSanitizer must see CAF's atomics, or it takes every message for a race.
build_caf_for_tsan() {
  local work=$1/work
  need_debian dpkg-dev
  # Source packages are fetched through lists of their own, so that the system's stay as they are.
  mkdir -p "$work/lists/partial"
  # shellcheck disable=SC2016  # apt fills these in.
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' 'Component: main' |
    sort -u >"$work/sources.list"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=/nonexistent
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  (cd "$work" && "${apt[@]}" source "actor-framework=$(dpkg-query -W -f '${source:Version}' libcaf-dev)")
  cmake -S "$work"/actor-framework-*/ -B "$work/build" -G Ninja -Wno-dev --log-level=WARNING \
    -DCMAKE_INSTALL_PREFIX="$1" -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_BUILD_TYPE=Sanitized \
    -DCMAKE_CXX_FLAGS='-std=c++17 -w -O1 -gline-tables-only -fsanitize=thread' \
    -DCAF_{BUILD_STATIC_ONLY,NO_AUTO_LIBCPP,NO_EXAMPLES,NO_IO,NO_OPENCL,NO_OPENSSL,NO_PYTHON,NO_TOOLS,NO_UNIT_TESTS}=ON
  cmake --build "$work/build" --parallel "$(nproc)" --target libcaf_core_static >/dev/null
  install -D "$work/build/lib/libcaf_core_static.a" "$1/lib/libcaf_core.a"
  rm -rf "$work"
}

# use_sanitizer address|thread: later builds go to that preset's folder.
use_sanitizer() {
  need_debian "${BUILD_PACKAGES[@]}" clang-22 libclang-rt-22-dev llvm-22
  BUILD=$ROOT/build/$1
  if [[ $1 == thread ]]; then
    CAF_PREFIX=$(cached caf-for-tsan build_caf_for_tsan)
    export CAF_PREFIX
  fi
  export ASAN_OPTIONS=external_symbolizer_path=/usr/bin/llvm-symbolizer-22
  export UBSAN_OPTIONS=$ASAN_OPTIONS:print_stacktrace=1
  export TSAN_OPTIONS=$ASAN_OPTIONS:second_deadlock_stack=1:suppressions=$ROOT/tests/sanitize/thread_suppressions.txt
}

# sanitize address|thread [ARG...]: with arguments, which go to pytest, the unit tests are left out.
sanitize() {
  [[ ${1:-} == address || ${1:-} == thread ]] || die "usage: ./dev sanitize address|thread [ARG...]"
  use_sanitizer "$1"
  export MILLRACE_SANITIZER=$1
  # Else a failed assertion would leave no report.
  ASAN_OPTIONS+=:handle_abort=1 UBSAN_OPTIONS+=:handle_abort=1 TSAN_OPTIONS+=:handle_abort=1
  shift
  if (($# == 0)); then
    unit
    set -- --numprocesses=3 --dist=loadfile
    [[ $MILLRACE_SANITIZER == address ]] || set -- "$@" tests/sanitize "${THREAD_TESTS[@]}"
  fi
  unset MILLRACE_BIN
  build mistakes
  run_pytest "tests/sanitize tests/e2e" -p rig.sanitizers --timeout=900 "$@"
}
