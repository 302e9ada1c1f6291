"""Licence files, which a site keeps in one place for all installations of a package."""

from __future__ import annotations

import os
from typing import Any

from spack import tty
from spack.util.files import force_symlink, mkdirp


def prepare(pkg: Any) -> None:
    """Before a build: leaves a file for the licence, unless there is one, and says where."""
    shared = pkg.global_license_file
    advice = [f"{pkg.name} needs a licence."]
    if shared:
        advice.append(f"Put it, or the address of its server, at the top of {shared}")
    if pkg.license_vars:
        advice.append(f"It can also be named by {' or '.join(pkg.license_vars)}.")
    if pkg.license_url:
        advice.append(f"See {pkg.license_url}")
    if shared and os.path.exists(shared):
        return
    tty.warn(*advice)
    if shared:
        mkdirp(os.path.dirname(shared))
        with open(shared, "x", encoding="utf-8") as file:
            file.writelines(f"{pkg.license_comment} {line}\n" for line in advice)


def link(pkg: Any) -> None:
    """After a build: makes each of the package's licence files a link to the site's."""
    for relative in pkg.license_files:
        path = os.path.join(pkg.prefix, relative)
        mkdirp(os.path.dirname(path))
        force_symlink(pkg.global_license_file, path)
