"""Paths that are extended by attribute access."""

from __future__ import annotations

import os


class Prefix(str):
    """A path whose unknown attributes are its children: `prefix.share.man`."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Prefix:
        if name.startswith("__") and name.endswith("__"):  # Python probes for protocols.
            raise AttributeError(name)
        return self.join(name)

    def join(self, string: str) -> Prefix:  # type: ignore[override]
        """A child whose name is not an identifier."""
        return Prefix(os.path.join(self, string))
