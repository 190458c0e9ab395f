#!/usr/bin/env bash
# Fails if a file of src/ includes one from a layer above its own. docs/architecture.md explains the layers.
set -euo pipefail
cd "$(dirname "$0")/../src"

# From the bottom up. A path belongs to the layer with the longest prefix of it. Commas join the parts of one layer.
layers=(core range/view engine.h,device.h,job memory translator range cpu gpu,checking/guards call exec checking
  call/entry algorithms,checking/preconditions api dlpack)

# These are reached only through the tables of engine.h and device.h.
back_ends=" cpu gpu,checking/guards "

# Sets `rank` to the layer of a path, or to -1.
find_layer() {
  local longest=0 index prefix
  rank=-1
  for index in "${!layers[@]}"; do
    for prefix in ${layers[index]//,/ }; do
      if [[ $1 == "$prefix"* ]] && ((${#prefix} > longest)); then longest=${#prefix} rank=$index; fi
    done
  done
}

status=0
while IFS=: read -r file line included; do
  file=${file#./}
  if [[ $file == mpi/* ]]; then # it uses only the public API
    [[ $included == mpi/* ]] && continue
  else
    find_layer "$file" && own=$rank
    find_layer "$included"
    ((rank >= 0 && rank == own)) && continue
    ((rank >= 0 && rank < own)) && [[ $back_ends != *" ${layers[rank]} "* ]] && continue
  fi
  echo "src/$file:$line may not include $included."
  status=1
done < <(grep -rnoP --include='*.[ch]' --exclude-dir=kernels '^#include "\K[^"]+' .)
exit $status
