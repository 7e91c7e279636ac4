# Sanitizers and fuzzing.
# It is read by ../run.

job_sanitize() {
  need_packages "${TEST_PACKAGES[@]}"
  configure build-sanitize -DMIEN_TESTS=ON -DMIEN_SANITIZE=address,undefined -DMIEN_CUDA=OFF
  cmake --build build-sanitize --target mien_tests
  export UBSAN_OPTIONS=${UBSAN_OPTIONS:-print_stacktrace=1} GTEST_TOTAL_SHARDS=2
  seq 0 $((GTEST_TOTAL_SHARDS - 1)) |
    xargs -P "$GTEST_TOTAL_SHARDS" -I {} env GTEST_SHARD_INDEX={} build-sanitize/bin/mien_tests --gtest_brief=1
}

# The corpus grows from run to run. An input that breaks a parser is saved under build-fuzz/findings.
job_fuzz() {
  local seconds=${1:-60} folder=$PWD/build-fuzz corpus failed=()
  [[ $# -le 2 && $seconds =~ ^[1-9][0-9]*$ ]] || die "give a number of seconds: ./run fuzz [SECONDS [NAME]]"
  need_packages "${TEST_PACKAGES[@]}" clang libclang-rt-dev llvm
  need_python
  CXX=clang++ MIEN_CUDA=OFF configure "$folder" -DMIEN_TESTS=ON -DMIEN_SANITIZE=fuzzer-no-link,address,undefined
  cmake --build "$folder" --target mien_fuzz
  PYTHONPATH=tests/accuracy .venv/bin/python tests/fuzz/seeds.py "$folder/corpus"
  [[ -d $folder/corpus/${2:-} ]] || die "there is no parser '$2'; choose from: $(cd "$folder/corpus" && echo *)"
  mkdir -p "$folder"/{findings,scratch}
  for corpus in "$folder"/corpus/${2:-*}; do
    local -x MIEN_FUZZ_TARGET=${corpus##*/}
    local log=$folder/$MIEN_FUZZ_TARGET.log
    if env -C "$folder/scratch" "$folder/bin/mien_fuzz" "$corpus" -max_total_time="$seconds" -max_len=16384 \
      -len_control=20 -timeout=10 -malloc_limit_mb=256 -artifact_prefix="$folder/findings/$MIEN_FUZZ_TARGET-" 2>"$log"; then
      say "$MIEN_FUZZ_TARGET: $(grep DONE "$log")"
    else
      tail -n 60 "$log" >&2
      failed+=("$MIEN_FUZZ_TARGET")
    fi
  done
  ((${#failed[@]} == 0)) || die "faults were found in: ${failed[*]}"
}
