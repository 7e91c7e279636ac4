# Cross-compiles for 64-bit Arm, and tests under qemu.
# It is read by ../run.

readonly ARM=build-arm
# Each of these comes with the shared libraries that it names.
readonly ARM_LINKED=(
  libtbb-dev libjpeg62-turbo-dev libpng-dev libwebp-dev libexif-dev zlib1g-dev libsqlite3-dev libfmt-dev nettle-dev
  libpugixml-dev libutf8proc-dev libopenblas0-pthread libmicrohttpd-dev libmosquitto-dev
)
# These come alone. The last line is only for pkg-config, which looks for every dependency.
readonly ARM_ALONE=(
  libhwy-dev libprotozero-dev libcli11-dev nlohmann-json3-dev libfreetype-dev libfontconfig-dev libheif-dev
  libtiff-dev libgif-dev liblcms2-dev libflatbuffers-dev libraw-dev libjxl-dev libgtest-dev libgmock-dev
  lib{brotli,expat1,de265,x265,aom,dav1d,zstd,lzma,deflate}-dev
)

# Runs apt-get or apt-cache in the working folder, as on an Arm machine where nothing is installed.
arm_apt() {
  "$1" -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
    -o Dir::State="$PWD" -o Dir::State::status=/dev/null -o Dir::Cache="$PWD" -o Dir::Cache::pkgcache=packages.bin \
    -c <(echo '#clear APT::Update;') "${@:2}"
}

# Unpacks Debian's arm64 packages into a folder, so that the host's own are never touched.
need_arm_sysroot() (
  local sysroot=$PWD/$ARM/sysroot wanted="${ARM_LINKED[*]} ${ARM_ALONE[*]}" libraries file
  [[ $(cat "$sysroot/packages" 2>/dev/null) != "$wanted" ]] || return 0
  say "unpacking arm64 libraries into $ARM/sysroot"
  rm -rf "$sysroot" "$ARM/apt"
  mkdir -p "$sysroot/usr/lib" "$ARM/apt/lists/partial"
  cd "$ARM/apt"
  arm_apt apt-get update || true
  # The C and C++ libraries come with the compiler.
  mapfile -t libraries < <(arm_apt apt-cache depends "${ARM_LINKED[@]}" libtbb12 |
    sed -En '/-dev$|libc6|libgcc|libstdc/d; s/^ *Depends: ((lib|zlib).*)/\1/p')
  arm_apt apt-get download "${ARM_LINKED[@]}" "${ARM_ALONE[@]}" "${libraries[@]}" ||
    die "the arm64 packages cannot be had: apt's sources must offer Debian's. See docs/arm.md"
  ln -s usr/lib "$sysroot/lib"
  for file in *.deb; do dpkg-deb --fsys-tarfile "$file" | tar -x --keep-directory-symlink -C "$sysroot"; done
  find "$sysroot" -lname '/*' | while read -r file; do ln -sfnr "$sysroot$(readlink "$file")" "$file"; done
  rm -rf "$PWD"
  echo "$wanted" >"$sysroot/packages"
)

job_arm() {
  [[ $* == "" || $* == kernels ]] || die "give 'kernels' or nothing: ./run arm [kernels]"
  local cross=() emulator=() libraries=$PWD/$ARM/sysroot/usr/lib/aarch64-linux-gnu log=$ARM/tests.log passed
  if [[ $(uname -m) == aarch64 ]]; then
    say "this is an Arm machine, so the tests run natively"
    need_packages "${TEST_PACKAGES[@]}"
  else
    has apt-get || die "the cross build needs Debian. See docs/arm.md"
    need_packages cmake ninja-build pkg-config g++-aarch64-linux-gnu qemu-user
    need_arm_sysroot
    cross=(--toolchain "$PWD/cmake/Aarch64.cmake" -DCMAKE_SYSROOT="$PWD/$ARM/sysroot")
    # A plain Armv8.0 core, on which any later instruction is a fault.
    emulator=(qemu-aarch64 -cpu cortex-a53 -L /usr/aarch64-linux-gnu
      -E "LD_LIBRARY_PATH=/usr/aarch64-linux-gnu/lib:$libraries:$libraries/openblas-pthread")
  fi
  MIEN_CUDA=OFF configure "$ARM" "${cross[@]}" -DMIEN_PORT_CHECK=ON -DMIEN_GLES=OFF
  if (($# == 0)); then
    cmake --build "$ARM"
    [[ $("${emulator[@]}" "$ARM/bin/mien" devices) == *NEON* ]] || die "mien does not choose the NEON kernels"
  else
    cmake --build "$ARM" --target mien_conformance
  fi

  # Left out are three tests for GPUs. No other may skip.
  local -x GTEST_FILTER='*/NEON:*/NEON_auto:-*.PlainJpegs*:*.VideoDecodes*:*.LargeBatches*:*.AQuantizedIndex*'
  seq 0 1 | xargs -P 2 -I {} env GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX={} \
    "${emulator[@]}" "$ARM/bin/mien_conformance" >"$log" ||
    die "the NEON kernels failed:"$'\n'"$(grep -Ev '^\[ +(RUN|OK)' "$log")"
  # The quantized index needs the dot-product instructions, and so a later core.
  if ((${#emulator[@]} > 0)) || grep -qw asimddp /proc/cpuinfo; then
    GTEST_FILTER='*.AQuantizedIndex*/NEON' "${emulator[@]/cortex-a53/cortex-a76}" "$ARM/bin/mien_conformance" >>"$log" ||
      die "the dot-product kernels failed:"$'\n'"$(grep -Ev '^\[ +(RUN|OK)' "$log")"
  fi
  ! grep -F -B 2 '[  SKIPPED ]' "$log" >&2 || die "NEON tests were skipped"
  passed=$(grep -cF '[       OK ]' "$log") || die "no NEON test ran"
  say "the NEON kernels passed $passed tests"
}
