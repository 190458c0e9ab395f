#!/usr/bin/env bash
# run.sh CASE CALLS IMPEL_BUNDLE [ARGUMENT]: records the program CALLS, builds a bundle, and runs without NVRTC.
set -euo pipefail
case=$1 calls=$2 tool=$3 argument=${4-}
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset IMPEL_DEVICES

bare() { env IMPEL_NVRTC=/missing IMPEL_CACHE_DIR=/dev/null/none "$@"; }

# refused WORDS COMMAND...
refused() {
  if "${@:2}" 2>said; then echo "This should have failed: ${*:2}" && exit 1; fi
  grep -qF -- "$1" said || { echo "Expected '$1' from ${*:2}, but it said:" && cat said && exit 1; }
}

bundle_sum() {
  IMPEL_RECORD=sum.record "$calls" 10 sum
  "$tool" --arch "$1" --output sum.bundle sum.record
}

flip_byte() {
  cp sum.bundle bad.bundle
  local byte
  byte=$(od -An -tu1 -j"$1" -N1 sum.bundle)
  printf '%b' "\\0$(printf %o $((byte ^ 1)))" | dd of=bad.bundle bs=1 seek="$1" conv=notrunc status=none
}

# The long run samples, and sorts in rounds. It also has another number of multiprocessors.
lengths() {
  IMPEL_RECORD=top.record "$calls" 10 top_k
  "$tool" --arch 90 --output top.bundle top.record
  for length in 5 10000 40000; do bare IMPEL_BUNDLE=top.bundle IMPEL_EMULATOR_MULTIPROCESSORS=1 "$calls" $length top_k; done
}

# Each engine and algorithm survives its rehearsals, and a run of another length has nothing to add.
every_call() {
  IMPEL_RECORD=all.record "$calls" 100
  cp all.record before
  IMPEL_RECORD=all.record "$calls" 300
  IMPEL_RECORD=all.record "$calls" 20002 axes
  cmp all.record before
}

all_lengths() {
  IMPEL_RECORD=all.record "$calls" 100
  "$tool" --arch "$("$argument" | sed -nE 's/^Device 0: .*capability ([0-9]+)\.([0-9]).*/\1\2/p')" --output all.bundle all.record
  for length in 7 1000 20000 300000 1900000 5000000 40000000 600000000; do bare IMPEL_BUNDLE=all.bundle "$calls" $length; done
}

other_gpus() {
  bundle_sum sm_80,120
  for capability in 80 89 120; do bare BUNDLE=sum.bundle IMPEL_EMULATOR_CAPABILITY=$capability "$calls" 1000 sum; done
  refused "Add 90 to its architectures" bare BUNDLE=sum.bundle "$calls" 1000 sum
  refused "Build it with NVRTC 12" bare BUNDLE=sum.bundle IMPEL_EMULATOR_CAPABILITY=80 IMPEL_EMULATOR_DRIVER=12040 "$calls" 9 sum
  refused "does not know architecture 120" env IMPEL_EMULATOR_NVRTC=12 "$tool" -a 120 -o new.bundle sum.record
  refused '"70" is not an architecture' "$tool" -a 70 -o new.bundle sum.record
}

refusals() {
  bundle_sum 90
  refused "cannot supply the kernel search_plain.cu" bare IMPEL_BUNDLE=sum.bundle "$calls" 10 search
  IMPEL_LOG=1 IMPEL_BUNDLE=sum.bundle IMPEL_CACHE_DIR=/dev/null/none "$calls" 10 sum search 2>log
  [[ $(grep -o 'compiled [a-z_.]*' log) == "compiled search_plain.cu" ]]

  size=$(stat -c %s sum.bundle)
  for offset in 0 116 120 140 $((size / 2)) $((size - 1)); do
    flip_byte $offset
    refused "bad.bundle is damaged" bare IMPEL_BUNDLE=bad.bundle "$calls" 10 sum
  done
  IMPEL_BUNDLE=bad.bundle "$calls" 10 sum
  refused "bad.bundle is damaged" env BUNDLE=bad.bundle "$calls" 10 sum
  for kept in 0 100 $((size - 32)); do
    head -c $kept sum.bundle >bad.bundle
    refused "bad.bundle is damaged" bare IMPEL_BUNDLE=bad.bundle "$calls" 10 sum
  done
  flip_byte 16
  refused "was built for Impel" bare IMPEL_BUNDLE=bad.bundle "$calls" 10 sum
  refused "No such file" bare IMPEL_BUNDLE=missing.bundle "$calls" 10 sum
}

