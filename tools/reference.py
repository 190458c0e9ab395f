"""Prints docs/reference.md from the `///` comments of the public headers, or with --names, the public names."""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

INCLUDE = Path(__file__).resolve().parent.parent / "include"

# These come first, since the rest builds on them.
FOUNDATIONS = ["place", "range", "lazy", "type", "function", "span", "options", "error"]

INTRODUCTION = """# Reference

`tools/reference.py` writes this page from the headers. Only the names shown here are public.

A call such as `impel_sort` is a macro that records its file and line, over an exported function of the same name for
[other languages](interop.md). Outputs come first, then inputs. `...` stands for named [options](#options): those that
all calls take, and those that the call lists.

Each algorithm states what it requires. A wrong type, length, index or overlap is refused with an error. Only
[full checking](errors.md#full-checking) looks at whether an input is sorted, an order is sound, an operator is
associative, or the indices of a scatter differ.
"""


@dataclass
class Entry:
    contract: list[str]
    code: list[str] = field(default_factory=list)


def entries_of(lines: list[str]) -> list[Entry]:
    """A `///` comment covers the code from there to the next blank line."""
    entries: list[Entry] = []
    current = None
    for line in lines:
        text = line.strip()
        if text.startswith("///") and not text.startswith("///<"):
            if not current or current.code:
                current = Entry([])
                entries.append(current)
                indent = line.index("///")
            current.contract.append(text[4:])
        elif not text or text == ");":
            current = None
        elif current and not text.startswith("// "):
            current.code.append(line[indent:])
    return entries


def as_written_by_users(parameters: str) -> str:
    """A call's macro takes by value what its function takes by address."""
    parameters = re.sub(r"const impel_range \*(\w+), size_t (?:input|array|column)_count", r"impel_range \1...", parameters)
    parameters = re.sub(r"const (impel_(?:range|function|value)) \*", r"\1 ", parameters)
    return re.sub(r", const impel_site \*site", "", parameters).replace("const impel_options *options", "...")


def declarations_of(entry: Entry) -> dict[str, str]:
    """Each public name of an entry, with its declaration as users see it."""
    code = "\n".join(entry.code)
    if code.startswith(("typedef", "enum")):
        name = re.findall(r"\w+", code.rsplit("}", 1)[-1]) or re.findall(r"\w+", code)[1:2]
        shown = f"typedef struct {name[-1]} {name[-1]};" if "members are private" in " ".join(entry.contract) else code
        return {name[-1]: shown.replace("///<", "//")}

    macros: dict[str, str] = dict(re.findall(r"^#define (\w+)(\([^)]*\))?", code, re.MULTILINE))
    if any(name.islower() for name in macros):
        macros = {name: parameters for name, parameters in macros.items() if name.islower()}
    found = {name: name + parameters for name, parameters in macros.items()}
    plain = re.sub(r"IMPEL_MUST_USE |__attribute__\S* ", "", " ".join(code.split()))
    plain = re.sub(r" ?\((impel_\w+)\)\(", r" \1(", plain)
    for result, name, parameters in re.findall(r"IMPEL_(?:API|INLINE) ([\w *]+?)(impel_\w+)\(([^()]*)\)", plain):
        macro = name if name in macros else name.rsplit("_", 1)[0]  # impel_alloc stands over impel_alloc_typed
        if not macros:
            found[name] = f"{result}{name}({parameters})"
        elif macros.get(macro) == "(...)":
            found[macro] = f"{result}{macro}({as_written_by_users(parameters)})"
        elif macros.get(macro):
            found[macro] = result + macro + macros[macro]
        if macro in macros and name != macro and name.endswith(("_typed", "_named")):
            found[macro] += f"\n{result}{name}({parameters}) // for other languages"
    return {name: shown.replace("name_,", "name,") for name, shown in found.items() if not name.endswith("_AS")}


def contract_of(entry: Entry) -> str:
    """The preconditions stand in a paragraph of their own. Every algorithm must state some."""
    text = "\n".join(entry.contract)
    code = " ".join(entry.code)
    if "#define" in code and "const impel_options *options" in code and "\nRequires: " not in text:
        sys.exit(f"reference.py: the comment on {', '.join(declarations_of(entry))} needs a line `Requires: ...`.")
    return re.sub(r"\n+Requires: ", "\n\n**Requires:** ", text)


def section_of(header: Path) -> str:
    lines = header.read_text().splitlines()
    opening = lines[: next(k for k, line in enumerate(lines) if not line.startswith("//"))]
    title = header.stem.removeprefix("impel_")
    parts = [f"## {title}", f"`{header.relative_to(INCLUDE)}`: " + "\n".join(line[3:] for line in opening)]
    for entry in entries_of(lines):
        declarations = declarations_of(entry)
        parts.append("### " + ", ".join(declarations))
        parts.append("```\n" + "\n".join(declarations.values()) + "\n```")
        parts.append(contract_of(entry))
    return "\n\n".join(parts)


def main() -> None:
    families = sorted(INCLUDE.glob("impel/*.h"), key=lambda path: ((*FOUNDATIONS, path.stem).index(path.stem), path))
    headers = [*families, *sorted(INCLUDE.glob("impel_*.h")), INCLUDE / "impel.h"]
    if sys.argv[1:] == ["--names"]:
        entries = [entry for header in headers for entry in entries_of(header.read_text().splitlines())]
        print("\n".join(name for entry in entries for name in declarations_of(entry)))
        return
    titles = [header.stem.removeprefix("impel_") for header in headers]
    print(INTRODUCTION)
    print(" · ".join(f"[{title}](#{title})" for title in titles), *map(section_of, headers), sep="\n\n")


if __name__ == "__main__":
    main()
