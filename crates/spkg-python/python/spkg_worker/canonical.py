"""A recipe's canonical source: what Spack's package hash covers.

That is the code without comments, docstrings, directives and descriptive attributes. Which `@when`
methods belong to it depends on the spec, so the text is given in pieces, and package_hash.rs picks.
"""

from __future__ import annotations

import ast
from typing import Any

from spack.directives_meta import NAMES
from spkg_worker.plain_calls import MARKER
from spkg_worker.unparse import OPERATORS, YIELD, Printer

_DIRECTIVES = NAMES | {MARKER}
_DESCRIPTIVE_ATTRIBUTES = frozenset(
    "cvs extendable git go gs hg homepage list_url maintainers make_jobs parallel s3 svn tags url "
    "urls".split()
)
_BLOCKS = ("body", "orelse", "handlers", "finalbody")
_INDENT = "    "

_printer = Printer()
_text, _listed, _after = _printer.text, _printer.listed, _printer.after


def canonical_source(module: ast.Module) -> list[dict[str, Any]]:
    """The pieces of the canonical source. `module` is changed on the way.

    A piece has `text`. One that is a definition of a method with `@when` alternatives also has
    `method`, and `conditions` with one entry for each decorator: a spec, a boolean, or None.
    """
    module.body = _pruned(_without_docstrings(module.body), in_class=False)
    definitions: dict[str, list[ast.FunctionDef]] = {}
    _collect_definitions(module.body, definitions)
    writer = _Writer(definitions)
    writer.block(module.body, "\n", outermost=True)
    return writer.finish()


def _without_docstrings(body: list[ast.stmt]) -> list[ast.stmt]:
    kept = [
        node
        for node in body
        if not (
            type(node) is ast.Expr
            and type(node.value) is ast.Constant
            and isinstance(node.value.value, str)
        )
    ]
    return kept or [ast.Pass()]


def _is_named(node: Any, names: frozenset[str]) -> bool:
    return type(node) is ast.Name and node.id in names


def _pruned(body: list[Any], in_class: bool) -> list[Any]:
    """`body` without directives and descriptive attributes, or blocks that held nothing else."""
    kept = []
    for node in body:
        kind = type(node)
        if kind is ast.Expr:
            if type(node.value) is ast.Call and _is_named(node.value.func, _DIRECTIVES):
                continue
        elif kind is ast.Assign:
            if _is_named(node.targets[0], _DESCRIPTIVE_ATTRIBUTES):
                continue
        elif kind is ast.ClassDef:
            if not in_class:
                node.body = _pruned(_without_docstrings(node.body), True) or [ast.Pass()]
        elif kind is not ast.FunctionDef and hasattr(node, "body"):
            for field in _BLOCKS:
                if hasattr(node, field):
                    setattr(node, field, _pruned(getattr(node, field), in_class))
            if not node.body and kind is ast.If and node.orelse:
                node.body = [ast.Pass()]
            elif not node.body and kind in (ast.If, ast.With, ast.For, ast.While):
                continue
        kept.append(node)
    return kept


def _collect_definitions(body: list[Any], found: dict[str, list[ast.FunctionDef]]) -> None:
    """Group functions by name, across classes. An undecorated one hides all before it."""
    for node in body:
        if type(node) is ast.FunctionDef:
            earlier = found.get(node.name, []) if node.decorator_list else []
            found[node.name] = [*earlier, node]
        elif hasattr(node, "body"):
            for field in ("body", "handlers", "orelse", "finalbody"):
                _collect_definitions(getattr(node, field, []), found)


def _is_when(decorator: Any) -> bool:
    return (
        isinstance(decorator, ast.Call)
        and _is_named(decorator.func, frozenset(["when"]))
        and len(decorator.args) == 1
    )


def _condition(decorator: Any) -> str | bool | None:
    argument = decorator.args[0] if _is_when(decorator) else None
    value = argument.value if isinstance(argument, ast.Constant) else None
    return value if isinstance(value, (str, bool)) else None


