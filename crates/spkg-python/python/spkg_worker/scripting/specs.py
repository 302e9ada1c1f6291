"""Concrete specs that come from the store, a lockfile or a solve."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable
from typing import IO, Any

from spack import concrete
from spack.concrete import ConcreteSpec
from spack.error import SpackError
from spack.spec import Spec
from spkg_runtime import channel


def ask(question: str, /, **arguments: Any) -> Any:
    """Asks spkg. What the script has printed goes out first, since spkg may print too."""
    sys.stdout.flush()
    try:
        return channel.ask(question, **arguments)
    except channel.Refusal as refusal:
        raise SpackError(str(refusal)) from None


def received(answer: dict[str, Any]) -> list[ConcreteSpec]:
    concrete.register(answer["nodes"])
    return [concrete.load(dag_hash) for dag_hash in answer["hashes"]]


def hashes_of(specs: Iterable[ConcreteSpec]) -> list[str]:
    return [spec.dag_hash() for spec in specs]


def concretize_one(spec: Spec | str) -> ConcreteSpec:
    if isinstance(spec, ConcreteSpec):
        return spec
    return received(ask("concretize", spec=Spec(spec).text))[0]


def parse_specs(args: str | Iterable[str], concretize: bool = False) -> list[Spec]:
    texts = ask("parse_specs", words=[args] if isinstance(args, str) else list(args))
    return [concretize_one(text) if concretize else Spec(text) for text in texts]


def display_specs(specs: Iterable[ConcreteSpec]) -> None:
    ask("display", hashes=hashes_of(specs))


def to_json(spec: ConcreteSpec, stream: IO[str] | None = None) -> str | None:
    text: str = ask("spec_json", hash=spec.dag_hash())
    if stream is None:
        return text
    stream.write(text)
    return None


def to_dict(spec: ConcreteSpec) -> Any:
    return json.loads(ask("spec_json", hash=spec.dag_hash()))
