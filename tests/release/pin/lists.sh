#!/usr/bin/env bash
# lists.sh ARGUMENT...: holds the binary interface, the public names and the reference against the headers.
# The arguments are those of tools/abi.py.
set -euo pipefail
cd "$(dirname "$0")/../../.."

python3 tools/abi.py "$@" | diff tests/release/pin/abi.txt - || { echo "Regenerate abi.txt with tools/abi.py."; exit 1; }
# Each release has its own copy, so that regenerating abi.txt hides nothing. Two structs carry their size, and may grow.
if grep -hvE '^struct impel_(options|loops): ' tests/release/frozen/*/abi.txt | grep -vxFf tests/release/pin/abi.txt; then
  echo "These lines were released, and must stay as they are."
  exit 1
fi
python3 tools/reference.py | diff docs/reference.md - || { echo "Run tools/reference.py > docs/reference.md"; exit 1; }
for name in $(python3 tools/reference.py --names); do
  grep -qw "$name" tests/release/pin/release_*.c || { echo "No program in tests/release/pin uses $name."; exit 1; }
done