records() {
  bundle_sum 90
  # Runs add to a record, also at the same time, and write nothing twice.
  for length in 10 20 3000 50000; do IMPEL_RECORD=shared.record "$calls" $length sum & done
  wait
  cmp sum.record shared.record

  # As an editor on Windows might leave it.
  { printf '\xef\xbb\xbf' && sed 's/^end$/END/; s/$/ \r\n/' sum.record && cat sum.record; } >edited.record
  "$tool" -a 90 -o edited.bundle edited.record
  cmp sum.bundle edited.bundle

  # A record of format 1 opens in every release, and what no longer compiles is left out.
  printf 'impel record 1\n\nprogram 0.0.1 for 80 90\n| #include "gone.cu"\nend\n' >old.record
  "$tool" -a 90 -o old.bundle old.record sum.record 2>said
  grep -q "old.record:3 was recorded by Impel 0.0.1" said
  cmp sum.bundle old.bundle

  head -n 6 sum.record >cut.record
  refused "cut.record:7: The record is damaged" "$tool" -a 90 -o sum.bundle cut.record
  echo "impel record 2" >later.record
  refused "has format 2" "$tool" -a 90 -o sum.bundle later.record
  refused "is not a record" "$tool" -a 90 -o other.bundle sum.bundle
  refused "would replace the record" "$tool" -a 90 -o sum.record sum.record
  cmp sum.bundle edited.bundle

  echo "My notes" | tee notes.copy >notes
  refused "is no record" env IMPEL_RECORD=notes "$calls" 10 sum
  cmp notes notes.copy
  refused "cannot be opened" env IMPEL_RECORD=missing/sum.record "$calls" 10 sum
}

# The root holds the program, its libraries and the driver. Only the emulator writes to its /tmp.
bare_root() {
  enter=(unshare --map-root-user chroot)
  ((EUID != 0)) || enter=(chroot)
  "${enter[@]}" / true || { echo "This needs the right to change the root." && exit 77; }
  bundle_sum 90
  mkdir -p root/{lib,tmp}
  cp "$calls" root/calls
  cp sum.bundle "${LD_LIBRARY_PATH%%:*}/libcuda.so.1" root/lib
  ldd "$calls" | awk '$2 == "=>" { print $3 }' | xargs -d '\n' cp -t root/lib
  ldd "$calls" | awk '$1 ~ /^\// { print $1 }' | xargs -d '\n' cp --parents -t root
  run() { env -u IMPEL_NVRTC -u TMPDIR LD_LIBRARY_PATH=/lib HOME=/home "$@" "${enter[@]}" root /calls 1000 sum; }
  refused "NVRTC, which compiles for the GPU, was not found" run
  before=$(find root)
  run IMPEL_BUNDLE=/lib/sum.bundle
  [[ $(find root) == "$before" ]]
}

# The source is built in another folder and on other lines than it was recorded in.
embedded() {
  cmake --install "$argument" --prefix prefix >/dev/null
  cp -r "$here/consumer" .
  { echo && cat "$here/calls.c"; } >consumer/calls.c
  IMPEL_RECORD="consumer/my kernels.record" "$calls" 10 sum
  cmake -S consumer -B built "-DCMAKE_PREFIX_PATH=$work/prefix" >/dev/null
  cmake --build built >/dev/null
  bare built/calls 1000 sum
}

# The kernels of a call are loaded before its first job runs, and none is loaded in vain.
side_by_side() {
  (($(nproc) > 1)) || { echo "This needs two cores." && exit 77; }
  loaded() { grep -oE '(compiled|loaded from the cache) .* for ' "$1" | sed -E 's/^(compiled|loaded from the cache) //' | sort; }
  for name in join group; do
    IMPEL_LOG=1 "$calls" 1000 $name 2>together
    IMPEL_LOG=1 taskset -c "$(taskset -pc $$ | grep -oE '[0-9]+$')" "$calls" 1000 $name 2>alone
    diff <(loaded together) <(loaded alone)
    grep -q "loads programs side by side" together
    if sed -n '/side by side/,$p' together | sed -n '/moves/,$p' | grep -E 'compiled|from the cache'; then exit 1; fi
  done
}

shared_kernels() {
  IMPEL_RECORD=shared.record "$calls" 10 reverse_integers
  "$tool" --arch 90 --output shared.bundle shared.record
  bare IMPEL_BUNDLE=shared.bundle "$calls" 1000 reverse_floats
}

"$case"
