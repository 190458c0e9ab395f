#!/usr/bin/env bash
# compare.sh CHECKER_PLANTED JOBS [TOOL...]: runs each planted fault on a GPU, and prints the rows of the table in
# docs/checking.md. The tools are default, full, unguarded and sanitizer. It fails if a tool objects to a corrected twin.
set -euo pipefail
export program=$1 tools=${*:3}

# Prints what a tool makes of a program.
verdict() {
  local command=(env "IMPEL_CHECK=${1/sanitizer/unguarded}") output
  [[ $1 == sanitizer ]] && command+=(compute-sanitizer --print-limit 1 --report-api-errors no)
  output=$("${command[@]}" "$program" --observe "$2" 2>&1) || true
  local twin=${output%%"$2 twin: IMPEL_OK"*} fault=${output#*"$2 twin: IMPEL_OK"}
  if [[ $output == *"$2 is skipped"* ]]; then echo "not run"
  elif [[ $twin == "$output" || $twin == *"========= "[A-Z][a-z]* ]]; then echo "$output" >&2 && return 1
  elif [[ $1 == sanitizer ]]; then [[ $fault == *"ERROR SUMMARY: 0 errors"* ]] && echo "-" || echo "found"
  elif [[ $fault == *"fault: IMPEL_OK"* ]]; then echo "-"
  elif [[ $fault == *"fault: IMPEL_ERROR_DEVICE"* ]]; then echo "crash"
  elif [[ $fault == *"fault: IMPEL_ERROR_"* ]]; then echo "named"
  else echo "$output" >&2 && return 1
  fi
}

row() {
  local position name description cells="" cell
  read -r position name description <<<"$1"
  for tool in ${tools:-default full unguarded sanitizer}; do
    cell=$(verdict "$tool" "$name") || return 1
    cells+=" $cell |"
  done
  echo "$position | $description |$cells"
}
export -f verdict row

"$program" --list | cat -n | xargs -d '\n' -n 1 -P "$2" bash -c 'row "$0"' | sort -n | cut -d ' ' -f 2-
