# shellcheck shell=bash
# Runs the fuzzers in tests/fuzz. Seeds, what a run has learnt, and findings stay in build/fuzz.

# run_fuzzer NAME SECONDS
run_fuzzer() {
  local work=$ROOT/build/fuzz
  local log=$work/$1.log
  mkdir -p "$work/corpus/$1" "$work/findings"
  # Long stacks for each allocation would halve the speed; with under two frames, no leak is reported.
  # Leaks are looked for once, at the end: libFuzzer would scan the heap after each input that adds to a cache.
  if ASAN_OPTIONS=$ASAN_OPTIONS:malloc_context_size=2:quarantine_size_mb=16 "$BUILD/tests/fuzz/$1_fuzzer" \
    -max_total_time="$2" -max_len=4096 -timeout=30 -rss_limit_mb=2048 -detect_leaks=0 \
    -entropic_scale_per_exec_time=1 -dict="$work/seeds/$1.dict" \
    -artifact_prefix="$work/findings/$1-" "$work/corpus/$1" "$work/seeds/$1" >"$log" 2>&1; then
    awk -v name="$1" '$2 == "DONE" { printf "%-16s %10d runs %6d edges  no finding\n", name, substr($1, 2), $4 }' "$log"
  else
    grep -a -v '^#[0-9]' "$log" | tail -n 60 | cut -c1-500
    say "$1 has a finding; to see it again, give the file named above to $BUILD/tests/fuzz/$1_fuzzer"
    return 1
  fi
}

# fuzz [NAME] [SECONDS]
fuzz() {
  local names name seconds=180 status=0
  mapfile -t names < <(basename --suffix=_fuzzer.cpp tests/fuzz/*_fuzzer.cpp)
  for name; do
    if [[ $name =~ ^[1-9][0-9]*$ ]]; then
      seconds=$name
    elif [[ " ${names[*]} " == *" $name "* ]]; then
      names=("$name")
    else
      die "usage: ./dev fuzz [NAME] [SECONDS], where NAME is one of: ${names[*]}"
    fi
  done
  use_sanitizer address
  build "${names[@]/%/_fuzzer}"
  if [[ ! -e build/fuzz/seeds ]]; then
    use_program
    use_python
    python -m fuzz.seeds build/fuzz/seeds
  fi
  for name in "${names[@]}"; do run_fuzzer "$name" "$seconds" || status=1; done
  return $status
}
