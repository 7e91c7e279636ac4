# Checks formatting, layers, types and common mistakes.
# It is read by ../run.

readonly LINT=build-lint

# sources EXTENSION...
sources() {
  local extension
  for extension; do find . \( -path './build*' -o -path './.*' \) -prune -o -name "*.$extension" -print; done
}

tidy_everything() {
  configure "$LINT" "${WITH_TESTS_AND_PYTHON[@]}" -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON >/dev/null || return
  # The tests come late in the list and take longest, so it is reversed.
  # shellcheck disable=SC2016
  sed -En 's/^ *"file": "(.*\.(cc|cxx))",?$/\1/p' "$LINT/compile_commands.json" | grep -v /nanobind | tac |
    xargs -d '\n' -n 1 -P "$(nproc)" bash -c \
      'report=$(clang-tidy -p "$0" --quiet --extra-arg=-w "$1" 2>&1) || { echo "$report"; exit 1; }' "$LINT"
}

# The browser pages' layout, common mistakes and JSDoc types, as server/deno.json sets them.
lint_pages() (
  cd server
  export DENO_NO_UPDATE_CHECK=1
  deno=$ROOT/.venv/bin/deno
  "$deno" fmt --quiet --check static && "$deno" lint --quiet static && "$deno" check --quiet static
)

job_lint() {
  need_packages "${TEST_PACKAGES[@]}" clang-format clang-tidy
  need_python
  local failed=() native python typed format=clang-format
  mapfile -t native < <(sources cc h cu cuh)
  mapfile -t python < <(sources py pyi)
  mapfile -t typed < <(sources py pyi | grep -v '^./tests/')
  if has clang-format-14; then format=clang-format-14; fi # Versions disagree on a few line breaks.

  "$format" --dry-run --Werror "${native[@]}" || failed+=(clang-format)
  .venv/bin/python scripts/check_layers.py || failed+=(layers)
  .venv/bin/ruff check --quiet "${python[@]}" || failed+=("ruff check")
  .venv/bin/ruff format --quiet --diff "${python[@]}" || failed+=("ruff format")
  ((${#typed[@]} == 0)) || .venv/bin/mypy --strict "${typed[@]}" || failed+=(mypy)
  lint_pages || failed+=(deno)
  tidy_everything || failed+=(clang-tidy)
  if ((${#failed[@]} > 0)); then
    say "lint failed:$(printf ' [%s]' "${failed[@]}")"
    return 1
  fi
  say "lint passed"
}
