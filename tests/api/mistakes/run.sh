#!/usr/bin/env bash
# run.sh COMPILER INCLUDE_FOLDER FILE [FLAG...]: the file compiles cleanly at every level, and each of its mistakes
# states its fix.
set -euo pipefail
source=$(dirname "$0")/$3
compile=("$1" -std=c11 -Wall -Wextra -pedantic "-I$2" -c -o /dev/null "$source" "${@:4}")
for level in -O0 -Os -O2; do "${compile[@]}" -Werror -fno-math-errno $level; done

status=0
while read -r name phrase; do
  if errors=$("${compile[@]}" -Werror=unused-result "-D$name" 2>&1) || [[ $errors != *"$phrase"* ]]; then
    printf '%s does not fail with "%s":\n%s\n' "$name" "$phrase" "${errors:0:1500}"
    status=1
  fi
done < <(sed -nE 's|^#(el)?if defined\((.*)\) +// (.*)|\2 \3|p' "$source")
exit $status
