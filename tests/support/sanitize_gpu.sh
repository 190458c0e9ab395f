#!/usr/bin/env bash
# sanitize_gpu.sh BUILD JOBS: runs the conformance suite on the GPU under compute-sanitizer's memcheck and racecheck.
# racecheck is slow, so it gets shorter inputs.
set -euo pipefail
export IMPEL_TEST_NEEDS=device IMPEL_TEST_FEW_TYPES=1 IMPEL_CACHE_DIR=$1/kernels
for suite in "$1"/tests/conformance/conformance_*; do
  printf '%s\0' IMPEL_TEST_KILOBYTES=150 racecheck "$suite" IMPEL_TEST_KILOBYTES=1000 memcheck "$suite"
done | xargs -0 -n 3 -P "$2" bash -c \
  'output=$(env "$0" compute-sanitizer --tool "$1" --error-exitcode 1 --print-limit 5 "$2" 2>&1); status=$?
   echo "$1 ${2##*/}: ${output#*$'"'\n'"'}"; exit $status'
