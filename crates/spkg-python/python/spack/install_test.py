"""What recipes use to check a build, under `install --test`."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from spack import tty
from spack.error import InstallError, SpackError
from spack.util.copying import copy, install_tree
from spack.util.executable import Executable
from spack.util.files import mkdirp, working_dir
from spack.util.prefix import Prefix
from spack.util.search import find


class SkipTest(Exception):
    """Raised by a test that cannot run here."""


class TestFailure(SpackError):
    """One or more parts of a package's tests failed."""


class PackageTest:
    """Runs a package's test callbacks, and gives them folders to work in."""

    def __init__(self, pkg: Any) -> None:
        self.pkg = pkg
        self.failures: list[str] = []

    @property
    def stage(self) -> Prefix:
        return Prefix(self.pkg.stage.path).join("spack-test")

    @property
    def current_test_cache_dir(self) -> Prefix:
        """A copy of what `cache_extra_test_sources` kept."""
        return self.stage.cache.join(self.pkg.name)

    @property
    def current_test_data_dir(self) -> Prefix:
        """A copy of the `test` folder beside the recipe."""
        return self.stage.data.join(self.pkg.name)

    def test_dir_for_spec(self, _spec: object) -> Prefix:
        return self.stage

    def phase_tests(self, builder: Any, phase_name: str, method_names: Iterable[str]) -> None:
        """Calls each named method of the builder or the package. Fails if any part of one did."""
        for name in method_names:
            test = getattr(builder, name, None) or getattr(self.pkg, name, None)
            if test is None:
                self.failures.append(f"{name}: the recipe does not define it")
                continue
            if name.startswith("test_"):
                self._copy_inputs()
            tty.msg(f"RUN-TESTS: {phase_name}-time tests [{name}]")
            try:
                test()
            except SkipTest as reason:
                print(f"SKIPPED: {name}: {reason}")
        if self.failures:
            raise TestFailure(f"tests of {self.pkg.name} failed", "\n    ".join(self.failures))

    def _copy_inputs(self) -> None:
        for source, destination in (
            (install_test_root(self.pkg), self.current_test_cache_dir),
            (os.path.join(self.pkg.package_dir, "test"), self.current_test_data_dir),
        ):
            if os.path.isdir(source) and not os.path.exists(destination):
                install_tree(source, destination)


@contextlib.contextmanager
def test_part(
    pkg: Any, test_name: str, purpose: str, work_dir: str | None = ".", verbose: bool = False
) -> Iterator[None]:
    """One part of a test. If it fails, the other parts still run, and then the test fails."""
    tty.msg(f"test: {test_name}: {purpose}")
    try:
        with working_dir(work_dir or ".", create=True):
            yield
    except SkipTest as reason:
        print(f"SKIPPED: {test_name}: {reason}")
    except Exception as error:
        print(f"FAILED: {test_name}: {error}")
        pkg.tester.failures.append(f"{test_name}: {error}")
    else:
        print(f"PASSED: {test_name}")


def install_test_root(pkg: Any) -> str:
    """Where the prefix keeps the sources of its tests."""
    return os.path.join(pkg.metadata_dir, "test")


def cache_extra_test_sources(pkg: Any, srcs: str | Iterable[str]) -> None:
    """Keeps files or folders, given relative to the sources, under `install_test_root`."""
    for relative in [srcs] if isinstance(srcs, str) else srcs:
        source = os.path.join(pkg.stage.source_path, relative)
        if os.path.isabs(relative) or not os.path.exists(source):
            raise InstallError(f"`{relative}` is not a relative path to one of the sources")
        destination = os.path.join(install_test_root(pkg), relative)
        mkdirp(os.path.dirname(destination))
        (install_tree if os.path.isdir(source) else copy)(source, destination)


def check_outputs(expected: str | Iterable[str], actual: str) -> None:
    """Fails unless each regular expression matches somewhere in `actual`."""
    patterns = [expected] if isinstance(expected, str) else expected
    missing = [pattern for pattern in patterns if not re.search(pattern, actual)]
    if missing:
        raise RuntimeError(f"{missing} not found in the output:\n{actual}")


def get_escaped_text_output(filename: str) -> list[str]:
    """A file's lines as patterns for `check_outputs`."""
    with open(filename, encoding="utf-8") as file:
        return list(map(re.escape, file.read().split("\n")))


def find_required_file(
    root: str, filename: str, expected: int = 1, recursive: bool = True
) -> str | list[str]:
    """The path, or the `expected` paths, of a file. Any other number of matches skips the test."""
    found = find(root, filename, recursive)
    if len(found) != expected:
        raise SkipTest(f"{root} holds {len(found)} files named {filename}, not {expected}")
    return found[0] if expected == 1 else found


def compile_c_and_execute(source_file: str, include_flags: list[str], link_flags: list[str]) -> str:
    """Builds a C program as `check` in the current folder, and returns what it prints."""
    Executable("cc")(*include_flags, source_file, "-o", "check", *link_flags)
    return str(Executable("./check")(output=str))


def compare_output(current_output: str, blessed_output: str) -> None:
    """Fails unless the two texts are the same."""
    if current_output != blessed_output:
        raise RuntimeError(f"the output is\n{current_output}\nbut should be\n{blessed_output}")


def compare_output_file(current_output: str, blessed_output_file: str) -> None:
    """Fails unless the text is the file's content."""
    with open(blessed_output_file, encoding="utf-8") as file:
        compare_output(current_output, file.read())
