"""The job that lets a recipe mend a prefix that came from a binary cache."""

from __future__ import annotations

from typing import Any

from spack import concrete, settings


def run_hook(dag_hash: str, configured: dict[str, Any]) -> None:
    settings.current = settings.Settings(**configured)
    hook = getattr(concrete.load(dag_hash).package, "_post_buildcache_install_hook", None)
    if hook:
        hook()
