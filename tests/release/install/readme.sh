#!/usr/bin/env bash
# readme.sh with_mpi|without_mpi SOURCE: runs the README's commands word for word, in a clean copy and an empty home.
set -euo pipefail
way=$1 source=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/clone" "$work/home"
tar -C "$source" --exclude=./.git --exclude=./build --exclude='./build-*' --exclude-tag-all=CMakeCache.txt -c . |
  tar -C "$work/clone" -x
cd "$work/clone"

# An unoptimised build is several times quicker, and with ccache the second one is nearly free.
unset MAKEFLAGS MAKELEVEL BUILD OPTIONS CMAKE_GENERATOR
export HOME=$work/home IMPEL_DEVICES=none CMAKE_BUILD_TYPE=None CCACHE_BASEDIR=$work
if command -v ccache >/dev/null; then export CMAKE_C_COMPILER_LAUNCHER=ccache; fi
if [ "$way" = without_mpi ]; then export OPTIONS=-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON; fi

# Commands are the indented lines that start with one of these words. `make test` is what runs this script.
commands_in() { grep -E '^    (make|cmake|cc)\b' | grep -v '^    make test'; }
run() {
  echo "$1"
  bash -e -o pipefail -c "$1" >"$work/log" 2>&1 || { cat "$work/log"; exit 1; }
}

# The install goes first, so that it finds nothing built.
awk '/^```/ && inside { exit } inside; /^```c$/ { inside = 1 }' README.md >app.c
install_commands=$(sed -n '/^## Install/,/^## /p' README.md | commands_in)
other_commands=$(sed '/^## Install/,/^## /d' README.md | commands_in)
run "$install_commands"
./a.out | diff - <(sed -n 's|.*// prints ||p' app.c)
"$HOME/.local/bin/impel-info"
run "$other_commands"

installed=without_mpi
if compgen -G "$HOME/.local/lib*/libimpel_mpi.so"; then installed=with_mpi; fi
[ "$installed" = "$way" ]
