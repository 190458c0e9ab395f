#!/usr/bin/env bash
# on_device.sh IMPEL_INFO COMMAND...: runs the command, or says why there is no device and exits with CTest's skip code.
set -euo pipefail
info=$("$1")
if [[ $info != *"Best place: device"* ]]; then
  echo "$info"
  exit 77
fi
exec "${@:2}"
