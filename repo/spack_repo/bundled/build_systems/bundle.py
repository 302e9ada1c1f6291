"""Packages with no code, which only name other packages."""

from spack.package import Builder, PackageBase, Prefix, Spec, build_system, register_builder


class BundlePackage(PackageBase):
    """A set of dependencies under one name."""

    build_system_class = "BundlePackage"
    default_buildsystem = "bundle"
    has_code = False

    build_system("bundle")


@register_builder("bundle")
class BundleBuilder(Builder):
    """Leaves the prefix empty."""

    phases = ("install",)

    def install(self, pkg: PackageBase, spec: Spec, prefix: Prefix) -> None:
        """A bundle has no files of its own."""
