"""The phases shared by every build system that ends in `make` and `make install`."""

from typing import Any, List, Sequence

from spack.package import (
    BuilderWithDefaults,
    PackageBase,
    Prefix,
    Spec,
    execute_install_time_tests,
    run_after,
    working_dir,
)

#: What a recipe may set on its package class to steer a `MakeBuilder`.
MAKE_ATTRIBUTES = (
    "build_directory",
    "build_targets",
    "install_targets",
    "build_time_test_callbacks",
    "install_time_test_callbacks",
    "archive_files",
)


class MakeBuilder(BuilderWithDefaults):
    """Builds, tests and installs by running targets in `build_directory`."""

    build_targets: List[str] = []
    install_targets: List[str] = ["install"]
    build_time_test_callbacks = ["check"]
    install_time_test_callbacks = ["installcheck"]

    @property
    def build_directory(self) -> Any:
        """Where the makefile is."""
        return self.pkg.stage.source_path

    def run_targets(self, targets: Sequence[str]) -> None:
        """Run the build tool on `targets`."""
        with working_dir(self.build_directory):
            self.pkg.module.make(*targets)

    def run_optional_targets(self, *targets: str) -> None:
        """Run those of `targets` that the project defines."""
        with working_dir(self.build_directory):
            for target in targets:
                self.pkg._if_make_target_execute(target)

    def build(self, pkg: PackageBase, spec: Spec, prefix: Prefix) -> None:
        """Make `build_targets`."""
        self.run_targets(self.build_targets)

    def install(self, pkg: PackageBase, spec: Spec, prefix: Prefix) -> None:
        """Make `install_targets`."""
        self.run_targets(self.install_targets)

    def check(self) -> None:
        """The project's tests of its build tree."""
        self.run_optional_targets("test", "check")

    def installcheck(self) -> None:
        """The project's tests of what it installed."""
        self.run_optional_targets("installcheck")

    @run_after("build")
    def _test_build_tree(self) -> None:
        if self.pkg.run_tests and self.build_time_test_callbacks:
            self.pkg.tester.phase_tests(self, "build", self.build_time_test_callbacks)

    @run_after("install")
    def _test_installation(self) -> None:
        execute_install_time_tests(self)
