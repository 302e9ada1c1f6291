"""The job that names the steps of a build without running any."""

from __future__ import annotations

import spack.spec
from spack import builder
from spack.repo import get_pkg_class


def of_package(package: str) -> list[str]:
    return builder.phases_of(get_pkg_class(package)(spack.spec.Spec(package)))
