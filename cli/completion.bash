# Completes mien's commands, options and choices. It reads the first two from the program's own help.

_mien() {
  local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} choices=
  if ((COMP_CWORD == 1)); then
    choices="$("$1" --help | sed -En '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p') --help --version"
  elif [[ $word == -* ]]; then
    choices="$("$1" "$command" --help 2>/dev/null | sed -En 's/^  (--[a-z-]+).*/\1/p') --help"
  else
    case "$command $COMP_CWORD ${COMP_WORDS[COMP_CWORD - 1]}" in
      *" --device") choices="auto cpu cuda gles reference" ;;
      *" --precision") choices="auto float32" ;;
      *" --detector") choices="yunet centerface haar lbp none" ;;
      *" --embedder") choices="mobilefacenet espressif" ;;
      *" --preset") choices="fast accurate" ;;
      *" --distance") choices="l1 l2" ;;
      *" --input") choices="picture face embedding" ;;
      *" --style") choices="blur pixelate fill" ;;
      *" --shape") choices="box ellipse" ;;
      "train 2 "*) choices="eigenfaces gabor attribute" ;;
      "people 3 "*) choices="name rename unname merge move detach reject add hide unhide suggest dismiss undo forget" ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

# Where nothing matches, file names do.
complete -o default -F _mien mien
