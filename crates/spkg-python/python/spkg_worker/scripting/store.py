"""`spack.store.STORE`, and taking packages out of it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable

from spack.concrete import ConcreteSpec
from spack.error import SpackError
from spack.spec import Spec
from spkg_worker.scripting.specs import ask, hashes_of, received


def _query(
    spec: Spec | str | None, installed: object, explicit: object, local: bool
) -> list[ConcreteSpec]:
    """Anything but True and False, such as the built-in `any`, leaves a choice open."""
    answer = ask(
        "installs",
        spec=None if spec is None or spec is any else Spec(spec).text,
        installed=installed if isinstance(installed, bool) else None,
        explicit=explicit if isinstance(explicit, bool) else None,
        local=local,
    )
    return received(answer)


class Database:
    #: Each query sees one state of the store, and needs no lock.
    read_transaction = contextlib.nullcontext

    def query(
        self,
        query_spec: Spec | str | None = None,
        *,
        installed: object = True,
        explicit: object = None,
    ) -> list[ConcreteSpec]:
        return _query(query_spec, installed, explicit, local=False)

    def query_local(
        self,
        query_spec: Spec | str | None = None,
        *,
        installed: object = True,
        explicit: object = None,
    ) -> list[ConcreteSpec]:
        return _query(query_spec, installed, explicit, local=True)

    def query_one(self, query_spec: Spec | str, installed: object = True) -> ConcreteSpec | None:
        found = self.query(query_spec, installed=installed)
        if len(found) > 1:
            raise SpackError(f"`{query_spec}` matches {len(found)} packages")
        return found[0] if found else None

    def get_by_hash(self, dag_hash: str, default: object = None) -> object:
        return self.query(f"/{dag_hash}", installed=any) or default


class Store:
    db = Database()

    @property
    def root(self) -> str:
        return str(ask("paths")["root"])

    @property
    def unpadded_root(self) -> str:
        return str(ask("paths")["unpadded_root"])


STORE = Store()


def is_installed(spec: Spec) -> bool:
    return spec.concrete and bool(STORE.db.query(spec))


def do_uninstall(specs: Iterable[ConcreteSpec], force: bool = False) -> None:
    ask("uninstall", hashes=hashes_of(specs), force=bool(force))
