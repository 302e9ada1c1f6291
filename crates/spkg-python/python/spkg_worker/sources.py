"""The jobs that say where sources come from, in the shape of `spkg_fetch::Sources`."""

from __future__ import annotations

from typing import Any

import spack.spec
from spack import concrete
from spack.declared import condition_of, directives_of
from spack.error import FetchError
from spack.repo import get_pkg_class
from spack.version import Version
from spkg_runtime.failure import describe_failure
from spkg_worker import origins


def of_node(dag_hash: str, patches: list[Any]) -> dict[str, Any]:
    """All that goes into the source folder of a concrete spec. Rust has found the patches."""
    return _sources(concrete.load(dag_hash).package, patches)


def of_version(package: str, version: str, patches: list[Any]) -> dict[str, Any]:
    """All that any build of one version could need."""
    return _sources(_instance(package, version), patches)


def main_sources(package: str, versions: list[str]) -> list[dict[str, Any]]:
    """The main source of each version, or the failure that stands in its place."""
    found: list[dict[str, Any]] = []
    for version in versions:
        try:
            found.append({"Ok": main_source(_instance(package, version))})
        except Exception as error:
            found.append({"Err": describe_failure(error)})
    return found


def resource_sources(package: str) -> list[dict[str, Any]]:
    """The source of each resource that any build could need."""
    instance = get_pkg_class(package)(spack.spec.Spec(package))
    calls = directives_of(instance, "resource")
    return [_resource(instance, call.arguments)["source"] for call in calls]


def git_url(package: str, version: str) -> str | None:
    """The repository in which a version's branch, tag or commit is to be looked up."""
    found = get_pkg_class(package).version_or_package_attr("git", Version(version), None)
    return found if isinstance(found, str) else None


def _instance(package: str, version: str) -> Any:
    exact = "" if "=" in version or version.startswith("git.") else "="
    return get_pkg_class(package)(spack.spec.Spec(f"{package}@{exact}{version}"))


def _sources(package: Any, patches: list[Any]) -> dict[str, Any]:
    spec = package.spec
    applies = spec.satisfies if spec.concrete else spec.intersects
    calls = [call for call in directives_of(package, "resource") if applies(condition_of(call))]
    resources = [_resource(package, call.arguments) for call in calls]
    return {
        "name": spec.name,
        "version": str(spec.version),
        "main": None if spec.is_develop else main_source(package),
        # One resource may lie inside another, which must then be in place first.
        "resources": sorted(resources, key=lambda resource: len(resource["destination"])),
        "patches": patches,
        "manual_download": str(package.download_instr) if package.manual_download else None,
    }


def _resource(package: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    keywords, placement = arguments["source"], arguments["placement"]
    if isinstance(placement, str):
        placement = {"": placement}
    return {
        "name": str(arguments["name"]),
        "source": _source(package, origins.method_of(None, keywords), keywords),
        "destination": arguments["destination"],
        "placement": list((placement or {}).items()),
    }


def main_source(package: Any) -> dict[str, Any] | None:
    if not package.has_code:
        return None
    version = package.version
    if hasattr(version, "ref_version") or "commit" in package.spec.variants:
        return _source(package, "git", _pinned_checkout(package, version))
    declared = package.versions.get(version)
    method = "url" if declared is None else origins.method_of(package, declared)
    keywords = {"fetch_options": package.fetch_options, **(declared or {})}
    if method == "url" and "url" not in keywords:
        keywords["url"], *keywords["mirrors"] = package.all_urls_for_version(version)
    elif method is None:
        raise FetchError(f"the recipe does not say where version {version} comes from")
    elif method != "url":
        inherited = ("submodules", "git_sparse_paths") if method == "git" else ()
        for key in (method, *inherited):
            if key not in keywords and hasattr(package, key):
                keywords[key] = getattr(package, key)
    return _source(package, method, keywords)


def _pinned_checkout(package: Any, version: Any) -> dict[str, Any]:
    """The keywords for a git version, or for a node whose commit has been settled."""
    release = getattr(version, "ref_version", version)
    inherited = ("git", "submodules", "git_sparse_paths", "get_full_repo")
    keywords = {key: getattr(package, key, None) for key in inherited}
    keywords.update(package.versions.get(release, {}))
    if not keywords["git"]:
        raise FetchError(f"the recipe has no `git` repository to take version {version} from")
    if release is not version:
        reference = str(version).partition("=")[0].removeprefix("git.")
        is_commit = len(reference) == 40 and not reference.strip("0123456789abcdef")
        keywords.update(commit=None, tag=None, branch=None)
        keywords["commit" if is_commit else "tag"] = reference
    if "commit" in package.spec.variants:
        keywords["commit"] = package.spec.variants["commit"].value
    keywords["no_cache"] = not keywords.get("commit")
    return keywords


def _source(package: Any, method: str | None, keywords: dict[str, Any]) -> dict[str, Any]:
    if method == "url":
        return {"url": _download(keywords)}
    if method == "git":
        return {"git": _checkout(package, keywords)}
    revision = keywords.get("branch" if method == "cvs" else "revision")
    facts = {"revision": revision and str(revision), "date": keywords.get("date")}
    return {"vcs": {"tool": method, "url": keywords[str(method)], **facts}}


def _download(keywords: dict[str, Any]) -> dict[str, Any]:
    options = keywords.get("fetch_options") or {}
    return {
        "url": str(keywords["url"]),
        "alternatives": keywords.get("mirrors", []),
        "checksum": origins.checksum_of(keywords),
        "expand": bool(keywords.get("expand", True)),
        "extension": keywords.get("extension"),
        "cookie": options.get("cookie"),
        "timeout": int(options["timeout"]) if options.get("timeout") else None,
        "no_cache": bool(keywords.get("no_cache")),
    }


def _checkout(package: Any, keywords: dict[str, Any]) -> dict[str, Any]:
    def value(key: str) -> Any:
        given = keywords.get(key)
        if not callable(given):
            return given
        if not package.spec.concrete:  # Such functions look at variants, which are still open.
            return key == "submodules"
        return given() if hasattr(given, "__self__") else given(package)

    submodules = value("submodules")
    if submodules and callable(keywords["submodules"]) and submodules is not True:
        wanted: Any = {"only": [submodules] if isinstance(submodules, str) else list(submodules)}
    else:
        wanted = "all" if submodules else "none"
    return {
        "url": str(keywords["git"]),
        **{key: str(keywords[key]) for key in ("commit", "tag", "branch") if keywords.get(key)},
        "submodules": wanted,
        "submodules_delete": list(keywords.get("submodules_delete") or ()),
        "sparse_paths": list(value("git_sparse_paths") or ()),
        "get_full_repo": bool(keywords.get("get_full_repo")),
        "no_cache": bool(keywords.get("no_cache")),
    }
