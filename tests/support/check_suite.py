"""Fails if a test has no timeout, or no label that says what it checks.

Usage: check_suite.py CTEST BUILD_FOLDER
"""

import json
import subprocess
import sys


def main() -> None:
    listing = subprocess.check_output([sys.argv[1], "--show-only=json-v1"], cwd=sys.argv[2])
    tests = json.loads(listing)["tests"]
    faulty = []
    for test in tests:
        properties = {each["name"]: each["value"] for each in test.get("properties", [])}
        if not properties.get("TIMEOUT") or not set(properties.get("LABELS", [])) - {"asan", "tsan", "platform"}:
            faulty.append(test["name"])
    if faulty or not tests:
        sys.exit(f"Add these tests with the functions of tests/support/tests.cmake, and label them: {faulty}")


if __name__ == "__main__":
    main()
