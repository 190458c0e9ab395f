#!/usr/bin/env bash
# install.sh SOURCE BUILD COMPILER LAUNCHER...: builds the manual's program on the installed library, and runs it.
set -euo pipefail
source=$1 build=$2 compiler=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cmake --install "$build" --prefix "$work/prefix" >/dev/null
sed -n '/^```c mpi$/,/^```$/{/^```/!p}' "$source/docs/clusters.md" >program.c

PKG_CONFIG_PATH=$work/$(dirname "$(find prefix -name impel-mpi.pc)")
export PKG_CONFIG_PATH
read -ra flags <<<"$(pkg-config --cflags --libs impel-mpi)"
"$compiler" -std=c11 -Wall -Wextra -pedantic -Werror program.c "${flags[@]}" -o by_pkg_config
"${@:4}" ./by_pkg_config | grep -x 'The largest is 999, and the sum is 1498500.'

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.18)
project(consumer C)
find_package(impel 0.1 REQUIRED COMPONENTS mpi)
add_executable(by_cmake program.c)
target_link_libraries(by_cmake PRIVATE impel::mpi)
END
cmake -B built "-DCMAKE_PREFIX_PATH=$work/prefix" "-DCMAKE_C_COMPILER=$compiler" >/dev/null
cmake --build built >/dev/null
"${@:4}" built/by_cmake | grep -x 'The largest is 999, and the sum is 1498500.'

strangers=$(nm -D --defined-only "$(pkg-config --variable=libdir impel-mpi)/libimpel_mpi.so" | awk '$3 !~ /^impel_mpi_/')
[ -z "$strangers" ] || { echo "Exported, but not impel_mpi_*: $strangers"; exit 1; }
