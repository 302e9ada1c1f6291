"""YAML for recipes and scripts. spkg reads and writes it, so no Python library is needed."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import IO, Any, Callable

from spack.error import SpackError
from spkg_runtime.channel import Refusal, ask

syaml_dict, syaml_list, syaml_str, syaml_int = dict, list, str, int

#: Gives a loaded text with changed data in it, or None. Only a script's session can do that.
rewrite: Callable[[str, Any], str | None] | None = None


class SpackYAMLError(SpackError):
    """A text is not YAML."""


class _Loaded(dict[str, Any]):
    """The mapping at the top of a text. It keeps the text, so that saving it keeps the comments."""

    text = ""


def load(stream: str | bytes | IO[Any]) -> Any:
    content = stream if isinstance(stream, (str, bytes)) else stream.read()
    text = content.decode() if isinstance(content, bytes) else content
    try:
        data = ask("read_yaml", text=text, name=str(getattr(stream, "name", "the text")))
    except Refusal as refusal:
        raise SpackYAMLError(str(refusal)) from None
    if isinstance(data, dict):
        data = _Loaded(data)
        data.text = text
    return data


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    return sorted(value) if isinstance(value, (set, frozenset)) else str(value)


def dump(
    data: Any, stream: IO[str] | None = None, default_flow_style: bool | None = False
) -> str | None:
    """Writes to `stream`, or returns the text if there is none."""
    plain = json.loads(json.dumps(data, default=_plain))
    text = rewrite(data.text, plain) if rewrite and isinstance(data, _Loaded) else None
    if text is None:
        text = ask("write_yaml", data=plain, flow=bool(default_flow_style))
    if stream is None:
        return text
    stream.write(text)
    return None


load_config, dump_config = load, dump
