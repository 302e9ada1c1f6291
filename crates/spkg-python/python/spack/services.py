"""Questions for spkg, which alone knows the rules of specs, versions and targets."""

from __future__ import annotations

from typing import Any

from spack.error import SpecError
from spkg_runtime.channel import Refusal, ask

_answers: dict[tuple[object, ...], Any] = {}


def recall(question: str, **arguments: object) -> Any:
    """Asks a question whose answer never changes, so only the first call crosses the pipe.

    Callers share the answer and must not modify it.
    """
    key = (question, *arguments.values())
    if key not in _answers:
        try:
            _answers[key] = ask(question, **arguments)
        except Refusal as refusal:
            raise SpecError(str(refusal)) from None
    return _answers[key]
