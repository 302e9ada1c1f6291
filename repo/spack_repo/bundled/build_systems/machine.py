"""Software that this repository uses from the machine and cannot build."""

from spack.package import InstallError, Package, Prefix, Spec


class MachinePackage(Package):
    """A package that declares no versions, so that only an external can stand for it."""

    has_code = False

    def install(self, spec: Spec, prefix: Prefix) -> None:
        """Reached only by a request for an exact version that is not on the machine."""
        raise InstallError(
            f"the bundled repository cannot build {self.name}; "
            f"install it on this machine and run `spkg external find {self.name}`"
        )
