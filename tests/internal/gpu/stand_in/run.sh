#!/usr/bin/env bash
# run.sh CASE FIRST_USES IMPEL_BUNDLE LIBRARY [LENGTH]: runs the program FIRST_USES with an empty kernel cache.
set -euo pipefail
case=$1 program=$2 tool=$3 library=$4 length=${5-1000}
work=$(mktemp -d)
trap 'rm -rf "$work" || rm -rf "$work"' EXIT # a compile may store its kernel meanwhile
cd "$work"
unset IMPEL_DEVICES IMPEL_BACKGROUND
export OMP_NUM_THREADS=16 IMPEL_LOG=1

expect() { IMPEL_DEVICES=${reference-} IMPEL_BACKGROUND=0 "$program" "$length" "$@" >expected 2>log; }
stand_ins() { grep -c 'the host stood in' log || true; }
fail() { echo "$1" && cat log && exit 1; }
compiled_nothing() { ! grep -q 'impel: compiled' log || fail "The program compiled for itself."; }

# run STAND_INS CALL... expects the host to stand in so often, and the results that the GPU gives.
run() {
  expect "${@:2}"
  IMPEL_CACHE_DIR=${cache-$(mktemp -d -p .)} "$program" "$length" "${@:2}" 2>log | diff expected -
  [[ $1 == any || $(stand_ins) == "$1" ]] || fail "Expected $1 stand-ins for ${*:2}."
}

# install_tool COMMANDS puts a copy of the library in use, with a script as its tool.
install_tool() {
  mkdir -p prefix/lib
  cp "$library" prefix/lib/libimpel.so.0
  printf '#!/bin/sh\n%s\n' "$1" >prefix/impel-bundle
  chmod 755 prefix prefix/impel-bundle
  export LD_LIBRARY_PATH=$work/prefix/lib:${LD_LIBRARY_PATH-}
}

# hold_compiles [COMMAND] makes them wait for `flock -u 9`, or for the end of the test. They then run the command.
hold_compiles() {
  exec 9>lock
  flock 9
  install_tool "exec 3<&0 9>&-; flock -s '$work/lock' ${1-true} <&3 &"
}

# This also shows that a program exits, and its output ends, while its compiles go on.
same_bits() {
  local reference=${IMPEL_IS_EMULATED:+sim:1} # which spares the emulator its slow compiles
  hold_compiles
  run 8 sort smallest largest sum scan_in_place count_runs gather differences
  compiled_nothing
  run any look_up find_largest histogram search merge sum_segments partition
  compiled_nothing
}

# The compiles outlive the program, and leave later runs nothing to compile.
later_runs() {
  local cache=$work/new/cache
  for _ in {1..100}; do
    run any sum gather
    compiled_nothing
    (($(stand_ins) > 0)) || return 0
    sleep 0.5
  done
  fail "The kernels never reached the cache."
}

third_use() {
  hold_compiles "'$tool' \"\$@\""
  expect sum sum sum sum
  : >log
  IMPEL_CACHE_DIR=empty "$program" "$length" sum sum sum sum >found 2>log &
  until (($(stand_ins) >= 2)) || ! kill -0 $!; do sleep 0.05; done
  flock -u 9
  wait $!
  diff expected found
  (($(stand_ins) == 2)) || fail "Expected two stand-ins."
  compiled_nothing
}

# A draft serves two calls, and is never stored.
drafts() {
  install_tool "exit 0" # whose compiles die
  local cache=$work/cache
  run 0 users_function users_function
  [[ $(grep -o 'compiled .*copy.cu' log) == "compiled a draft of copy.cu" && -z $(ls cache) ]] || fail "Expected a draft."
  run 0 users_function users_function users_function users_function
  [[ $(grep -o 'compiled .*copy.cu' log) == $'compiled a draft of copy.cu\ncompiled copy.cu' ]] || fail "Expected both."
  run 0 users_function users_loop long_search
  if grep draft log; then exit 1; fi
}

limits() {
  install_tool "exit 0" # whose compiles die
  run 1 sum sum sum
  run 0 bad_index
  run 0 float_sum users_function output_with_gaps queued rounded_up too_long
  IMPEL_BACKGROUND=0 run 0 sum
  NVTX_INJECTION64_PATH=/missing run 0 sum
  OMP_NUM_THREADS=1 run 0 sum
  cache=/dev/null/none run 0 sum
  hold_compiles
  OMP_NUM_THREADS=2 run 4 sum smallest largest gather differences
}

tools() {
  install_tool "exit 1"
  run 0 sum
  install_tool "exec '$tool' \"\$1\" other-release \"\$3\" \"\$4\""
  run 0 sum
  grep -q 'cannot compile in the background' log

  # The tool may use every core, although OpenMP ties the caller to one.
  install_tool "taskset -p \$\$ | cut -d: -f2 >'$work/cores'"
  OMP_PROC_BIND=true run 1 sum
  taskset -p $$ | cut -d: -f2 | diff - cores

  install_tool "touch '$work/ran'"
  chmod o+w prefix
  run 0 sum
  rm prefix/impel-bundle
  chmod o-w prefix
  run 0 sum
  [[ ! -e ran ]]
}

"$case"
