"""The job that asks recipes what using an installed spec takes."""

from __future__ import annotations

import json
from typing import Any

from spack import concrete, settings
from spack.build_environment import Participants
from spack.util.environment import EnvironmentModifications, restored_environment


def of_spec(dag_hash: str, configured: dict[str, Any]) -> dict[str, Any]:
    settings.current = settings.Settings(**configured)
    spec = concrete.load(dag_hash)
    pkg = spec.package
    own = EnvironmentModifications()
    from_dependencies = []
    with restored_environment():
        Participants.of_run([spec]).set_globals()
        for dependency in spec.dependencies(deptype=("link", "run")):
            share = EnvironmentModifications()
            dependency.package.setup_dependent_run_environment(share, spec)
            from_dependencies.append((dependency.dag_hash(), share.to_json()))
        pkg.setup_run_environment(own)
    return {
        "own": own.to_json(),
        "from_dependencies": from_dependencies,
        "unresolved_libraries": list(pkg.unresolved_libraries),
        "tcl": _module_extras(pkg, "tcl"),
        "lmod": _module_extras(pkg, "lmod"),
    }


def _module_extras(pkg: Any, system: str) -> dict[str, Any]:
    context = json.dumps(getattr(pkg, f"{system}_context", None) or {}, default=str)
    return {"template": getattr(pkg, f"{system}_template", None), "context": json.loads(context)}
