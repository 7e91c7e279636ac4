#!/usr/bin/env bash
# Installs mien in each of its ways in a bare Debian 12, and runs the main job there. `./run packages check` calls
# this, as root on Debian 12. It tries what is committed, and takes about a quarter of an hour on two cores.
set -euo pipefail

readonly ROOMS=$PWD/build-clean-room ROOM=$PWD/build-clean-room/room
readonly LFW=/shared/data/lfw/images/Roy_Moore

# A bare system that reaches packages as the host does.
make_base() {
  [[ ! -d $ROOMS/base ]] || return 0
  rm -rf "$ROOMS"
  mkdir -p "$ROOMS"
  unshare --mount debootstrap --variant=minbase bookworm "$ROOMS/new" >/dev/null
  cp /etc/hosts /etc/resolv.conf "$ROOMS/new/etc"
  apt-config dump Acquire::http Acquire::https >"$ROOMS/new/etc/apt/apt.conf.d/host"
  mkdir -p "$ROOMS/new"/{shared,packages,source,usr/local/share}
  cp -r /usr/local/share/ca-certificates "$ROOMS/new/usr/local/share"
  mv "$ROOMS/new" "$ROOMS/base"
}

# in_a_fresh_room NAME: runs the function of that name. The mounts end with it.
in_a_fresh_room() {
  echo "clean room: $1"
  rm -rf "$ROOM"
  cp -a "$ROOMS/base" "$ROOM"
  cp build/packages/* "$ROOM/packages"
  git clone --quiet --no-hardlinks . "$ROOM/source"
  cp -rL --parents "$MIEN_TEST_DATA"/{models,data/lfw/images/Roy_Moore} "$ROOM/tmp"
  cp -rT "$ROOM/tmp/$MIEN_TEST_DATA" "$ROOM/shared"
  # shellcheck disable=SC2016
  unshare --mount --pid --fork --kill-child sh -c 'mount --bind "$0" "$0" && mount --rbind /dev "$0/dev" &&
    mount -t proc proc "$0/proc" && exec chroot "$0" "$@"' "$ROOM" \
    env -i PATH=/usr/bin:/usr/sbin HOME=/root DEBIAN_FRONTEND=noninteractive PIP_CERT=/etc/ssl/certs/ca-certificates.crt \
    bash -euo pipefail -c "LFW=$LFW; $(declare -f); cd; $1"
  rm -rf "$ROOM"
}

# What follows runs in a room.

get() { { apt-get update && apt-get install -y --no-install-recommends "$@"; } >/tmp/apt.log 2>&1 || { cat /tmp/apt.log && false; }; }

main_job() {
  export MIEN_MODELS=/shared/models
  mien enroll a.db --name Roy "$LFW/Roy_Moore_0001.jpg" >/dev/null
  mien identify a.db "$LFW/Roy_Moore_0002.jpg" | grep ' Roy$'
  get curl
  MIEN_API_KEY=key mien serve a.db --listen 127.0.0.1:18000 &
  curl --silent --retry 30 --retry-all-errors --retry-delay 1 --fail --header 'x-api-key: key' \
    --data-binary "@$LFW/Roy_Moore_0002.jpg" http://127.0.0.1:18000/mien/v1/identify | grep -o '"name": "Roy"'
  kill $! && wait $!
}

python_job() {
  main_job
  python -c "import mien; print(mien.Gallery.open('a.db').identify('$LFW/Roy_Moore_0003.jpg')[0].name)" | grep -x Roy
}

new_environment() {
  get python3-venv ca-certificates "$@"
  python3 -m venv environment
  PATH=$PWD/environment/bin:$PATH
}

from_the_wheel() {
  new_environment
  pip install --quiet /packages/*.whl
  python_job
  mien train eigenfaces --detector none --label-field 3 "$LFW" --output own.safetensors
  { mien identify a.db "$LFW" --draw drawn 2>&1 || true; } | grep -m 1 'apt-get install'
}

from_git() {
  new_environment git
  local advice
  advice=$({ pip install git+file:///source 2>&1 || true; } | grep -o 'apt-get install .*')
  echo "$advice"
  # shellcheck disable=SC2086
  get ${advice#apt-get install}
  pip install --quiet git+file:///source
  python_job
}

from_the_debian_package() {
  get /packages/*.deb
  main_job
  get g++ cmake make
  cmake -S /usr/share/doc/mien/example -B example >/dev/null
  cmake --build example >/dev/null
  example/name_faces b.db Roy "$LFW"/Roy_Moore_000[12].jpg | grep '^Roy at'
}

# With neither models nor data.
from_the_readme() {
  cd /source
  rm -r /shared
  ./run demo 2>&1 | while read -r line; do echo "$SECONDS s: $line"; done >demo.log
  grep -m 1 -- '-- The CXX compiler' demo.log
  grep -m 1 -A 3 '\$ mien identify' demo.log
  ./run test >test.log 2>&1 || { grep -E "FAILED|ERROR|error" test.log; false; }
  grep -E 'passed|PASSED' test.log
}

make_base
for way in ${MIEN_ROOMS:-from_the_wheel from_the_debian_package from_git from_the_readme}; do in_a_fresh_room "$way"; done
echo "clean room: passed"
