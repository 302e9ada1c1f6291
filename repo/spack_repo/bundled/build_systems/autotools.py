"""Projects configured by a GNU-style `configure` script."""

import os
from typing import Any, Callable, Dict, List, Optional, Tuple, Union

from spack.package import (
    EnvironmentModifications,
    Executable,
    InstallError,
    ModuleChangePropagator,
    PackageBase,
    Prefix,
    Spec,
    build_system,
    create_builder,
    depends_on,
    find,
    force_remove,
    register_builder,
    run_after,
    run_before,
    which,
    working_dir,
)

from ._make import MAKE_ATTRIBUTES, MakeBuilder

#: What follows `--with-NAME=`: a function of NAME, or "prefix" for that dependency's prefix.
OptionValue = Union[Callable[[str], Any], str, None]

#: The variables of `configure` that take each kind of flags, where not its name in capitals.
_FLAG_VARIABLES = {"ldlibs": ["LIBS"], "fflags": ["FFLAGS", "FCFLAGS"]}


def _features(pkg: PackageBase, name: str, variant: str) -> List[Tuple[str, bool]]:
    """Each feature that a variant controls, and whether it is on."""
    if not pkg.has_variant(variant):
        raise KeyError(f"{pkg.name} has no variant `{variant}`")
    chosen = pkg.spec.variants.get(variant)
    if chosen is None:
        return []
    if isinstance(chosen.value, bool):
        return [(name, chosen.value)]
    allowed = pkg.get_variant(variant).values
    features = getattr(allowed, "feature_values", None) or allowed
    return [(str(one), pkg.spec.satisfies(f"{variant}={one}")) for one in features]


class AutotoolsPackage(PackageBase):
    """A project built by `configure`, `make` and `make install`. Recipes define `configure_args`.

    If the sources lack `configure`, the recipe must depend on autoconf, automake and libtool.
    """

    build_system_class = "AutotoolsPackage"
    default_buildsystem = "autotools"

    build_system("autotools")
    depends_on("gmake", type="build", when="build_system=autotools")

    def flags_to_build_system_args(self, flags: Dict[str, List[str]]) -> None:
        """Take the flags that a `flag_handler` sends to the build system."""
        self.configure_flag_args = [
            f"{variable}={' '.join(words)}"
            for kind, words in flags.items()
            for variable in _FLAG_VARIABLES.get(kind, [kind.upper()])
            if words
        ]

    def with_or_without(self, *args: Any, **kwargs: Any) -> Any:
        """See `AutotoolsBuilder.with_or_without`."""
        builder: Any = create_builder(self)
        return builder.with_or_without(*args, **kwargs)

    def enable_or_disable(self, *args: Any, **kwargs: Any) -> Any:
        """See `AutotoolsBuilder.enable_or_disable`."""
        builder: Any = create_builder(self)
        return builder.enable_or_disable(*args, **kwargs)


