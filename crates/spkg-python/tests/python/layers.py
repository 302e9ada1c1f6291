"""Prints each import under a folder that points to a higher layer or closes a circle.

Imports inside functions and those for the type checker count too.
"""

import ast
import graphlib
import sys
from pathlib import Path

#: From low to high. A module belongs to the layer with the longest name that is its own or that of
#: a package around it.
LAYERS = {
    "the runtime": "spkg_runtime",
    "the utilities": "spack.util spack.error spack.services spack.settings spack.tty",
    "the values": "spack.spec spack.target spack.traverse spack.url spack.variant spack.version",
    "the package API": "spack",
    "the old API": "spkg_legacy",
    "the worker": "spkg_worker",
}
RANKS = {name: rank for rank, names in enumerate(LAYERS.values()) for name in names.split()}


def rank(module):
    around = [name for name in RANKS if f"{module}.".startswith(f"{name}.")]
    if not around:
        sys.exit(f"{module} is in no layer")
    return RANKS[max(around, key=len)]


def imports(path, package, modules):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package[: len(package) - node.level + 1] if node.level else ()
            source = ".".join(filter(None, [*above, node.module]))
            inner = (f"{source}.{alias.name}" for alias in node.names)
            yield from (name if name in modules else source for name in inner)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module"):
            yield from (word.value for word in node.args if isinstance(word, ast.Constant))


def faults(root):
    files = {path: path.relative_to(root).with_suffix("").parts for path in root.rglob("*.py")}
    modules = {".".join(parts).removesuffix(".__init__"): path for path, parts in files.items()}
    graph = {
        module: sorted(set(imports(path, files[path][:-1], modules)) & modules.keys())
        for module, path in sorted(modules.items())
    }
    for module, imported in graph.items():
        own = rank(module)
        yield from (
            f"{module} imports {it}, of a higher layer" for it in imported if rank(it) > own
        )
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as circle:
        yield "these import each other: " + ", ".join(sorted(set(circle.args[1])))


for fault in faults(Path(sys.argv[1])):
    print(fault)
