#!/usr/bin/env bash
# run.sh WAY SOURCE BUILD COMPILER: outside the checkout, runs the first program on an Impel that came that way.
set -euo pipefail
way=$1 source=$2 build=$3 compiler=$4
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$source/examples/first_program.c" "$source/tests/release/install/consumer" .
export IMPEL_DEVICES=none

prints_the_right_lines() { "$1" 2>/dev/null | diff - "$source/examples/first_program.out"; }

use_pkg_config() {
  PKG_CONFIG_PATH=$(dirname "$(find "$1" -name impel.pc)")
  export PKG_CONFIG_PATH
  "$1/bin/impel-info"
  read -ra flags <<<"$(pkg-config --cflags --libs impel)"
  "$compiler" -std=c11 -O2 -Wall -Wextra -pedantic -Werror first_program.c "${flags[@]}" -o shared
  prints_the_right_lines ./shared
  read -ra flags <<<"$(pkg-config --static --cflags --libs impel)"
  "$compiler" -O2 first_program.c "${flags[@]/#-limpel/-l:libimpel.a}" -o static
  prints_the_right_lines ./static
}

use_cmake() {
  cmake -S consumer -B built "-DPROGRAM=$work/first_program.c" "-DCMAKE_C_COMPILER=$compiler" "$1" >/dev/null
  cmake --build built -j 2 --target shared static >/dev/null
  prints_the_right_lines built/shared
  prints_the_right_lines built/static
}

export_only_their_own_names() {
  names=$(nm -D --defined-only "$1/libimpel.so" && nm -g --defined-only "$1/libimpel.a")
  strangers=$(awk 'NF == 3 && $3 !~ /^impel_/' <<<"$names")
  [ -z "$strangers" ] || { echo "Exported, but not impel_*: $strangers"; exit 1; }
}

from_prefix() {
  cmake --install "$build" --prefix "$work/prefix" >/dev/null
  use_pkg_config "$work/prefix"
  use_cmake "-DCMAKE_PREFIX_PATH=$work/prefix"

  libraries=$(pkg-config --variable=libdir impel)
  export_only_their_own_names "$libraries"
  readelf -d "$libraries/libimpel.so" >dynamic
  grep 'SONAME.*\[libimpel.so.0\]' dynamic
  if grep -E 'NEEDED.*(cuda|nvrtc|stdc\+\+|mpi)' dynamic; then exit 1; fi
}

from_deb() {
  cpack --config "$build/CPackConfig.cmake" -B "$work"
  dpkg-deb --field impel_*.deb Depends | grep libc6 | grep -v mpi
  dpkg-deb --extract impel_*.deb root
  use_pkg_config "$work/root/usr"
}

# The repository is made from the archive, so that one build of the library tries both. It also asks for link-time
# optimisation, as distributions do.
from_source_archive_by_fetch_content() {
  cpack --config "$build/CPackSourceConfig.cmake" -B "$work"
  mkdir repository
  tar -xzf impel-*.tar.gz -C repository --strip-components 1
  [ ! -e repository/.git ] && [ ! -e repository/build ] || exit 1
  git -C repository init -q -b main
  git -C repository add .
  git -C repository -c user.name=test -c user.email= commit -qm "Add the archive's files"
  CFLAGS=-flto use_cmake "-DREPOSITORY=file://$work/repository"
  export_only_their_own_names built/_deps/impel-build/src
}

"from_$way"
