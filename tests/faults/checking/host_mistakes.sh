#!/usr/bin/env bash
# host_mistakes.sh alone|asan|asan_gpu|valgrind PROGRAM: who notices each case of host_mistakes.c, and what they say.
set -euo pipefail
watcher=$1
command=("$2")
source=$(dirname "$0")/host_mistakes.c
export IMPEL_DEVICES=sim:2 IMPEL_CHECK=default OMP_NUM_THREADS=1 ASAN_OPTIONS=exitcode=9
ulimit -c 0

# These lengths come from the C library, from the kept blocks and from huge pages.
small=3 kept=10000 huge=1000000
readonly reported=9 segmentation_fault=139

# expect CASE LENGTH STATUS PATTERN...: the output matches each pattern; with none, it is empty.
expect() {
  local status=0 output pattern
  output=$("${command[@]}" "$1" "$2" 2>&1) || status=$?
  [ "$status" = "$3" ] || { printf '%s %s ended with %s, not %s:\n%s\n' "$1" "$2" "$status" "$3" "$output"; exit 1; }
  [ $# -gt 3 ] || [ -z "$output" ] || { printf '%s %s is not silent:\n%s\n' "$1" "$2" "$output"; exit 1; }
  for pattern in "${@:4}"; do
    [[ $output =~ $pattern ]] || { printf '%s %s does not say "%s":\n%s\n' "$1" "$2" "$pattern" "$output"; exit 1; }
  done
}

line_of() { grep -nF -- "$1" "$source" | cut -d: -f1; }

case $watcher in
alone)
  for length in $small $kept $huge; do
    expect device_read $length $segmentation_fault
    expect device_write $length $segmentation_fault
    IMPEL_CHECK=full expect none $length 0
  done
  expect leak 5 0
  IMPEL_CHECK=full expect leak 5 0 "^impel: never freed: 80 bytes in 2 arrays on device 1, allocated at [^:]*host_mistakes.c:$(line_of 'double, length')
impel: never freed: 5 bytes in 1 array on the host, allocated at [^:]*host_mistakes.c:$(line_of 'char, length')\$"
  IMPEL_CHECK=full expect give_up $small 1 'never written.* before inputs.$'
  IMPEL_CHECK=ful expect none $small 1 'IMPEL_CHECK is "ful". Set it to full'
  ;;
asan)
  for length in $small $kept $huge; do
    expect past_the_end $length $reported heap-buffer-overflow "0 bytes (after|to the right of) $((4 * length))-byte region"
    expect after_free $length $reported heap-use-after-free
    expect none $length 0
  done
  expect spare_room $kept $reported 'READ of size 4' read_spare_room
  expect device_read $kept $reported use-after-poison read_device_memory
  expect device_overrun $kept $reported heap-buffer-overflow next_of
  ;;
asan_gpu)
  export IMPEL_DEVICES='' ASAN_OPTIONS=$ASAN_OPTIONS:protect_shadow_gap=0
  expect pinned_after_free $kept $reported '1 in use.*use-after-poison' read_pinned_after_free
  ;;
valgrind)
  command=(valgrind -q --error-exitcode=$reported "${command[@]}")
  expect past_the_end $huge $reported "0 bytes after a block of size 4,000,000"
  expect after_free $kept $reported "inside a block of size 40,000 free'd" impel_free
  expect spare_room $kept $reported 'Invalid read of size 4' read_spare_room
  expect recycled $kept $reported 'depends on uninitialised value'
  expect device_read $kept $reported 'Invalid read of size 4' read_device_memory
  expect none $kept 0
  ;;
esac