@register_builder("autotools")
class AutotoolsBuilder(MakeBuilder):
    """Runs `autoreconf` if needed, then `configure`, `make` and `make install`."""

    phases = ("autoreconf", "configure", "build", "install")
    package_methods = ("configure_args", "check", "installcheck")
    package_attributes = (
        *MAKE_ATTRIBUTES,
        "autoreconf_extra_args",
        "autoreconf_search_path_args",
        "configure_abs_path",
        "configure_directory",
        "force_autoreconf",
        "install_libtool_archives",
    )

    #: Generate `configure` even if the sources have one.
    force_autoreconf = False
    autoreconf_extra_args: List[str] = []
    #: Keep `.la` files, which make dependents link more than they need.
    install_libtool_archives = False

    @property
    def configure_directory(self) -> Any:
        """The folder of `configure`, absolute or within the sources."""
        return self.pkg.stage.source_path

    @property
    def configure_abs_path(self) -> str:
        """The `configure` script."""
        return os.path.join(self.pkg.stage.source_path, self.configure_directory, "configure")

    @property
    def build_directory(self) -> Any:
        """Where `configure` runs: beside itself, unless the recipe says otherwise."""
        return os.path.dirname(self.configure_abs_path)

    @property
    def archive_files(self) -> List[str]:
        """Files to keep with the build's log."""
        return [os.path.join(self.build_directory, "config.log")]

    @property
    def autoreconf_search_path_args(self) -> List[str]:
        """`-I` for the macros of each build dependency; the machine's own come last."""
        tools = sorted(self.spec.dependencies(deptype="build"), key=lambda tool: tool.external)
        folders = dict.fromkeys(str(tool.prefix.share.aclocal) for tool in tools)
        # aclocal knows its own folder, and would let it hide the project's macros if it were named.
        for automake in self.spec.dependencies("automake"):
            folders.pop(str(automake.prefix.share.aclocal), None)
        return [word for folder in folders if os.path.isdir(folder) for word in ("-I", folder)]

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        """Let `configure` run as root, as it does in containers."""
        env.set("FORCE_UNSAFE_CONFIGURE", "1")

    @run_before("autoreconf")
    def _discard_shipped_configure(self) -> None:
        if self.force_autoreconf:
            force_remove(self.configure_abs_path)

    def autoreconf(self, pkg: PackageBase, spec: Spec, prefix: Prefix) -> None:
        """Generate `configure` if it is missing."""
        if os.path.exists(self.configure_abs_path):
            return
        if not spec.dependencies("autoconf"):
            raise InstallError(
                f"{self.configure_abs_path} does not exist, and the recipe of {pkg.name} "
                "does not depend on autoconf, automake and libtool to generate it"
            )
        options = [*self.autoreconf_search_path_args, *self.autoreconf_extra_args]
        with working_dir(os.path.dirname(self.configure_abs_path)):
            which("autoreconf", required=True)("--install", "--verbose", "--force", *options)

    @run_after("autoreconf")
    def _publish_configure(self) -> None:
        """Recipes with a `configure` phase of their own call the script as a global."""
        recipe_globals = ModuleChangePropagator(self.pkg)
        recipe_globals.configure = Executable(self.configure_abs_path)
        recipe_globals.propagate_changes_to_mro()

    def configure_args(self) -> List[str]:
        """The project's own arguments."""
        return []

    def configure(self, pkg: PackageBase, spec: Spec, prefix: Prefix) -> None:
        """Run `configure`."""
        flags = getattr(pkg, "configure_flag_args", [])
        arguments = [*flags, f"--prefix={prefix}", *self.configure_args()]
        with working_dir(self.build_directory, create=True):
            Executable(self.configure_abs_path)(*arguments)

    def build(self, pkg: PackageBase, spec: Spec, prefix: Prefix) -> None:
        """Make `build_targets`, with whole commands in the log."""
        self.run_targets(["V=1", *self.build_targets])

    @run_after("install")
    def _drop_libtool_archives(self) -> None:
        if not self.install_libtool_archives:
            force_remove(*find(str(self.pkg.prefix), "*.la"))

    def with_or_without(
        self, name: str, activation_value: OptionValue = None, variant: Optional[str] = None
    ) -> List[str]:
        """`--with-X` or `--without-X` for a Boolean variant, or for each value of another."""
        return self._options("with", "without", name, activation_value, variant)

    def enable_or_disable(
        self, name: str, activation_value: OptionValue = None, variant: Optional[str] = None
    ) -> List[str]:
        """`--enable-X` or `--disable-X` for a Boolean variant, or for each value of another."""
        return self._options("enable", "disable", name, activation_value, variant)

    def _options(
        self, yes: str, no: str, name: str, value: OptionValue, variant: Optional[str]
    ) -> List[str]:
        def option(feature: str, on: bool) -> str:
            # A recipe can spell one option itself, in a method such as `with_or_without_mpi`.
            for owner in (self, self.pkg):
                spell = getattr(owner, f"{yes}_or_{no}_{feature}", None)
                if spell:
                    return spell(on)
            if not on:
                return f"--{no}-{feature}"
            text = value(feature) if callable(value) else value and self.spec[feature].prefix
            return f"--{yes}-{feature}={text}" if text else f"--{yes}-{feature}"

        return [option(*feature) for feature in _features(self.pkg, name, variant or name)]
