"""Runs the plain calls of directives without compiling them.

A plain call has only literal arguments, as in `version("1.2", sha256="...")`. Such calls are half
of all recipe code, and differ in little but their strings. So each run of them is cut out of the
source, and a marker takes its place. The marker makes the same calls, through one small function
for each shape of argument list. If a marker does not prove to be a statement that runs with its
module or class, as when the lines were part of a string, the whole source is compiled instead.
"""

from __future__ import annotations

import ast
import functools
import re
import sys
from collections.abc import Iterator
from typing import Any, Callable

from spack.directives_meta import NAMES, given_places

MARKER = "__plain_calls__"

# Printable ASCII without backslashes, in which a string's spelling is its value in any encoding.
_TEXT = r"[ -\[\]-~]*"
#: What may be a plain call, on one line or as formatters spread it, and the comments below it.
_CALL = re.compile(
    rf"\n(?<!\\\n)( +)({'|'.join(sorted(NAMES))})"
    rf"(\((?:\n(?:\1 {_TEXT}\n)+\1\)|{_TEXT})(?=\n)(?:\n(?: *#[ !#-~]*)?(?=\n))*)"
)

# A call's shape is its text from the first bracket on, with a lone quote for each string.
_VALUE = r'(?:"|True|False|\("(?:, ")*,?\))'
_ARGUMENT = rf"(?:\w+=)?{_VALUE}"
_NO_CODE = r' *(?:#[^"\n]*)?'
_PLAIN_SHAPE = re.compile(
    rf"(\(\s*{_ARGUMENT}(?:,\s*{_ARGUMENT})*,?\s*\)){_NO_CODE}(?:\n{_NO_CODE})*"
)

#: Calls a directive, given the text of its arguments as split at the quotes.
_Caller = Callable[[Any, list[str]], None]
#: The name of a directive, its file and line, and what it takes to call it.
_Call = tuple[str, tuple[str, int], _Caller, list[str]]

#: The files in which a plain call has raised an exception. They are compiled whole from then on,
#: which gives the traceback the right line.
failed_files: set[str] = set()
#: The runs of plain calls in each file, by the numbers of their markers.
_runs: dict[str, list[list[_Call]]] = {}


def parse(path: str, source: bytes, scope: dict[str, Any]) -> ast.Module:
    """The syntax tree of a module that will run in `scope`, with markers for its plain calls."""
    try:
        tree = None if path in failed_files else _with_markers(path, source, scope)
    except SyntaxError:
        tree = None
    return tree or ast.parse(source, path)


def forget_runs() -> None:
    """Frees the calls of all modules, none of which may still be running."""
    _runs.clear()


def _with_markers(path: str, source: bytes, scope: dict[str, Any]) -> ast.Module | None:
    text = source.decode("latin-1")  # Each byte is a character, and comes back as it was.
    if "\r" in text or MARKER in text:
        return None
    shortened, runs = _cut(path, text)
    tree = ast.parse(shortened.encode("latin-1"), path)
    if sum(_markers(tree.body, in_class=False)) != len(runs):
        return None
    _runs[path] = runs
    scope[MARKER] = functools.partial(_make_calls, path)
    return tree


def _cut(path: str, text: str) -> tuple[str, list[list[_Call]]]:
    """The text with a marker for each run of plain calls, and the runs. No line moves."""
    pieces = iter(_CALL.split(text))
    kept = [next(pieces)]
    line = kept[0].count("\n") + 2
    runs: list[list[_Call]] = []
    margin_of_run = None
    for margin, name, arguments, other_code in zip(pieces, pieces, pieces, pieces):
        parts = arguments.split('"')
        caller, line_ends = _caller('"'.join(parts[::2]), len(parts), arguments.count("\n"))
        if not caller:
            other_code = f"\n{margin}{name}{arguments}{other_code}"
        else:
            if margin == margin_of_run:
                kept.append(line_ends)
            else:
                kept.append(f"\n{margin}{MARKER}({len(runs)}){line_ends[1:]}")
                runs.append([])
                margin_of_run = margin
            runs[-1].append((name, (path, line), caller, parts))
            line += len(line_ends)
        if other_code:
            kept.append(other_code)
            line += other_code.count("\n")
            margin_of_run = None
    return "".join(kept), runs


@functools.cache
def _caller(shape: str, parts: int, breaks: int) -> tuple[_Caller | None, str]:
    """The caller for a shape, if that is plain, and a line end for each of its lines."""
    plain = _PLAIN_SHAPE.fullmatch(shape)
    has_open_string = parts % 2 == 0 or shape.count("\n") != breaks
    if not plain or has_open_string:
        return None, ""
    return _compiled("".join(plain[1].split())), "\n" * (breaks + 1)


@functools.cache
def _compiled(shape: str) -> _Caller:
    first, *others = shape.split('"')
    arguments = "".join(f"parts[{2 * at + 1}]{text}" for at, text in enumerate(others))
    caller: _Caller = eval(f"lambda directive, parts: directive{first}{arguments}", {})
    return caller


def _markers(body: list[Any], in_class: bool) -> Iterator[bool]:
    """Says of each statement in the places where directives stand whether it is a marker."""
    for node in body:
        kind = type(node)
        if kind is ast.Expr and type(node.value) is ast.Call:
            function = node.value.func
            is_named = type(function) is ast.Name and function.id == MARKER
            yield is_named and function.lineno == node.lineno  # Otherwise it is in brackets.
        elif kind is ast.With or (kind is ast.ClassDef and not in_class):
            yield from _markers(node.body, in_class or kind is ast.ClassDef)
        elif kind is ast.If or kind is ast.For:
            yield from _markers(node.body + node.orelse, in_class)


def _make_calls(path: str, number: int) -> None:
    body = sys._getframe(1)
    own_names, module_names = body.f_locals, body.f_globals
    given_places.append((path, 0))
    try:
        for name, place, call, parts in _runs[path][number]:
            given_places[-1] = place
            call(own_names[name] if name in own_names else module_names[name], parts)
    except Exception:
        failed_files.add(path)
        raise
    finally:
        given_places.pop()
