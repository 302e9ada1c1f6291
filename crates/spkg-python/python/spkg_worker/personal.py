"""Finds out which part of a run environment comes from the variables of whoever asks.

The recipes are asked once as usual. If they looked at any variable, they are asked again with
other values in its place, and only what both answers have is fit for other users.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from spack import concrete
from spack.util.environment import restored_environment
from spkg_worker import run_environment

#: Modules that look a variable up for their caller.
_GO_BETWEENS = frozenset(("os", "collections.abc", "posixpath", "getpass", "tempfile"))
_RECIPES = ("spack_repo.", "spack.pkg.")
_OTHER_VALUE = "/spkg-another-user"


def of_spec(dag_hash: str, configured: dict[str, Any]) -> dict[str, Any]:
    with _noting_lookups() as names:
        answer = run_environment.of_spec(dag_hash, configured)
    if _mentions_home(dag_hash, answer):
        names.add("HOME")
    answer["variables"] = sorted(names)
    present = [name for name in names if name in os.environ]
    if present:
        impersonal = _in_common(answer, _with_others(present, dag_hash, configured))
        if impersonal != answer:
            answer["impersonal"] = {**impersonal, "is_partial": True}
    return answer


@contextmanager
def _noting_lookups() -> Iterator[set[str]]:
    names: set[str] = set()
    kind: Any = type(os.environ)
    lookup = kind.__getitem__

    def noted(environment: Any, name: Any) -> Any:
        frame = sys._getframe(1)
        while frame.f_back and _is_go_between(frame.f_globals.get("__name__", "")):
            frame = frame.f_back
        if frame.f_globals.get("__name__", "").startswith(_RECIPES):
            names.add(os.fsdecode(name))
        return lookup(environment, name)

    kind.__getitem__ = noted
    try:
        yield names
    finally:
        kind.__getitem__ = lookup


def _is_go_between(module: str) -> bool:
    return module in _GO_BETWEENS or module.startswith("pathlib")


def _mentions_home(dag_hash: str, answer: dict[str, Any]) -> bool:
    """A script that a recipe sources reads HOME unseen. A prefix may lie there for everybody."""
    home = os.environ.get("HOME", "").rstrip("/")
    text = json.dumps(answer, ensure_ascii=False)
    if not home or home not in text:
        return False
    for node in concrete.load(dag_hash).traverse():
        text = text.replace(str(node.prefix), "")
    return home in text


def _with_others(names: list[str], dag_hash: str, configured: dict[str, Any]) -> dict[str, Any]:
    """The answer for a user with other values or, if the recipes reject those, with none."""
    for value in (_OTHER_VALUE, None):
        with restored_environment():
            for name in names:
                del os.environ[name]
                if value:
                    os.environ[name] = value
            try:
                return run_environment.of_spec(dag_hash, configured)
            except Exception:
                continue
    return {"own": [], "from_dependencies": []}


def _in_common(answer: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    shares = dict(other["from_dependencies"])
    return {
        **answer,
        "own": [change for change in answer["own"] if change in other["own"]],
        "from_dependencies": [
            (dependency, [change for change in changes if change in shares.get(dependency, ())])
            for dependency, changes in answer["from_dependencies"]
        ],
    }
