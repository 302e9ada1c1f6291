"""Projects that ship a makefile."""

from spack.package import PackageBase, Prefix, Spec, build_system, depends_on, register_builder

from ._make import MAKE_ATTRIBUTES, MakeBuilder


class MakefilePackage(PackageBase):
    """A project built by `make`, after an optional `edit` of its makefile."""

    build_system_class = "MakefilePackage"
    default_buildsystem = "makefile"

    build_system("makefile")
    depends_on("gmake", type="build", when="build_system=makefile")


@register_builder("makefile")
class MakefileBuilder(MakeBuilder):
    """Runs `edit`, `make` and `make install`."""

    phases = ("edit", "build", "install")
    package_methods = ("check", "installcheck")
    package_attributes = MAKE_ATTRIBUTES

    def edit(self, pkg: PackageBase, spec: Spec, prefix: Prefix) -> None:
        """Adapt the makefile to this build. Most need nothing."""
