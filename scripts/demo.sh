# Names people in sample photos and a clip, and offers them in the browser.
# It is read by ../run.

readonly DEMO=build/demo
readonly SAMPLES=$DEMO/samples

# Two photos each of five people to enrol. To name: their other photos, and those of a stranger.
gather_lfw() {
  local lfw=$MIEN_TEST_DATA/data/lfw/images name photos
  for name in Ann_Veneman Jennifer_Garner Jimmy_Carter Lance_Armstrong Vaclav_Havel; do
    photos=("$lfw/$name"/*.jpg)
    install -D -m 644 -t "$SAMPLES/people/${name//_/ }" "${photos[@]:0:2}"
    install -D -m 644 -t "$SAMPLES/photos" "${photos[@]:2:3}"
  done
  install -m 644 -t "$SAMPLES/photos" "$lfw"/Roy_Moore/*_000[12].jpg
}

# unpack_portrait PACKAGE FILE NAME: takes one file out of a package, without installing it.
unpack_portrait() {
  local portrait=$SAMPLES/people/$3.${2##*.}
  local installed
  mkdir -p "$SAMPLES/people"
  if installed=$(dpkg-query -L "$1" 2>/dev/null | grep -m 1 "/$2$") && [[ -f $installed ]]; then
    cp "$installed" "$portrait"
  else
    (cd "$SAMPLES" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$1") &&
      dpkg-deb --fsys-tarfile "$SAMPLES/$1"_*.deb | tar -xO --wildcards "*/$2" >"$portrait" &&
      rm "$SAMPLES/$1"_*.deb
  fi && install -D -m 644 "$portrait" "$SAMPLES/photos/$2"
}

gather_portraits() {
  unpack_portrait python-matplotlib-data grace_hopper.jpg "Grace Hopper" &&
    unpack_portrait python3-skimage astronaut.png "Eileen Collins"
}

# Shows and runs a command of mien's. A few bad pictures do not end the demo.
show_mien() {
  printf '\n$ mien%s\n' "$(printf ' %q' "$@")"
  build/bin/mien "$@" || (($? == 1))
}

# name_people GALLERY PEOPLE PHOTOS DRAWN [ENROLL_OPTION...]
name_people() {
  show_mien enroll "$DEMO/$1.db" "$2" "${@:5}"
  show_mien identify "$DEMO/$1.db" "$3" --draw "$4"
}

# track_clip GALLERY PHOTOS: follows two of the photos as they drift across each other.
track_clip() {
  local photos square='scale=300:300:force_original_aspect_ratio=increase,crop=300:300,format=yuv420p'
  mapfile -t photos < <(find "$2" -type f -iregex '.*\.\(jpe?g\|png\)' | sort)
  has ffmpeg && ((${#photos[@]} > 0)) || return 0
  ffmpeg -v error -y -f lavfi -i color=0x40505a:800x450:25:6 -i "file:${photos[0]}" \
    -i "file:${photos[${#photos[@]} / 2]}" -pix_fmt yuv420p -filter_complex \
    "[1]${square}[a]; [2]${square}[b]; [0][a]overlay=250-240*cos(t):20+15*sin(2*t)[c];
     [c][b]overlay=250+240*cos(t):130+15*cos(2*t)" "$DEMO/clip.mp4" &&
    show_mien track "$DEMO/clip.mp4" --gallery "$DEMO/$1.db" --output "$DEMO/named/clip.mp4"
}

# offer_page PHOTOS: without a terminal, or without an answer, it only prints the command.
offer_page() {
  local answer command=(serve "$DEMO/people.db" "$1")
  printf '\nTo see, name and search these people in a browser:\n\n    build/bin/mien%s\n' "$(printf ' %q' "${command[@]}")"
  [[ -t 0 && -t 1 ]] || return 0
  read -r -t 60 -p $'\nStart that now? [Y/n] ' answer || answer=n
  [[ $answer != [nN]* ]] || return 0
  show_mien "${command[@]}" --listen 127.0.0.1:0
}

job_demo() {
  (($# == 0 || $# == 2)) || die "give two folders or none: ./run demo PEOPLE PHOTOS"
  local folder folders=() story method
  for folder; do
    [[ $folder == /* ]] || folder=$CALLER/$folder
    [[ -d $folder ]] || die "$folder is not a folder"
    folders+=("$folder")
  done
  job_build
  rm -rf "$DEMO/named" "$DEMO"/*.db* "$DEMO"/*.safetensors
  mkdir -p "$DEMO"
  if (($# == 2)); then
    story="The people of ${folders[0]} were looked for in ${folders[1]}."
  else
    rm -rf "$SAMPLES"
    folders=("$SAMPLES/people" "$SAMPLES/photos")
    if [[ -d $MIEN_TEST_DATA/data/lfw/images ]]; then
      gather_lfw
      story="Five people of Labeled Faces in the Wild were enrolled, and looked for in other photos."
      story+=$'\nRoy Moore and the bystanders were not enrolled, so they should be unknown.'
    else
      gather_portraits || { has apt-get && apt_as_root update && gather_portraits; } ||
        die "the sample portraits cannot be had. Give folders of your own: ./run demo PEOPLE PHOTOS"
      story="Two public-domain portraits, from matplotlib and scikit-image, were enrolled and then named."
      story+=$'\nThey are the same two pictures, so this shows that mien runs, not how well it recognises.'
      story+=$'\nFor that, run ./run demo PEOPLE PHOTOS, where PEOPLE holds NAME/*.jpg or NAME.jpg.'
    fi
  fi
  if build/bin/mien models --download >/dev/null; then
    name_people people "${folders[@]}" "$DEMO/named"
    track_clip people "${folders[1]}"
    story+=$'\nMethods: the YuNet detector and the MobileFaceNet embedder.'
  else
    for method in eigenfaces gabor; do
      show_mien train "$method" "${folders[0]}" --detector haar --output "$DEMO/$method.safetensors"
      name_people "$method" "${folders[@]}" "$DEMO/named/$method" --embedder "$DEMO/$method.safetensors"
    done
    track_clip gabor "${folders[1]}"
    story+=$'\nMethods: Viola-Jones with eye localisation, and then eigenfaces and Gabor + PCA-LDA, trained on'
    story+=$'\nthe enrolled photos. The default networks are more accurate, but could not be downloaded.'
  fi
  printf '\n%s\nThe labelled photos and clip are in %s.\n' "$story" "$PWD/$DEMO/named"
  if [[ -f $DEMO/people.db ]]; then offer_page "${folders[1]}"; fi
}
