"""The jobs that name the steps and the tests of a build without running any."""

from __future__ import annotations

import spack.spec
from spack import builder
from spack.install_test import stand_alone_tests
from spack.repo import get_pkg_class


def of_package(package: str) -> list[str]:
    return builder.phases_of(get_pkg_class(package)(spack.spec.Spec(package)))


def tests_of(package: str, virtuals: list[str]) -> dict[str, list[str]]:
    recipe = get_pkg_class(package)

    def callbacks(phase: str) -> list[str]:
        names = getattr(recipe, f"{phase}_time_test_callbacks", None) or ()
        return sorted(name for name in names if hasattr(recipe, name))

    standalone = (
        f"{owner.__name__}.{name}"
        for owner in (recipe, *map(get_pkg_class, virtuals))
        for name in stand_alone_tests(owner)
    )
    return {
        "build": callbacks("build"),
        "install": callbacks("install"),
        "standalone": sorted(standalone),
    }
