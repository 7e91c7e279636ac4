# Installs what a job needs, and configures a build folder.
# It is read by ../run.

readonly BUILD_PACKAGES=(
  g++ cmake ninja-build pkg-config libhwy-dev libtbb-dev libprotozero-dev libjpeg-dev libpng-dev libwebp-dev
  libexif-dev zlib1g-dev libsqlite3-dev libfreetype-dev libfontconfig-dev libfmt-dev libcli11-dev nettle-dev
  libpugixml-dev nlohmann-json3-dev libopenblas0-pthread curl ffmpeg ca-certificates fonts-dejavu-core opencv-data
  libheif-dev libtiff-dev libgif-dev liblcms2-dev libutf8proc-dev libegl-dev libgles-dev libffmpeg-nvenc-dev
  libflatbuffers-dev libraw-dev libjxl-dev libmicrohttpd-dev libmosquitto-dev
)
readonly TEST_PACKAGES=(
  "${BUILD_PACKAGES[@]}" libgtest-dev libgmock-dev libbenchmark-dev time libimage-exiftool-perl libegl-mesa0
  libgl1-mesa-dri libfftw3-single3 python3-dev iproute2 procps libjxl-tools mosquitto mosquitto-clients openssl
  $(if grep -qsx ID=debian /etc/os-release; then echo chromium; fi) # On Ubuntu it is a snap.
)

# Jobs may run side by side, and take turns to install.
in_turn() (
  flock 9
  "$@" 9<&-
) 9<"$ROOT/run"

apt_as_root() {
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  in_turn "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 "$@"
}

need_packages() {
  if ! has dpkg-query; then
    say "this is not Debian or Ubuntu; carrying on as if it had the like of: $*"
    return
  fi
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "installing ${missing[*]}"
  if ((EUID == 0)) || has sudo; then
    apt_as_root update || true # One unreachable source need not stop the others.
    apt_as_root install -y --no-install-recommends "${missing[@]}" && return
  fi
  die "packages cannot be installed. As root, run: apt-get install ${missing[*]}"
}

need_python() {
  need_packages python3-venv
  in_turn make_venv
}

make_venv() {
  cmp -s tests/requirements.txt .venv/requirements.txt && [[ -x .venv/bin/python ]] && return
  say "installing tests/requirements.txt into .venv"
  python3 -m venv --clear .venv
  .venv/bin/python -m pip install --quiet --disable-pip-version-check --no-compile -r tests/requirements.txt
  cp tests/requirements.txt .venv/requirements.txt
}

need_clients() {
  cmp -s tests/server/clients.txt build/clients/clients.txt && return
  say "installing tests/server/clients.txt into build/clients"
  rm -rf build/clients
  .venv/bin/python -m pip install --quiet --disable-pip-version-check --no-deps --target build/clients \
    -r tests/server/clients.txt
  rm -rf build/clients/tests # deepstack-python's own, which would hide ours.
  cp tests/server/clients.txt build/clients
}

# An RTSP server, which Debian lacks. Without it, the tests that need one skip. A later version may listen
# for a protocol that bench/home_servers.py does not switch off.
need_mediamtx() {
  has mediamtx || [[ -x build/mediamtx/bin/mediamtx ]] || ! has micromamba ||
    in_turn micromamba create --quiet --yes --prefix "$ROOT/build/mediamtx" --override-channels \
      --channel conda-forge mediamtx=1.17 >/dev/null || say "MediaMTX cannot be had with micromamba"
}

# Some CUDA toolkits come without nvJPEG. Its header is then taken from NVIDIA's Python package.
need_nvjpeg_header() {
  local nvcc release
  nvcc=$(PATH=$PATH:/usr/local/cuda/bin command -v "${CUDACXX:-nvcc}") || return 0
  [[ ${MIEN_CUDA:-} != OFF && ! -f build/nvjpeg/nvjpeg.h ]] || return 0
  [[ ! -f $(dirname "$(realpath "$nvcc")")/../include/nvjpeg.h && ! -f /usr/include/nvjpeg.h ]] || return 0
  release=$("$nvcc" --version | sed -En 's/.*release ([0-9]+)\..*/\1/p')
  local package="nvidia-nvjpeg==$release.*"
  ((release > 12)) || package=nvidia-nvjpeg-cu12
  rm -rf build/nvjpeg
  if ! python3 -m pip install --quiet --disable-pip-version-check --no-deps --target build/nvjpeg "$package" 2>/dev/null ||
    ! cp build/nvjpeg/nvidia/*/include/nvjpeg.h build/nvjpeg; then
    say "$package cannot be had with pip, so the GPU will leave JPEGs to the CPU"
  fi
}

# From 1.16, as on Ubuntu 24.04, libheif's decoders are packages of their own. Debian 12 has no such packages.
need_heif_decoders() {
  local version
  version=$(dpkg-query -W -f '${Version}' libheif-dev 2>/dev/null) || return 0
  dpkg --compare-versions "$version" lt 1.16 || need_packages libheif-plugin-libde265 libheif-plugin-dav1d
}

readonly WITH_TESTS_AND_PYTHON=(-DMIEN_TESTS=ON -DMIEN_PYTHON=ON -DPython_EXECUTABLE="$ROOT/.venv/bin/python")

# configure FOLDER [CMAKE_OPTION...]
configure() {
  local folder=$1 options=(--log-level=WARNING)
  shift
  need_heif_decoders
  in_turn need_nvjpeg_header
  if [[ ! -f $folder/CMakeCache.txt ]]; then
    options=(-G Ninja)
    if has ccache; then options+=(-DCMAKE_{CXX,CUDA}_COMPILER_LAUNCHER=ccache --no-warn-unused-cli); fi
  fi
  cmake -S . -B "$folder" "${options[@]}" ${MIEN_CUDA:+"-DMIEN_CUDA=$MIEN_CUDA"} "$@"
}
