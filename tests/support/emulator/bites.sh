#!/bin/sh
# Breaks the real kernels in one way after another, and fails unless the conformance suite notices each.
#
#   emulate bites.sh CONFORMANCE_SCAN CONFORMANCE_REDUCE
scan=$1
reduce=$2
caches=$(mktemp -d)
trap 'rm -r "$caches"' EXIT
status=0

# bite MISTAKE SYMPTOM TEXT REPLACEMENT COMMAND...
bite() {
  mistake=$1 symptom=$2 text=$3 replacement=$4
  shift 4
  # The library's cache must keep no broken kernel.
  if output=$(IMPEL_CACHE_DIR=$(mktemp -d -p "$caches") IMPEL_EMULATOR_REPLACE=$text IMPEL_EMULATOR_BY=$replacement "$@" 2>&1); then
    printf 'MISSED %s. Do the kernels still have this text?\n%s\n' "$mistake" "$text"
    status=1
  elif line=$(printf '%s\n' "$output" | grep -E -m 1 "$symptom"); then
    printf 'caught %s\n  %s\n' "$mistake" "$line"
  else
    printf 'FAILED without "%s" at %s\n%s\n' "$symptom" "$mistake" "$output"
    status=1
  fi
}

barrier='__syncthreads();
  return prefixes[warp_index()];'
no_barrier='return prefixes[warp_index()];'
wrong_element='element [0-9]+ of [0-9]+ starts with'

bite 'a missing barrier' 'a race' "$barrier" "$no_barrier" "$scan" sums_of_integers
bite 'a missing barrier, by the schedule alone' "$wrong_element" "$barrier" "$no_barrier" \
  env IMPEL_EMULATOR_RACES=0 "$scan" sums_of_integers
bite 'swapped operands in a warp' "$wrong_element" \
  'combine(before, value)' 'combine(value, before)' "$scan" operands_stay_in_order
bite 'swapped operands after a prefix' "$wrong_element" \
  'exists ? combine(value, next)' 'exists ? combine(next, value)' "$scan" operands_stay_in_order
bite 'a look-back that does not wait' "$wrong_element" \
  'spin_pause();' 'break;' env IMPEL_EMULATOR_MULTIPROCESSORS=12 "$scan" sums_of_integers
bite 'copies that nobody waits for' "$wrong_element" 'emulated_await_copies();' '' "$scan" sums_of_integers
bite 'a dropped tail check' 'from an allocation of|total is' \
  'wide || offset(row) + k < count' 'true' "$reduce" sums_of_integers
exit $status
