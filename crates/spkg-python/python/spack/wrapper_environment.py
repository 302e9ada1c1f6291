"""The `SPACK_*` variables that tell the compiler wrapper what to add to each command."""

from __future__ import annotations

import contextlib
import os
from typing import Any

from spack import settings
from spack.build_environment import Guard
from spack.compilers import CompilerPropertyDetector, compiler_spec
from spack.concrete import ConcreteSpec
from spack.error import NoHeadersError, NoLibrariesError
from spack.spec import FLAG_KINDS
from spack.util.environment import (
    SYSTEM_DIRS,
    EnvironmentModifications,
    filter_system_paths,
    is_system_path,
)
from spack.util.executable import which_string

_DISARM_WERROR = "-Werror-|-Wno-error= -Werror|-Wno-error"
#: For each `keep_werror`, the flags that the wrapper keeps and those that it rewrites.
_WERROR = {
    "all": ("-Werror*", ""),
    "specific": ("-Werror-*|-Werror=*", _DISARM_WERROR),
    "none": ("", _DISARM_WERROR),
}


def set_all(pkg: Any, env: EnvironmentModifications, guard: Guard = contextlib.nullcontext) -> None:
    """All that the wrapper needs to know of the package."""
    for step in (_set_general, _set_flags, _set_search_paths):
        with guard():
            step(pkg, env)


def _set_general(pkg: Any, env: EnvironmentModifications) -> None:
    """What follows from the configuration, and names the build."""
    keep, rewrite = _WERROR[pkg.keep_werror or settings.current.keep_werror]
    env.set("SPACK_COMPILER_FLAGS_KEEP", keep)
    env.set("SPACK_COMPILER_FLAGS_REPLACE", rewrite)
    spellings = sorted(f'"{folder}{end}"' for folder in SYSTEM_DIRS for end in ("", "/"))
    env.set("SPACK_SYSTEM_DIRS", "|".join(spellings))
    env.set("SPACK_MANAGED_DIRS", "|".join(f'"{root}"*' for root in _managed_roots()))
    env.set("SPACK_SHORT_SPEC", pkg.spec.short_spec)
    env.set("SPACK_DEBUG_LOG_ID", f"{pkg.spec.name}-{pkg.spec.dag_hash(7)}")
    env.set("SPACK_DEBUG_LOG_DIR", pkg.stage.path)
    if settings.current.ccache:
        env.set("SPACK_CCACHE_BINARY", which_string("ccache", required=True))
    else:
        env.set("CCACHE_DISABLE", "1")


def _set_flags(pkg: Any, env: EnvironmentModifications) -> None:
    """Sends each kind of compiler flag where the recipe's `flag_handler` says."""
    handler = getattr(pkg.flag_handler, "__func__", pkg.flag_handler)
    for_build_system = {}
    for kind in FLAG_KINDS:
        injected, exported, arguments = handler(pkg, kind, list(pkg.spec.compiler_flags[kind]))
        for_build_system[kind] = arguments or []
        for variable, flags in ((f"SPACK_{kind.upper()}", injected), (kind.upper(), exported)):
            if flags:
                env.set(variable, " ".join(flags))
    pkg.flags_to_build_system_args(for_build_system)


def _set_search_paths(pkg: Any, env: EnvironmentModifications) -> None:
    """The `-I`, `-L` and RPATH folders of all that the package links."""
    spec: ConcreteSpec = pkg.spec
    linked = list(spec.traverse(root=False, order="topo", deptype="link"))
    # What spkg built comes before externals, and within each the deepest dependency comes first.
    linked.reverse()
    ordered = sorted(linked, key=lambda node: node.external)
    ordered = [node for node in ordered if not is_system_path(node.prefix)]
    libraries = {node: _library_dirs(node) for node in ordered}
    on_rpath = _newest_of_each(linked) if pkg.transitive_rpaths else spec.dependencies(None, "link")

    rpaths = [pkg.prefix.lib, pkg.prefix.lib64]
    rpaths += [folder for node in ordered if node in on_rpath for folder in libraries[node]]
    if compiler := compiler_spec(spec):
        defaults = CompilerPropertyDetector(compiler).loader_dirs()
        rpaths = [folder for folder in rpaths if os.path.realpath(folder) not in defaults]

    _set_list(env, "INCLUDE", [folder for node in ordered for folder in _header_dirs(node)])
    _set_list(env, "LINK", [folder for node in ordered for folder in libraries[node]])
    _set_list(env, "RPATH", rpaths)


def put_wrappers_first(env: EnvironmentModifications) -> None:
    """The last step: acts on what the compiler-wrapper package has asked for."""
    asked = env.group_by_name()
    for change in asked.get("SPACK_COMPILER_WRAPPER_PATH", ()):
        env.prepend_path("PATH", change.value)
    tags = [asked.get(f"SPACK_{choice}_NEW_DTAGS") for choice in ("ENABLE", "DISABLE")]
    if tags[0] and tags[1]:
        runpath, rpath = tags[0][0].value, tags[1][0].value
        env.set("SPACK_DTAGS_TO_ADD", runpath if settings.current.runpath else rpath)
        env.set("SPACK_DTAGS_TO_STRIP", rpath if settings.current.runpath else runpath)


def _managed_roots() -> tuple[str, ...]:
    roots = (settings.current.stage_root, *settings.current.store_roots)
    spellings = {*roots, *map(os.path.realpath, roots)}
    return tuple(sorted(os.path.join(root, "") for root in spellings))


def _set_list(env: EnvironmentModifications, kind: str, folders: list[str]) -> None:
    """The wrapper ranks folders of the store above others, so it takes them apart."""
    managed = _managed_roots()
    wanted = filter_system_paths(dict.fromkeys(map(str, folders)))
    env.set_path(f"SPACK_STORE_{kind}_DIRS", [f for f in wanted if f.startswith(managed)])
    env.set_path(f"SPACK_{kind}_DIRS", [f for f in wanted if not f.startswith(managed)])


def _newest_of_each(nodes: list[ConcreteSpec]) -> list[ConcreteSpec]:
    """Of a runtime that is linked twice, only the newer may be found when the program runs."""
    return [n for n in nodes if not any(n.name == m.name and n.version < m.version for m in nodes)]


def _library_dirs(node: ConcreteSpec) -> list[str]:
    folders = []
    with contextlib.suppress(NoLibrariesError):
        folders += node[node.name].libs.directories
    return folders + list(filter(os.path.isdir, (node.prefix.lib, node.prefix.lib64)))


def _header_dirs(node: ConcreteSpec) -> list[str]:
    with contextlib.suppress(NoHeadersError):
        return node[node.name].headers.directories
    return []
