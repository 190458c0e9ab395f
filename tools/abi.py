"""Prints what compiled programs rely on: the exported functions, and the public structs and constants.

Usage: abi.py LIBRARY... [-- CLANG_FLAG...]
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

INCLUDE = Path(__file__).resolve().parent.parent / "include"

# These never pass between a program and the library.
INLINE_ONLY = r"struct impel_(philox|local|pairing|gathered)|IMPEL_UPDATE_"


def clang(*flags: str) -> str:
    source = "".join(f"#include <{header.name}>\n" for header in sorted(INCLUDE.glob("*.h")))
    command = ["clang", "-xc", "-", "-fsyntax-only", f"-I{INCLUDE}", *flags]
    return subprocess.check_output(command, input=source, text=True)


def exported_names(library: str) -> list[str]:
    return subprocess.check_output(["nm", "-D", "--defined-only", "--just-symbols", library], text=True).split()


def constants(enumeration: dict[str, Any]) -> Iterator[str]:
    value = -1
    for constant in enumeration["inner"]:
        given = [part for part in constant.get("inner", []) if not part["kind"].endswith("Comment")]
        while given and "value" not in given[0]:
            given = given[0]["inner"]
        value = int(given[0]["value"]) if given else value + 1
        if constant.get("name", "").startswith("IMPEL_"):
            yield f"{constant['name']} = {value}"


def layouts(dump: str) -> Iterator[str]:
    for name, body, size, alignment in re.findall(r"\| struct (impel_\w+)\n(.*?)\[sizeof=(\d+), align=(\d+)", dump, re.DOTALL):
        yield f"struct {name}: {size} bytes, aligned to {alignment}"
        open_depth = 0  # the members of an unnamed struct or union count as the parent's
        for offset, indent, member in re.findall(r"^ *(\d+) \|   ( *)(\S.*)$", body, re.MULTILINE):
            depth = len(indent) // 2
            if depth > open_depth:
                continue
            is_unnamed = re.search(r"\(anonymous at [^)]*\) *$", member)
            open_depth = depth + 1 if is_unnamed else depth
            if not is_unnamed:
                yield f"struct {name} at {offset}: {member}"


def main() -> None:
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    libraries, flags = sys.argv[1:split], sys.argv[split + 1 :]
    nodes = json.loads(clang(*flags, "-Xclang", "-ast-dump=json"))["inner"]
    types = {node["name"]: node["type"]["qualType"] for node in nodes if node["kind"] in ("FunctionDecl", "VarDecl")}
    lines = [f"{name}: {types[name]}" for library in libraries for name in exported_names(library)]
    lines += [line for node in nodes if node["kind"] == "EnumDecl" and "inner" in node for line in constants(node)]
    lines += layouts(clang(*flags, "-Xclang", "-fdump-record-layouts-complete"))
    print("\n".join(line for line in lines if not re.match(INLINE_ONLY, line)))


if __name__ == "__main__":
    main()
