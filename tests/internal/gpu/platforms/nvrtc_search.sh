#!/usr/bin/env bash
# Usage: nvrtc_search.sh BUILD_FOLDER, on emulated GPUs. Version 99 stands for one that this machine cannot have.
set -euo pipefail
built=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset IMPEL_NVRTC IMPEL_DEVICES

expect() {
  local wanted=$1 got
  got=$(env "${@:2}")
  [[ $got == "$wanted" ]] || { echo "With ${*:2}: expected '$wanted', and got '$got'."; exit 1; }
}

install_wheel() {
  mkdir -p "$1"
  cp "$built/nvrtc_12/libnvrtc.so.12" "$1/libnvrtc.so.99"
}

shared=lib/python3.12/site-packages/nvidia/cu99/lib
own=lib/python3.9/dist-packages/nvidia/cuda_nvrtc/lib
install_wheel "new [env]/$shared"
install_wheel "old/$own"
mkdir old/bin
ln -s "$built/nvrtc_search" old/bin/python3

search=("$built/nvrtc_search" 99)
expect none "${search[@]}"
expect "$work/new [env]/$shared/libnvrtc.so.99" "VIRTUAL_ENV=$work/new [env]" "${search[@]}"
expect "$work/old/$own/libnvrtc.so.99" "CONDA_PREFIX=$work/old" "${search[@]}"
expect "$work/old/$own/libnvrtc.so.99" "PYTHONPATH=/missing::$work/old/lib/python3.9/dist-packages" "${search[@]}"
expect "$work/old/bin/../$own/libnvrtc.so.99" "PATH=$PATH:$work/old/bin" "${search[@]}"
expect "$work/old/bin/../$own/libnvrtc.so.99" "$work/old/bin/python3" 99
expect none PATH=old/bin VIRTUAL_ENV=old "${search[@]}"

# Both versions are installed, and the driver decides between them.
export LD_LIBRARY_PATH=$built/nvrtc_12:$built/nvrtc_13:$LD_LIBRARY_PATH
expect "NVRTC 12 on device 0" IMPEL_EMULATOR_DRIVER=12040 "$built/nvrtc_search"
expect "NVRTC 13 on device 0" IMPEL_EMULATOR_DRIVER=13000 "$built/nvrtc_search"
