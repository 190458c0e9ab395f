#!/usr/bin/env bash
# run.sh PROGRAM EXPECTED [ARGUMENT...]
# The program must succeed, and each line of EXPECTED, a regular expression, must match a line of its output.
set -euo pipefail
output=$("$1" "${@:3}" 2>&1) || { echo "$output"; exit 1; }
echo "$output"
while IFS= read -r pattern; do
  grep -qE -- "$pattern" <<<"$output" || { echo "No line matches: $pattern"; exit 1; }
done <"$2"