class _Writer:
    """Prints statements. `margin` is a line break and the indentation that follows it."""

    def __init__(self, definitions: dict[str, list[ast.FunctionDef]]) -> None:
        self.definitions = definitions
        self.pieces: list[dict[str, Any]] = []
        self.parts: list[str] = []

    def finish(self, **facts: Any) -> list[dict[str, Any]]:
        self.pieces.append({"text": "".join(self.parts), **facts})
        self.parts = []
        return self.pieces

    def block(self, body: list[Any], margin: str, outermost: bool) -> None:
        """Print `body`. It is `outermost` if no function encloses it."""
        for node in body:
            line = _SIMPLE.get(type(node))
            if line:
                self.parts.append(margin + line(node))
            elif type(node) is ast.FunctionDef and outermost:
                self.alternative(node, margin)
            else:
                self.compound(node, margin, outermost)

    def alternative(self, node: ast.FunctionDef, margin: str) -> None:
        group = self.definitions.get(node.name, [node])
        if node not in group:
            return
        if not any(_is_when(decorator) for other in group for decorator in other.decorator_list):
            self.definition(node, node.decorator_list, margin, outermost=False)
            return
        self.finish()
        others = [decorator for decorator in node.decorator_list if not _is_when(decorator)]
        self.definition(node, others, margin, outermost=False)
        self.finish(method=node.name, conditions=list(map(_condition, node.decorator_list)))

    def definition(self, node: Any, decorators: list[Any], margin: str, outermost: bool) -> None:
        self.parts.append("\n")
        self.parts += [f"{margin}@{_text(decorator)}" for decorator in decorators]
        if isinstance(node, ast.ClassDef):
            bases = _listed([*node.bases, *node.keywords])
            header = f"class {node.name}({bases})" if bases else f"class {node.name}"
        else:
            keyword = "def" if isinstance(node, ast.FunctionDef) else "async def"
            header = f"{keyword} {node.name}({_text(node.args)}){_after(' -> ', node.returns)}"
        self.clause(header, _without_docstrings(node.body), margin, outermost)

    def clause(self, header: str, body: list[Any], margin: str, outermost: bool) -> None:
        self.parts.append(f"{margin}{header}:")
        self.block(body, margin + _INDENT, outermost)

    def compound(self, node: Any, margin: str, outermost: bool) -> None:
        if isinstance(node, (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)):
            is_class = isinstance(node, ast.ClassDef)
            self.definition(node, node.decorator_list, margin, outermost and is_class)
            return
        clauses = _clauses(node)
        for header, body in clauses:
            self.clause(header, body, margin, outermost)
        if not clauses:  # Syntax newer than any recipe that Spack accepts, such as `match`.
            self.parts += [margin + line for line in ast.unparse(node).split("\n")]


def _clauses(node: Any) -> list[tuple[str, list[Any]]]:
    """The headers and bodies of a compound statement."""
    if isinstance(node, ast.If):
        clauses = [(f"if {_text(node.test)}", node.body)]
        while len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If):
            node = node.orelse[0]
            clauses.append((f"elif {_text(node.test)}", node.body))
    elif isinstance(node, ast.For):
        clauses = [(f"for {_text(node.target)} in {_text(node.iter)}", node.body)]
    elif isinstance(node, ast.While):
        clauses = [(f"while {_text(node.test)}", node.body)]
    elif isinstance(node, ast.With):
        clauses = [(f"with {_listed(node.items)}", node.body)]
    elif isinstance(node, ast.Try):
        clauses = [("try", node.body)]
        for handler in node.handlers:
            name = f" as {handler.name}" if handler.name else ""
            clauses.append((f"except{_after(' ', handler.type)}{name}", handler.body))
    else:
        return []
    endings = (("else", getattr(node, "orelse", [])), ("finally", getattr(node, "finalbody", [])))
    return clauses + [(header, body) for header, body in endings if body]


def _annotated(node: ast.AnnAssign) -> str:
    target = _text(node.target)
    if isinstance(node.target, ast.Name) and not node.simple:
        target = f"({target})"
    return f"{target}: {_text(node.annotation)}{_after(' = ', node.value)}"


_SIMPLE: dict[type, Any] = {
    ast.Expr: lambda node: _text(node.value, YIELD),
    ast.Assign: lambda node: " = ".join(map(_text, [*node.targets, node.value])),
    ast.AugAssign: lambda node: (
        f"{_text(node.target)} {OPERATORS[type(node.op)][0]}= {_text(node.value)}"
    ),
    ast.AnnAssign: _annotated,
    ast.Return: lambda node: "return" + _after(" ", node.value),
    ast.Raise: lambda node: "raise" + _after(" ", node.exc) + _after(" from ", node.cause),
    ast.Assert: lambda node: _after("assert ", node.test) + _after(", ", node.msg),
    ast.Delete: lambda node: "del " + _listed(node.targets),
    ast.Import: lambda node: "import " + _listed(node.names),
    ast.ImportFrom: lambda node: (
        f"from {'.' * node.level}{node.module or ''} import {_listed(node.names)}"
    ),
    ast.Global: lambda node: "global " + ", ".join(node.names),
    ast.Nonlocal: lambda node: "nonlocal " + ", ".join(node.names),
    ast.Pass: lambda node: "pass",
    ast.Break: lambda node: "break",
    ast.Continue: lambda node: "continue",
}
