"""What recipes use to check a build or an installation, under `install --test` and `test run`."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from types import FunctionType
from typing import Any, NamedTuple

from spack import tty
from spack.error import InstallError, SpackError
from spack.multimethod import MultiMethod
from spack.util.copying import copy, install_tree
from spack.util.executable import Executable
from spack.util.files import mkdirp, working_dir
from spack.util.prefix import Prefix
from spack.util.search import find
from spkg_runtime.failure import describe_failure

#: In the stage, and then in the prefix's metadata.
_INSTALL_TEST_LOG = "install-time-test-log.txt"


class SkipTest(Exception):
    """Raised by a test that cannot run here."""


class TestFailure(SpackError):
    """One or more parts of a package's tests failed."""


class Part(NamedTuple):
    """How a test, or a part of one, ended."""

    name: str
    status: str
    reason: str


class PackageTest:
    """Keeps the outcome of a package's tests, and gives them folders to work in.

    Recipes know it both as `tester` and as `test_suite`. Outside a suite it works in the stage.
    """

    def __init__(self, pkg: Any) -> None:
        self.pkg = pkg
        self.parts: list[Part] = []
        self.fail_fast = False
        self.stage = self.folder = Prefix(pkg.stage.path).join("spack-test")
        #: The package, or the virtual, whose tests are running.
        self._owner: str = pkg.name

    @property
    def current_test_cache_dir(self) -> Prefix:
        """A copy of what `cache_extra_test_sources` kept."""
        return self.folder.cache.join(self._owner)

    @property
    def current_test_data_dir(self) -> Prefix:
        """A copy of the `test` folder beside the recipe."""
        return self.folder.data.join(self._owner)

    def test_dir_for_spec(self, _spec: object) -> Prefix:
        return self.folder

    def record(self, name: str, status: str, reason: str = "") -> None:
        """Notes how a part ended, and logs it in the form that Spack's reporters look for."""
        part = Part(f"{type(self.pkg).__name__}::{name}", status, reason)
        self.parts.append(part)
        print(": ".join(filter(None, (status, part.name, reason))))

    def phase_tests(self, builder: Any, phase_name: str, method_names: Iterable[str]) -> None:
        """Calls each named method of the builder or the package. Fails if any part of one did."""
        with _output_copied_to(os.path.join(self.pkg.stage.path, _INSTALL_TEST_LOG)):
            spec = self.pkg.spec
            tty.msg(f"Testing package {spec.name}-{spec.version}-{spec.dag_hash(7)}")
            tty.msg(f"Running {phase_name}-time tests")
            for name in method_names:
                self._run_phase_test(builder, phase_name, name)
        failed = [f"{it.name}: {it.reason}" for it in self.parts if it.status == "FAILED"]
        if failed:
            raise TestFailure(f"tests of {self.pkg.name} failed", "\n    ".join(failed))

    def _run_phase_test(self, builder: Any, phase_name: str, name: str) -> None:
        test = getattr(builder, name, None) or getattr(self.pkg, name, None)
        if test is None:
            self.record(name, "FAILED", "the recipe does not define it")
            return
        if name.startswith("test_"):
            self.take_inputs_of(type(self.pkg))
        tty.msg(f"RUN-TESTS: {phase_name}-time tests [{name}]")
        try:
            test()
        except SkipTest as reason:
            self.record(name, "SKIPPED", str(reason))

    def take_inputs_of(self, owner: Any) -> None:
        """Copies the files for the tests of a class: the package's own, or that of a virtual."""
        self._owner = owner.name
        copies = {os.path.join(owner.package_dir, "test"): self.current_test_data_dir}
        if owner is type(self.pkg):
            copies[install_test_root(self.pkg)] = self.current_test_cache_dir
        for source, destination in copies.items():
            if os.path.isdir(source) and not os.path.exists(destination):
                install_tree(source, destination)


@contextlib.contextmanager
def _output_copied_to(path: str) -> Iterator[None]:
    """Appends to `path` what the block adds to the build's log, which is standard output."""
    log = "/proc/self/fd/1"
    start = os.fstat(1).st_size
    try:
        yield
    finally:
        if os.path.isfile(log):
            sys.stdout.flush()
            with open(log, "rb") as source, open(path, "ab") as copied:
                source.seek(start)
                shutil.copyfileobj(source, copied)


def stand_alone_tests(package_class: Any) -> dict[str, Any]:
    """The `test_*` methods of a class, in the order of their names."""
    members = {
        name: member
        for base in reversed(package_class.__mro__)
        for name, member in vars(base).items()
        if name.startswith("test_")
    }
    methods = (FunctionType, MultiMethod)
    return {name: members[name] for name in sorted(members) if isinstance(members[name], methods)}


@contextlib.contextmanager
def test_part(
    pkg: Any, test_name: str, purpose: str | None, work_dir: str | None = ".", verbose: bool = False
) -> Iterator[None]:
    """One part of a test. If it fails, the other parts still run, and then the test fails."""
    tester = pkg.tester
    first_inner = len(tester.parts)
    tty.msg(f"test: {test_name}: {purpose or 'unspecified purpose'}")
    status, reason = "PASSED", ""
    try:
        with working_dir(work_dir or ".", create=True):
            yield
    except SkipTest as skip:
        status, reason = "SKIPPED", str(skip)
    except TestFailure as failure:  # It comes from a part inside this one, which has said more.
        status, reason = "FAILED", str(failure)
    except (Exception, SystemExit) as error:
        described = describe_failure(error)
        status, reason = "FAILED", described["message"] or described["kind"]
        for frame in described["traceback"]:
            print("{file}:{line}: {text}".format_map(frame))
    inner = {part.status for part in tester.parts[first_inner:]}
    if "FAILED" in inner:
        status = "FAILED"
    elif inner == {"SKIPPED"} and status == "PASSED":
        status = "SKIPPED"
    tester.record(test_name, status, reason)
    if status == "FAILED" and tester.fail_fast:
        raise TestFailure(f"{test_name} failed")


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
