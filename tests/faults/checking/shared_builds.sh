#!/usr/bin/env bash
# shared_builds.sh COMPILER INCLUDE_FOLDER LIBRARY_FOLDER builds|gdb
# A header with shared code in the ways that users build and debug. A simulated device reads the copied text.
set -euo pipefail
compiler=$1
flags=(-std=c11 -Wall -Wextra -pedantic -Wshadow -Werror -I "$2")
libraries=(-L "$3" "-Wl,-rpath,$3" -limpel -lm)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export IMPEL_DEVICES=sim:1 IMPEL_CHECK=default
ulimit -c 0

# says PATTERN COMMAND...
says() {
  local output
  output=$("${@:2}" 2>&1) || true
  [[ $output =~ $1 ]] || { printf '%s does not say "%s":\n%s\n' "${*:2}" "$1" "$output"; exit 1; }
}

# write_header FOLDER LINES: LINES start at line 4.
write_header() {
  mkdir -p "$1"
  printf '#include <assert.h>\n#include <impel.h>\nIMPEL_BEGIN_SHARED(STEP);\n%s\nIMPEL_END_SHARED();\n' "$2" >"$1/steps.h"
}

steps='static inline int next(int x) {
  const int doubled = 2 * x;
  assert(doubled < 100);
  return doubled + STEP;
}'

cat >main.c <<'END'
#include <stdio.h>
#include <steps.h>
IMPEL_MAP(int, stepped, (int x), { return next(x); });
int main(int argc, char **argv) {
  int sum;
  if (argc > 1) return next(argv[1][0]);
  IMPEL_CHECK(impel_reduce(&sum, impel_map(stepped, impel_iota(3)), .on = impel_device(0)));
  printf("sum %d, ", sum);
  puts(impel_reduce(&sum, impel_map(stepped, impel_iota(60)), .on = impel_device(0)) ? impel_last_error() : "no error");
}
END
printf '#include <steps.h>\nint other(int x) { return next(x); }\n' >other.c

build() { "$compiler" "${flags[@]}" -DSTEP=1 -o program main.c "$@" "${libraries[@]}"; }

if [ "$4" = gdb ]; then
  write_header include "$steps"
  build -g -I include
  says 'next \(x=0\) at include/steps.h:5.*6	  assert\(doubled < 100\);.*7	  return doubled \+ STEP;.*\$1 = 0.*stepped_impel_body' \
    gdb -batch -nx -ex 'break steps.h:5' -ex run -ex next -ex next -ex 'print doubled' -ex 'backtrace 2' ./program
  exit
fi

odd='a "b" %c\d; .err #'
write_header "$odd" "$steps"
build -I "$odd"
says '^sum 9, .*the assert at a "b" %c\\d; .err #/steps.h:6 failed in `stepped`' ./program
says 'Assertion .doubled < 100. failed' ./program outside_a_call

write_header include "$steps"
build -I include -O1 -flto -DNDEBUG -ffunction-sections -Wl,--gc-sections other.c
says '^sum 9, no error$' ./program

# The compiler's own view of the header stays the same, but the copy must not.
if command -v ccache >/dev/null; then
  for guard in 0 UNLISTED; do
    write_header include "$steps"$'\n'"#if $guard"$'\n#endif'
    CCACHE_DIR=$scratch/cache ccache "$compiler" "${flags[@]}" -DSTEP=1 -I include -c main.c
  done
  "$compiler" -o program main.o "${libraries[@]}"
else
  echo "ccache is not installed, so this builds without it."
  write_header include "$steps"$'\n#if UNLISTED\n#endif'
  build -I include
fi
says 'include/steps.h:9 tests `UNLISTED`.* IMPEL_BEGIN_SHARED\(UNLISTED\)' ./program

write_header include $'#include "stdlib.h"\n'"$steps"
build -I include
says 'include/steps.h:4 includes a file that is not a standard header' ./program
