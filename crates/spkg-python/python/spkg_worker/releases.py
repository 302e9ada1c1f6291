"""The jobs that help to find the releases of a project."""

from __future__ import annotations

from typing import Any

import spack.spec
from spack.declared import directives_of
from spack.repo import get_pkg_class
from spack.url import has_version, parse_version, substitute_version


def search_of(package: str) -> dict[str, Any]:
    """Where a recipe says that its releases are."""
    instance = get_pkg_class(package)(spack.spec.Spec(package))
    return {
        "examples": [str(url) for url in instance.all_urls],
        "list_url": str(instance.list_url) if instance.list_url else None,
        "list_depth": int(instance.list_depth),
        "manual_download": str(instance.download_instr) if instance.manual_download else None,
    }


def addresses_of(package: str) -> list[tuple[str, str | None]]:
    """The addresses that a recipe spells out, each with the version that can be read from it."""
    recipe = get_pkg_class(package)
    # `recipe.versions` would have each version parsed.
    sources = (it.arguments["source"] for it in directives_of(recipe, "version"))
    written = [getattr(recipe, "url", None), *(source.get("url") for source in sources)]
    addresses = sorted({url for url in written if url and isinstance(url, str)})
    return [(url, str(parse_version(url)) if has_version(url) else None) for url in addresses]


def among(examples: list[str], links: list[str]) -> list[tuple[str, str]]:
    """The version and address of each link whose file is named like one of the examples.

    Of two links to one version, the one whose whole address follows an example counts.
    """
    found: dict[str, str] = {}
    for link in links:
        try:
            version = str(parse_version(link))
        except Exception:  # Most links hold no version, or something that only looks like one.
            continue
        expected = [substitute_version(example, version) for example in examples]
        if link in expected:
            found[version] = link
        elif _file_name(link) in map(_file_name, expected):
            found.setdefault(version, link)
    return list(found.items())


def _file_name(url: str) -> str:
    return url.removesuffix("/download").rpartition("/")[2]
