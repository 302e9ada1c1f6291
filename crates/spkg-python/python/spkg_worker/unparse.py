"""Prints expressions the way Spack's package hash spells them, on every version of Python.

`ast.unparse` will not do: its parentheses and quotes change from release to release. The spelling
here is that of Python 3.11, except that tuples always have parentheses.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from typing import Any

from spkg_worker.quoting import Run, quoted

# How tightly an expression binds. A place in the grammar asks for at least some level, and an
# expression that binds more loosely is put in parentheses.
WALRUS, YIELD, ANY, OR, AND, NOT, COMPARISON, BIT_OR = range(8)
BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, SIGN, POWER, AWAIT, ATOM = range(8, 17)

OPERATORS: dict[type, tuple[str, int]] = {
    ast.BitOr: ("|", BIT_OR),
    ast.BitXor: ("^", BIT_XOR),
    ast.BitAnd: ("&", BIT_AND),
    ast.LShift: ("<<", SHIFT),
    ast.RShift: (">>", SHIFT),
    ast.Add: ("+", SUM),
    ast.Sub: ("-", SUM),
    ast.Mult: ("*", PRODUCT),
    ast.MatMult: ("@", PRODUCT),
    ast.Div: ("/", PRODUCT),
    ast.FloorDiv: ("//", PRODUCT),
    ast.Mod: ("%", PRODUCT),
    ast.Pow: ("**", POWER),
    ast.Not: ("not ", NOT),
    ast.Invert: ("~", SIGN),
    ast.UAdd: ("+", SIGN),
    ast.USub: ("-", SIGN),
    ast.Or: (" or ", OR),
    ast.And: (" and ", AND),
}
_COMPARISONS: dict[type, str] = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
}


def _enclosed(text: str, own_level: int, wanted_level: int) -> str:
    return f"({text})" if own_level < wanted_level else text


class Printer:
    """Spells expressions. Each method is named after the class of node that it prints."""

    def __init__(self, inside_f_string: bool = False) -> None:
        self.inside_f_string = inside_f_string

    def text(self, node: ast.AST, level: int = ANY) -> str:
        if type(node) is ast.Name:  # A third of all nodes.
            return node.id
        spelled: str = _METHODS[type(node)](self, node, level)
        return spelled

    def listed(self, nodes: Iterable[ast.AST]) -> str:
        return ", ".join([_METHODS[type(node)](self, node, ANY) for node in nodes])

    def after(self, prefix: str, node: ast.AST | None, level: int = ANY) -> str:
        """An optional part: `prefix` and the node, or nothing."""
        return prefix + self.text(node, level) if node else ""

    def Name(self, node: ast.Name, level: int) -> str:
        return node.id

    def Constant(self, node: ast.Constant, level: int) -> str:
        value = node.value
        if type(value) is str:
            return quoted([Run(value, True)]) if self.inside_f_string else repr(value)
        if isinstance(value, (float, complex)):
            return repr(value).replace("inf", "1e309")
        return "..." if value is ... else repr(value)

    def Attribute(self, node: ast.Attribute, level: int) -> str:
        owner = node.value
        if type(owner) is ast.Name:
            return f"{owner.id}.{node.attr}"
        is_integer = type(owner) is ast.Constant and isinstance(owner.value, int)
        return f"{self.text(owner, ATOM)}{' .' if is_integer else '.'}{node.attr}"

    def Call(self, node: ast.Call, level: int) -> str:
        return f"{self.text(node.func, ATOM)}({self.listed([*node.args, *node.keywords])})"

    def keyword(self, node: ast.keyword, level: int) -> str:
        return (f"{node.arg}=" if node.arg else "**") + self.text(node.value)

    def Starred(self, node: ast.Starred, level: int) -> str:
        return "*" + self.text(node.value, BIT_OR)

    def Subscript(self, node: ast.Subscript, level: int) -> str:
        index = self.text(node.slice)
        items = node.slice.elts if isinstance(node.slice, ast.Tuple) else []
        if items and not any(isinstance(item, ast.Starred) for item in items):
            index = index[1:-1]
        return f"{self.text(node.value, ATOM)}[{index}]"

    def Slice(self, node: ast.Slice, level: int) -> str:
        bounds = f"{self.after('', node.lower)}:{self.after('', node.upper)}"
        return bounds + self.after(":", node.step)

    def List(self, node: ast.List, level: int) -> str:
        return f"[{self.listed(node.elts)}]"

    def Tuple(self, node: ast.Tuple, level: int) -> str:
        return f"({self.listed(node.elts)}{',' if len(node.elts) == 1 else ''})"

    def Set(self, node: ast.Set, level: int) -> str:
        return "{" + self.listed(node.elts) + "}"

    def Dict(self, node: ast.Dict, level: int) -> str:
        entries = [
            f"{self.text(key)}: {self.text(value)}" if key else "**" + self.text(value, BIT_OR)
            for key, value in zip(node.keys, node.values)
        ]
        return "{" + ", ".join(entries) + "}"

    def _loops(self, loops: list[ast.comprehension]) -> str:
        return "".join(
            f"{' async' if loop.is_async else ''} for {self.text(loop.target)}"
            f" in {self.text(loop.iter, OR)}"
            + "".join(self.after(" if ", test, OR) for test in loop.ifs)
            for loop in loops
        )

    def ListComp(self, node: ast.ListComp, level: int) -> str:
        return f"[{self.text(node.elt)}{self._loops(node.generators)}]"

    def GeneratorExp(self, node: ast.GeneratorExp, level: int) -> str:
        return f"({self.text(node.elt)}{self._loops(node.generators)})"

    def SetComp(self, node: ast.SetComp, level: int) -> str:
        return "{" + self.text(node.elt) + self._loops(node.generators) + "}"

    def DictComp(self, node: ast.DictComp, level: int) -> str:
        entry = f"{self.text(node.key)}: {self.text(node.value)}"
        return "{" + entry + self._loops(node.generators) + "}"

    def UnaryOp(self, node: ast.UnaryOp, level: int) -> str:
        symbol, own = OPERATORS[type(node.op)]
        return _enclosed(symbol + self.text(node.operand, own), own, level)

    def BinOp(self, node: ast.BinOp, level: int) -> str:
        symbol, own = OPERATORS[type(node.op)]
        left, right = (own + 1, own) if own == POWER else (own, own + 1)
        text = f"{self.text(node.left, left)} {symbol} {self.text(node.right, right)}"
        return _enclosed(text, own, level)

    def BoolOp(self, node: ast.BoolOp, level: int) -> str:
        word, own = OPERATORS[type(node.op)]
        # Each operand must bind more tightly than the one before: a quirk that hashes depend on.
        levels = (min(own + position, ATOM) for position in range(1, len(node.values) + 1))
        return _enclosed(word.join(map(self.text, node.values, levels)), own, level)

    def Compare(self, node: ast.Compare, level: int) -> str:
        text = self.text(node.left, BIT_OR)
        for operator, operand in zip(node.ops, node.comparators):
            text += f" {_COMPARISONS[type(operator)]} {self.text(operand, BIT_OR)}"
        return _enclosed(text, COMPARISON, level)

    def IfExp(self, node: ast.IfExp, level: int) -> str:
        choice = f"{self.text(node.body, OR)} if {self.text(node.test, OR)}"
        return _enclosed(f"{choice} else {self.text(node.orelse)}", ANY, level)

    def NamedExpr(self, node: ast.NamedExpr, level: int) -> str:
        return f"({self.text(node.target)} := {self.text(node.value, ATOM)})"

    def Await(self, node: ast.Await, level: int) -> str:
        return _enclosed(self.after("await ", node.value, ATOM), AWAIT, level)

    def Yield(self, node: ast.Yield, level: int) -> str:
        return _enclosed("yield" + self.after(" ", node.value, ATOM), YIELD, level)

    def YieldFrom(self, node: ast.YieldFrom, level: int) -> str:
        return _enclosed(self.after("yield from ", node.value, ATOM), YIELD, level)

    def Lambda(self, node: ast.Lambda, level: int) -> str:
        return _enclosed(f"lambda {self.text(node.args)}: {self.text(node.body)}", ANY, level)

    def arg(self, node: ast.arg, level: int) -> str:
        return node.arg + self.after(": ", node.annotation)

    def arguments(self, node: ast.arguments, level: int) -> str:
        positional = [*node.posonlyargs, *node.args]
        without_default = [None] * (len(positional) - len(node.defaults))
        parts = self._parameters(positional, [*without_default, *node.defaults])
        if node.posonlyargs:
            parts.insert(len(node.posonlyargs), "/")
        if node.vararg or node.kwonlyargs:
            parts.append("*" + self.after("", node.vararg))
        parts += self._parameters(node.kwonlyargs, node.kw_defaults)
        if node.kwarg:
            parts.append("**" + self.text(node.kwarg))
        return ", ".join(parts)

    def _parameters(self, names: list[ast.arg], defaults: Sequence[ast.expr | None]) -> list[str]:
        return [self.text(name) + self.after("=", value) for name, value in zip(names, defaults)]

    def alias(self, node: ast.alias, level: int) -> str:
        return f"{node.name} as {node.asname}" if node.asname else node.name

    def withitem(self, node: ast.withitem, level: int) -> str:
        return self.text(node.context_expr) + self.after(" as ", node.optional_vars)

    def JoinedStr(self, node: ast.JoinedStr, level: int) -> str:
        pieces = [(_f_string_piece(part), isinstance(part, ast.Constant)) for part in node.values]
        if self.inside_f_string:
            return "f" + quoted([Run("".join(text for text, _ in pieces), True)])
        # A line break or tab in a field is left as it is, since a field can hold no backslash.
        return "f" + quoted([Run(text, is_in_field=not literal) for text, literal in pieces])


_METHODS: dict[type, Any] = {
    getattr(ast, name): method
    for name, method in vars(Printer).items()
    if isinstance(getattr(ast, name, None), type)
}


def _f_string_piece(node: Any, in_format: bool = False) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(_f_string_piece(part, in_format) for part in node.values)
    if isinstance(node, ast.Constant):
        text = str(node.value).replace("{", "{{").replace("}", "}}")
        escapes = {ord("\\"): "\\\\", ord("'"): "\\'", ord('"'): '\\"', ord("\n"): "\\n"}
        return text.translate(escapes) if in_format else text
    text = Printer(inside_f_string=True).text(node.value, OR)
    if text.startswith("{"):
        text = " " + text
    if node.conversion != -1:
        text += "!" + chr(node.conversion)
    if node.format_spec:
        text += ":" + _f_string_piece(node.format_spec, in_format=True)
    return "{" + text + "}"
