"""The jobs that run view hooks. `view/hooks.rs` of spkg-store documents what they take and give."""

from __future__ import annotations

import os
from typing import Any

from spack import concrete, settings
from spack.error import PackageError
from spkg_worker.write_guard import WriteGuard


class DraftView:
    """The `view` that hooks are given. Whatever its kind, a file in it is a symbolic link."""

    def __init__(self, draft: dict[str, Any]) -> None:
        self._root: str = draft["root"]
        self._folders: dict[str, str] = draft["folders"]
        self.link_type: str = draft["link_type"]
        self.linked: list[str] = []

    def get_relative_projection_for_spec(self, spec: Any) -> str:
        if not spec.concrete or spec.dag_hash() not in self._folders:
            raise PackageError(f"the view has no folder for {spec.name}")
        return self._folders[spec.dag_hash()]

    def get_projection_for_spec(self, spec: Any) -> str:
        folder = self.get_relative_projection_for_spec(spec)
        return os.path.join(self._root, folder) if folder else self._root

    def link(self, src: str, dst: str, spec: Any = None) -> None:
        """Adds a file in the way that the view's `link_type` says."""
        os.symlink(src, dst)
        folder, name = os.path.split(dst)
        self.linked.append(os.path.join(os.path.realpath(folder), name))


def _begin(draft: dict[str, Any], configured: dict[str, Any]) -> tuple[DraftView, WriteGuard]:
    settings.current = settings.Settings(**configured)
    os.chdir(draft["scratch"])
    os.environ["TMPDIR"] = draft["scratch"]
    view = DraftView(draft)
    return view, WriteGuard(draft["scratch"], lambda: view.linked)


def places(
    draft: dict[str, Any], configured: dict[str, Any], hashes: list[str]
) -> list[dict[str, str]]:
    view, _ = _begin(draft, configured)
    return [
        {
            "source": os.fspath(pkg.view_source()),
            "destination": os.fspath(pkg.view_destination(view)),
        }
        for pkg in (concrete.load(dag_hash).package for dag_hash in hashes)
    ]


def add_files(
    draft: dict[str, Any], configured: dict[str, Any], hashes: list[str], offers: list[Any]
) -> list[dict[str, list[str]]]:
    view, guard = _begin(draft, configured)
    added = []
    for dag_hash, offer in zip(hashes, offers):
        pkg = concrete.load(dag_hash).package
        files, clashing = (
            {source: os.path.join(draft["root"], path) for source, path in offer[kind]}
            for kind in ("files", "clashing")
        )
        refused = set(pkg.view_file_conflicts(view, {**files, **clashing}))
        view.linked = []
        if files:
            pkg.add_files_to_view(view, files, skip_if_exists=False)
        guard.restore_unchanged()
        conflicts = [source for source, path in clashing.items() if path in refused]
        added.append({"linked": view.linked, "conflicts": conflicts})
    return added
