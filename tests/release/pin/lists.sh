#!/usr/bin/env bash
# lists.sh ARGUMENT...: holds the binary interface, the public names and the reference against the headers.
# The arguments are those of tools/abi.py.
set -euo pipefail
cd "$(dirname "$0")/../../.."

python3 tools/abi.py "$@" | diff tests/release/pin/abi.txt - || { echo "Lines may be added to abi.txt, but never changed."; exit 1; }
python3 tools/reference.py | diff docs/reference.md - || { echo "Run tools/reference.py > docs/reference.md"; exit 1; }
for name in $(python3 tools/reference.py --names); do
  grep -qw "$name" tests/release/pin/release_*.c || { echo "No program in tests/release/pin uses $name."; exit 1; }
done
