#!/usr/bin/env bash
# Fails if a folder of src/ includes one that is not below it. docs/architecture.md explains the layers.
set -euo pipefail
cd "$(dirname "$0")/../src"

declare -A may_include=(
  [mpi]=""
  [dlpack]="algorithms call core"
  [algorithms]="call source core"
  [call]="queue core source"
  [queue]="deferral.h core"
  [cuda]="deferral.h engine.h core source"
  [cpu]="engine.h source core"
  [source]="core"
  [core]="deferral.h engine.h"
)

status=0
for folder in */; do
  layer=${folder%/}
  [[ -v may_include[$layer] ]] || { echo "src/$layer has no place in tools/check_layers.sh."; exit 1; }
  while IFS=: read -r file line included; do
    [[ " $layer ${may_include[$layer]} " == *" ${included%%/*} "* ]] && continue
    echo "src/$file:$line: $layer may not include $included."
    status=1
  done < <(grep -rnoP --include='*.[ch]' --exclude-dir=kernels '^#include "\K[^"]+' "$layer")
done
exit $status
