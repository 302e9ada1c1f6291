"""Puts what scripts can use under the names that Spack has for it."""

from __future__ import annotations

import importlib
import os
import sys
from types import ModuleType, SimpleNamespace
from typing import Any

from spack import repo, tty
from spack.concrete import ConcreteSpec
from spack.error import SpackError
from spack.spec import Spec
from spack.util import spack_yaml
from spkg_worker import generations
from spkg_worker.scripting import environment, specs, store
from spkg_worker.scripting.specs import ask


def _get_setting(path: str, default: Any = None, scope: str | None = None) -> Any:
    section, *keys = path.split(":")
    value = ask("section", name=section, scope=scope) or {}
    for key in keys:
        if not isinstance(value, dict) or key not in value:
            return default
        value = value[key]
    return value


def _add_setting(fullpath: str, scope: str | None = None) -> None:
    ask("add_setting", path=fullpath, scope=scope)


def _rewrite(text: str, data: Any) -> str | None:
    """The script has probably emptied its file by now, so failing here would lose everything."""
    try:
        return str(ask("rewrite_yaml", text=text, data=data))
    except SpackError as error:
        tty.warn(f"the YAML is written without its comments: {error}")
        return None


def _path(name: str) -> str:
    below = {"spack_root": "", "prefix": "", "etc_path": "/etc/spack", "var_path": "/var/spack"}
    if name in below:
        return str(ask("paths")["spack_root"] + below[name])
    if name == "user_cache_path":
        return str(ask("paths")[name])
    if name == "build_env_path":
        return os.sep
    raise AttributeError(f"spkg does not provide Spack's `spack.paths.{name}`")


def _package_names() -> list[str]:
    return list(ask("package_names"))


def _named(module: ModuleType, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


def _modules(version: str) -> dict[str, dict[str, Any]]:
    settings = {"get": _get_setting, "add": _add_setting}
    of_environments = "Environment active_environment all_environment_names all_environments"
    return {
        "spack": {"__version__": version, "get_version": lambda: version},
        "spack.cmd": _named(specs, "display_specs parse_specs"),
        "spack.cmd.uninstall": _named(store, "do_uninstall"),
        "spack.concretize": _named(specs, "concretize_one"),
        "spack.config": {**settings, "CONFIG": SimpleNamespace(**settings)},
        "spack.environment": _named(environment, f"{of_environments} exists read"),
        "spack.paths": {"__getattr__": _path},
        "spack.repo": {"all_package_names": _package_names},
        "spack.store": _named(store, "STORE"),
        "spack.vendor": {},
        "spack.vendor.ruamel": {},
        "spack.vendor.ruamel.yaml": {"safe_load": spack_yaml.load},
        "spack.vendor.ruamel.yaml.comments": {
            "CommentedMap": dict,
            "CommentedSeq": list,
            # The attribute under which that library keeps comments. No value has it here.
            "Comment": SimpleNamespace(attrib="_yaml_comment"),
        },
    }


_METHODS: dict[type, dict[str, Any]] = {
    Spec: {"concretized": specs.concretize_one, "installed": property(store.is_installed)},
    ConcreteSpec: _named(specs, "to_dict to_json"),
    repo.RepoPath: {
        "all_package_names": staticmethod(_package_names),
        "is_virtual": staticmethod(lambda name: bool(ask("providers", name=name))),
        "packages_with_tags": staticmethod(
            lambda *tags: set.intersection(*(set(ask("tagged", tag=tag)) for tag in tags))
        ),
    },
}


def install(version: str) -> None:
    generations.widen_api()
    vars(spack_yaml)["rewrite"] = _rewrite
    for name, members in _modules(version).items():
        try:
            module = importlib.import_module(name)
        except ModuleNotFoundError:
            module = sys.modules[name] = ModuleType(name)
            module.__path__ = []
            parent, _, last = name.rpartition(".")
            setattr(sys.modules[parent], last, module)
        vars(module).update(members)
    for owner, methods in _METHODS.items():
        for name, method in methods.items():
            setattr(owner, name, method)
