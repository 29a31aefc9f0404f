"""Imports follow the layers: a notebook's folder uses only itself and those before it."""

import ast
import re

from fgtyping.environment import PACKAGE, checkout

LAST = ["exploring", "commands"]


def test_no_module_imports_from_a_later_layer():
    numbered = sorted(path.name for path in (checkout() / "nbs").glob("[0-9]_*"))
    layers, imports = {}, {}
    for path in PACKAGE.rglob("*.py"):
        source, parts = path.read_text(), path.relative_to(PACKAGE.parent).with_suffix("").parts
        name = ".".join(parts).removesuffix(".__init__")
        if (folder := re.search(r"File to edit: .*nbs/(\w+)/", source)) and name != "fgtyping":
            layers[name] = [*numbered, *LAST].index(folder[1])
            imports[name] = [
                ".".join(filter(None, [*parts[: -node.level or 0], node.module]))
                for node in ast.walk(ast.parse(source))
                if isinstance(node, ast.ImportFrom)
            ]
    assert "fgtyping.fitting" in imports["fgtyping.entity_typer"]
    upward = [(a, b) for a in imports for b in imports[a] if layers.get(b, 0) > layers[a]]
    assert not upward
