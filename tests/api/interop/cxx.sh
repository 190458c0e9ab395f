#!/usr/bin/env bash
# cxx.sh COMPILER SOURCE LIBRARY PARTICLES_OBJECT ASSERTIONS [FLAG_FOR_MPI...]: includes and calls Impel from C++.
set -euo pipefail
compiler=$1 source=$2 library=$3 particles=$4 assertions=$5
program=$source/tests/api/interop/from_cxx.cc
compile=("$compiler" -Wall -Wextra -Wshadow -pedantic -Werror "-I$source/include" "-I$source/tests/support")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

for standard in c++17 c++20; do
  "${compile[@]}" -std=$standard -fsyntax-only -x c++ - <<<'#include <impel.h>'
done
if [ $# -gt 5 ]; then
  "${compile[@]}" "${@:6}" -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX -fsyntax-only -x c++ - <<<'#include <impel_mpi.h>'
fi

"${compile[@]}" "$program" "$particles" "$assertions" "$library" "-Wl,-rpath,$(dirname "$library")" -o from_cxx
IMPEL_DEVICES=none ./from_cxx

sed -n '/^```cpp$/,/^```$/{/^```/!p}' "$source/docs/interop.md" >manual.cc
"${compile[@]}" manual.cc "$library" "-Wl,-rpath,$(dirname "$library")" -o manual
IMPEL_DEVICES=none ./manual

# The first error about a call macro states the fix.
if "${compile[@]}" -DUSES_A_CALL_MACRO -fsyntax-only "$program" 2>errors; then exit 1; fi
grep -m 1 'error' errors | grep -F '(impel_sort)(&keys, &options)'
