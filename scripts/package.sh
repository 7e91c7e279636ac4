# Makes the wheel, the Debian package and the relocatable bundle.
# It is read by ../run.

job_packages() {
  [[ $* == "" || $* == check ]] || die "give 'check' or nothing: ./run packages [check]"
  need_packages "${BUILD_PACKAGES[@]}" python3-dev python3-pip python3-venv dpkg-dev file
  need_nvjpeg_header
  rm -rf build/packages build-packages/plain
  python3 -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir build-packages/plain . \
    --config-settings build-dir='build-packages/{wheel_tag}' ${MIEN_CUDA:+"--config-settings=cmake.define.MIEN_CUDA=$MIEN_CUDA"}
  local wheel=(build-packages/plain/*.whl) tag tools=$PWD/build-packages/tools
  tag=$(basename "${wheel[0]}" .whl | cut -d - -f 3-)
  # The wheel carries its libraries already. auditwheel checks that, and gives it the tag that PyPI wants.
  python3 -m venv "$tools"
  "$tools/bin/pip" install --quiet --disable-pip-version-check 'auditwheel>=6.2,<7' patchelf
  PATH=$tools/bin:$PATH auditwheel repair --wheel-dir build/packages "${wheel[0]}"
  cpack --config "build-packages/$tag/CPackConfig.cmake" -B "build-packages/$tag" >/dev/null
  mv "build-packages/$tag"/*.deb build/packages
  du -h build/packages/*
  if (($# > 0)); then
    need_packages debootstrap git
    tests/clean_room.sh
  fi
}

readonly BUNDLE=build/bundle
readonly HOST_LIBRARIES='^(ld-linux|lib(c|m|mvec|dl|rt|pthread|resolv|util|stdc\+\+|gcc_s|cuda)\.so|libnvidia)'
# libheif is left to the host: it brings 20 MiB of video encoders, or looks for plugins in the host's folders.
readonly LIBRARIES_LOADED_ON_USE=(libfontconfig.so.1 libfreetype.so.6 libgif.so.7 liblcms2.so.2 libtiff.so.6 libtbbmalloc.so.2 libfftw3f{,_threads}.so.3)

job_bundle() {
  need_packages "${TEST_PACKAGES[@]}" patchelf
  build_everything
  local name path modules
  mapfile -t modules < <(find build/lib -type f -name '*.so')
  for name in "${LIBRARIES_LOADED_ON_USE[@]}"; do modules+=("$(g++ -print-file-name="$name")"); done

  rm -rf "$BUNDLE"
  install -D -s -t "$BUNDLE/bin" build/bin/*
  install -D -s -t "$BUNDLE/libexec" build/libexec/*
  install -D -s -t "$BUNDLE/lib" "${modules[@]}"
  ldd build/{bin,libexec}/* "${modules[@]}" | sed -En 's/^\s+(\S+) => (.*) \(0x.*/\1 \2/p' | sort -u -k 1,1 |
    while read -r name path; do
      [[ $name =~ $HOST_LIBRARIES ]] || install -s "$path" "$BUNDLE/lib/$name"
    done
  # A search path serves only the file that has it, so every library needs its own.
  # shellcheck disable=SC2016
  for path in "$BUNDLE"/{bin,lib,libexec}/*; do patchelf --set-rpath '$ORIGIN/../lib' "$path"; done
  find tests bench \( -name '*.py' -o -name '*.lua' -o -path 'bench/peers/*' \) \
    -exec cp --parents -t "$BUNDLE" pyproject.toml tests/requirements.txt {} +
  say "$PWD/$BUNDLE holds $(du -sh "$BUNDLE" | cut -f 1)"
}
