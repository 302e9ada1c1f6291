"""Decides where a version comes from: an archive, or a checkout by one of several tools."""

from __future__ import annotations

from typing import Any

CHECKSUM_KEYS = ("sha256", "md5", "sha1", "sha224", "sha384", "sha512", "checksum")

#: Each way to fetch, named by the keyword that holds its address, and the keywords that imply it.
METHODS: dict[str, tuple[str, ...]] = {
    "url": CHECKSUM_KEYS,
    "git": (
        "tag",
        "branch",
        "commit",
        "submodules",
        "get_full_repo",
        "submodules_delete",
        "git_sparse_paths",
    ),
    "go": (),
    "cvs": ("branch", "date"),
    "svn": ("revision",),
    "hg": ("revision",),
}


def method_of(package: Any, keywords: dict[str, Any]) -> str | None:
    """How to fetch what `keywords` describe. They outrank the attributes of the package."""
    for method in METHODS:
        if method in keywords:
            return method
    if not keywords.keys().isdisjoint(CHECKSUM_KEYS):
        return "url"
    available = [method for method in METHODS if hasattr(package, method)]
    implied = [method for method in available if not keywords.keys().isdisjoint(METHODS[method])]
    return next(iter(implied or available), None)


def checksum_of(keywords: dict[str, Any]) -> str | None:
    given = [keywords[key] for key in CHECKSUM_KEYS if key in keywords]
    return str(given[-1]) if given else None


def source_id(method: str | None, keywords: dict[str, Any]) -> str:
    """What stands for a version's sources in the package hash."""
    if method == "url":
        return checksum_of(keywords) or ""
    if method == "cvs":
        facts = "".join(f"-{key}={keywords[key]}" for key in METHODS["cvs"] if keywords.get(key))
        return facts and "id" + facts
    key = "commit" if method == "git" else "revision"
    return str(keywords.get(key) or "") if method else ""
