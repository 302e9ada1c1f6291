"""Perl modules."""

from spack.package import EnvironmentModifications, Package, Prefix, Spec, depends_on, install_tree


class PurePerlPackage(Package):
    """A module without compiled parts, installed by copying its `lib` folder."""

    depends_on("perl", type="run")

    def install(self, spec: Spec, prefix: Prefix) -> None:
        """Copy the module."""
        install_tree("lib", prefix.lib.perl5)

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        """Let Perl find the module."""
        env.prepend_path("PERL5LIB", self.prefix.lib.perl5)

    def setup_dependent_build_environment(
        self, env: EnvironmentModifications, dependent_spec: Spec
    ) -> None:
        """Let Perl find the module."""
        self.setup_run_environment(env)
