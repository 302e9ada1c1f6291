"""Packages with no code, which only name other packages."""

from spack.package import Builder, PackageBase, Prefix, Spec, build_system, register_builder

NAME = "bundle"


@register_builder(NAME)
class BundleBuilder(Builder):
    """Leaves the prefix empty."""

    phases = ("install",)

    def install(self, pkg: PackageBase, spec: Spec, prefix: Prefix) -> None:
        """A bundle has no files of its own."""


class BundlePackage(PackageBase):
    """A set of dependencies under one name."""

    has_code = False

    build_system(NAME)
    default_buildsystem = NAME
    build_system_class = "BundlePackage"
