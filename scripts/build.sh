# Builds, tests and benchmarks.
# It is read by ../run.

job_build() {
  need_packages "${BUILD_PACKAGES[@]}"
  configure build
  local module targets=(mien_cli mien_server)
  for module in mien_cuda mien_gles; do
    if [[ $(cmake --build build --target help) == *$module* ]]; then targets+=("$module"); fi
  done
  cmake --build build --target "${targets[@]}"
}

build_everything() {
  need_packages "${TEST_PACKAGES[@]}"
  need_python
  in_turn need_clients
  need_mediamtx
  configure build "${WITH_TESTS_AND_PYTHON[@]}"
  cmake --build build "$@"
  rm -rf build/site
  cmake --install build --component python --prefix build/site >/dev/null
}

job_test() {
  build_everything --target mien_test_programs
  local status=0
  # Ray starts dozens of interpreters, and without a cache each would compile all that it imports.
  local -x PYTHONDONTWRITEBYTECODE='' PYTHONPYCACHEPREFIX=$PWD/build/pycache
  build/bin/mien_tests --gtest_brief=1 >build/mien_tests.log 2>&1 &
  .venv/bin/python -m pytest -q --numprocesses auto --maxprocesses 4 --dist worksteal tests || status=1
  wait $! || status=1
  cat build/mien_tests.log
  return $status
}

# Newer libraries than Debian's, which users of other systems have.
job_newest() {
  has micromamba || die "this job needs micromamba"
  build_everything --target mien_test_programs
  local prefix=$PWD/build-newest
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix/conda" --override-channels --channel conda-forge ffmpeg fmt=11 >/dev/null
  mkdir "$prefix"/{bin,include}
  ln -s "$prefix"/conda/bin/ff{mpeg,probe} "$prefix/bin"
  ln -s "$prefix/conda/include/fmt" "$prefix/include"
  say "$("$prefix/bin/ffmpeg" -version | sed -n 1p)"
  PATH=$prefix/bin:$PATH .venv/bin/python -m pytest -q --numprocesses auto --maxprocesses 4 \
    tests/cli/test_{video,video_files,streams,overwriting}.py tests/server/test_watch_rtsp.py
  # In a folder that every user can reach, since the server does not run as root.
  local postgres
  postgres=$(mktemp -d) && chmod a+rx "$postgres"
  micromamba create --quiet --yes --prefix "$postgres/conda" --override-channels --channel conda-forge postgresql pgvector >/dev/null
  PATH=$postgres/conda/bin:$PATH .venv/bin/python -m pytest -q tests/python/test_pgvector.py
  rm -rf "$postgres"
  .venv/bin/python tests/compile_with.py build/compile_commands.json "$prefix/include"
}

install_peers() {
  say "installing bench/requirements.txt into .venv"
  .venv/bin/python -m pip install --quiet --disable-pip-version-check --no-deps -r bench/requirements.txt &&
    .venv/bin/python -m pip install --quiet --disable-pip-version-check 'fastapi>=0.110' 'uvicorn[standard]>=0.30' &&
    cp bench/requirements.txt .venv/bench-requirements.txt
}

job_bench() {
  need_packages wrk
  build_everything
  cmp -s bench/requirements.txt .venv/bench-requirements.txt || install_peers ||
    say "the peers of bench/requirements.txt cannot be installed, so their figures are left out"
  .venv/bin/python bench/run.py "$@"
}
