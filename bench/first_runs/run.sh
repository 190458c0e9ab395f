#!/usr/bin/env bash
# run.sh BUILD [COMMAND...]: times whole processes on a GPU: with an empty kernel cache, with a full one, and from a
# bundle with no NVRTC. Each COMMAND is one word, such as "examples/heat 1000 heat.pgm", and its program lies below BUILD.
# With none, it times the examples and the programs of this folder. NO_BUNDLES=1 leaves out the bundles, which take longest.
set -euo pipefail
export LC_ALL=C
build=$(cd "$1" && pwd)
commands=("${@:2}")
((${#commands[@]})) || commands=(bench/first_runs/{query,graph_build,kmeans_update}
  examples/{first_program,demo,polygons,alignment,struct_of_arrays,four_devices} "examples/particles 10000000 out.pgm"
  "examples/heat 1000 out.pgm" "examples/wordfreq words.txt" "examples/"{spmv,graph}" matrix.mtx"
  "examples/align first.fasta second.fasta" "examples/query 6000000")
architecture=$("$build/impel-info" | sed -nE 's/^Device 0: .*capability ([0-9]+)\.([0-9]).*/\1\2/p')
[[ $architecture ]] || { echo "This needs a GPU. See impel-info." >&2 && exit 1; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

if [[ ${commands[*]} == *words.txt* ]]; then
  awk 'BEGIN { for (i = 0; i < 2000000; i++) printf "%c%c%c%c ", 97 + rand() * 26, 97 + rand() * 26, 97 + rand() * 26, 97 + rand() * 4 }' >words.txt
fi
if [[ ${commands[*]} == *matrix.mtx* ]]; then
  awk 'BEGIN { print "%%MatrixMarket matrix coordinate real general\n100000 100000 1000000"
    for (i = 0; i < 1000000; i++) print 1 + int(rand() * 100000), 1 + int(rand() * 100000), 1 }' >matrix.mtx
fi
for name in first second; do
  awk -v seed=${#name} 'BEGIN { srand(seed); print ">random"; for (i = 0; i < 2000; i++) printf "%s", substr("ACGT", 1 + int(rand() * 4), 1) }' >$name.fasta
done

# seconds [NAME=VALUE...] runs the present command, and leaves its log in `log`.
seconds() {
  local start=$EPOCHREALTIME
  env IMPEL_LOG=1 "$@" "$build/${words[0]}" "${words[@]:1}" >/dev/null 2>log || { tail -n 5 log >&2 && exit 1; }
  awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { print end - start }'
}

# Prints the last two columns.
time_bundle() {
  seconds IMPEL_RECORD=run.record >/dev/null
  # The bundles of different programs have many kernels in common, so they share a cache.
  IMPEL_CACHE_DIR=$work/bundle_cache "$build/impel-bundle" --arch "$architecture" --output run.bundle run.record
  bundled=$(seconds IMPEL_BUNDLE=run.bundle IMPEL_NVRTC=/none IMPEL_CACHE_DIR=/dev/null/none)
  awk -v bundled="$bundled" '/^impel: loaded .* bundle.* ms$/ { loading += $(NF - 1) }
    END { printf " %.2f | %.1f |\n", bundled, loading }' log
}

echo "| Program | Kernels compiled | First run, s | Later runs, s | Difference, s | From a bundle, s | Of that loading, ms |"
echo "|---|--:|--:|--:|--:|--:|--:|"
for command in "${commands[@]}"; do
  read -ra words <<<"$command"
  export IMPEL_CACHE_DIR=$work/cache
  rm -rf cache run.record
  cold=$(seconds)
  compiled=$(grep -c '^impel: compiled ' log || true)
  warm=$(seconds)
  awk -v name="${words[0]}" -v compiled="$compiled" -v cold="$cold" -v warm="$warm" \
    'BEGIN { printf "| `%s` | %d | %.2f | %.2f | %.2f |", name, compiled, cold, warm, cold - warm }'
  if [[ ${NO_BUNDLES-} ]]; then echo " | |"; else time_bundle; fi
done
