"""JSON, laid out as in Spack's own files."""

from __future__ import annotations

import json
from typing import IO, Any


def load(stream: str | IO[str]) -> Any:
    return json.loads(stream if isinstance(stream, str) else stream.read())


def dumps(data: Any, pretty: bool = False) -> str:
    return json.dumps(data, indent=2) if pretty else json.dumps(data, separators=(",", ":"))


def dump(data: Any, stream: IO[str] | None = None, pretty: bool = False) -> str | None:
    """Writes to `stream`, or returns the text if there is none."""
    if stream is None:
        return dumps(data, pretty)
    stream.write(dumps(data, pretty))
    return None
