#!/usr/bin/env bash
# run.sh LIBRARY FIRST_SEED COUNT COMPILER [OPTION...]: builds random functions, and compares their results on the best
# place with native ones. Run it under build/emulate, or where there is a GPU.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
library=$(realpath "$1") first=$2 count=$3
shift 3
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

wraps=()
[[ " $* " != *" -fwrapv "* ]] || wraps=(--wraps)
python3 -B "$here/generate.py" "$first" "$count" "${wraps[@]}" >functions.c
"$@" -w -I"$here" -I"$here/../../../../include" functions.c "$library" -lm -Wl,-rpath,"$(dirname "$library")" \
  -o functions 2>errors || { cat errors; exit 1; }
./functions
