"""Checks the layering of the three crates, as docs/architecture.md states it.

A folder imports only from those before it in LAYERS, and no files import each other in a circle. Tests are exempt.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The harness names the core's modules as its own, so the two crates are one tree here. The data library is another.
TREES = [[ROOT / "crates" / "core" / "src", ROOT / "src"], [ROOT / "crates" / "data" / "src"]]
# Whatever is not listed serves all of these, and imports none of them.
LAYERS = [
    *["tensor", "solve", "neighbours", "model", "score"],
    *["data", "outside", "spec", "results", "report", "study", "cli", "python"],
]

Module = tuple[str, ...]


def module_of(path: Path, source: Path) -> Module:
    parts = path.relative_to(source).with_suffix("").parts
    return parts[:-1] if parts[-1] == "mod" else parts


def code_of(path: Path) -> str:
    """The file without its comments and its tests."""
    code = re.split(r"#\[cfg\(test\)\]\nmod \w+ \{", path.read_text(encoding="utf-8"))[0]
    return re.sub(r"//.*", "", code)


def paths_in(code: str) -> Iterator[list[str]]:
    """Every path such as `a::b::c`, with the braces of `use` multiplied out."""
    innermost = re.compile(r"([\w:]+::)\{([^{}]*)\}")
    count = 1
    while count:
        code, count = innermost.subn(lambda use: ", ".join(use[1] + item.strip() for item in use[2].split(",")), code)
    return (path.split("::") for path in re.findall(r"\w+(?:::\w+)+", code))


def imports(module: Module, code: str, known: set[Module]) -> Iterator[Module]:
    for path in paths_in(code):
        target = module
        for name in path:
            if name == "crate":
                target = ()
            elif name == "super":
                target = target[:-1]
            elif (*target, name) in known:
                target = (*target, name)
            else:
                break
        if target not in (module, ()):
            yield target


def layer(module: Module) -> int:
    return LAYERS.index(module[0]) if module[0] in LAYERS else -1


def reachable(start: Module, graph: dict[Module, set[Module]]) -> set[Module]:
    found: set[Module] = set()
    pending = [start]
    while pending:
        fresh = graph.get(pending.pop(), set()) - found
        found |= fresh
        pending.extend(fresh)
    return found


def faults(sources: list[Path]) -> Iterator[str]:
    files = {module_of(path, source): path for source in sources for path in source.rglob("*.rs")}
    exempt = {"tests", "fingerprints", "lib", "main", "internals"}
    graph = {
        module: set(imports(module, code_of(path), set(files)))
        for module, path in files.items()
        if exempt.isdisjoint(module)
    }
    for module, targets in sorted(graph.items()):
        for target in sorted(target for target in targets if layer(target) > layer(module)):
            yield f"{'::'.join(module)} imports {'::'.join(target)}, which is in a later layer"
    reach = {module: reachable(module, graph) for module in graph}
    circles = {tuple(sorted(other for other in reach[module] if module in reach.get(other, ()))) for module in graph}
    for circle in sorted(circles - {()}):
        yield "these import each other: " + ", ".join("::".join(module) for module in circle)


if __name__ == "__main__":
    sys.exit("\n".join(fault for tree in TREES for fault in faults(tree)) or None)
