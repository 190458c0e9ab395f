#!/usr/bin/env bash
# run_snippets.sh PROGRAM...: each must succeed, and print whatever follows "// prints " in PROGRAM.c.
set -euo pipefail
export ASAN_OPTIONS=detect_leaks=0 # a snippet may end before it frees
for program; do
  output=$("$program" 2>&1) || { echo "$program failed: $output"; exit 1; }
  while IFS= read -r text; do
    [[ $output == *"$text"* ]] || { echo "$program did not print '$text', but: $output"; exit 1; }
  done < <(sed -n 's|.*// prints ||p' "$program.c")
done
