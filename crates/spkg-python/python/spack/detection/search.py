"""Finds installations of a package, through its recipe's own detection methods."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import time
from collections.abc import Iterator
from typing import Any

from spack.detection import folders, rocm_trees
from spack.repo import get_pkg_class
from spack.spec import Spec
from spack.util import executable
from spkg_runtime.failure import describe_failure

_SECONDS_FOR_ONE_FOLDER = 60


class Timeout(BaseException):
    """Not an `Exception`, which detection methods are apt to swallow."""


@contextlib.contextmanager
def _time_limit(folder: str) -> Iterator[None]:
    def give_up(*_: Any) -> None:
        raise Timeout(f"the programs in {folder} took over {_SECONDS_FOR_ONE_FOLDER} s to answer")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(_SECONDS_FOR_ONE_FOLDER)
    # The alarm reaches only the main thread.
    executable.deadlines.append(time.monotonic() + _SECONDS_FOR_ONE_FOLDER + 1)
    try:
        yield
    finally:
        signal.alarm(0)
        executable.deadlines.pop()


class Search:
    """One search for one package."""

    def __init__(self, package: str) -> None:
        self.recipe = get_pkg_class(package)
        self.specs: list[Any] = []
        self.failures: list[dict[str, Any]] = []

    def run(self, hints: list[str] | None) -> list[Any]:
        if rocm_trees.TAG in getattr(self.recipe, "tags", ()):
            self.as_part_of_rocm(hints)
        else:
            self.by_files(hints)
        return self.specs

    def as_part_of_rocm(self, hints: list[str] | None) -> None:
        self.trust_release_markers()
        trees = rocm_trees.trees(hints)
        self.by_files([prefix for tree in trees for prefix in rocm_trees.prefixes_in(tree)])
        self.by_files(hints)
        for prefix in [*trees, *(["/usr"] if hints is None else hints)]:
            release = rocm_trees.release_by_traces(self.recipe.name, prefix)
            if release and all(str(found.version) != release for found in self.specs):
                self.add(Spec.from_detection(f"{self.recipe.name}@{release}"), prefix)

    def trust_release_markers(self) -> None:
        """Let the release of a tree or Debian package outrank what the recipe reads in a name."""
        own = getattr(self.recipe, "determine_version", lambda path: None)
        is_compiler = "compiler" in self.recipe.tags  # These also decide which files are theirs.

        def determine_version(path: str) -> Any:
            if is_compiler and not own(path):
                return None
            return rocm_trees.release_of(path) or own(path)

        self.recipe.determine_version = staticmethod(determine_version)

    def by_files(self, hints: list[str] | None) -> None:
        if _patterns(self.recipe, "executables"):
            for folder in folders.for_programs(hints):
                self.in_folder(folder, _patterns(self.recipe, "executables"), ("bin",))
        if _patterns(self.recipe, "libraries"):
            for folder in folders.for_libraries(hints):
                self.in_folder(folder, _patterns(self.recipe, "libraries"), ("lib", "lib64"))

    def in_folder(self, folder: str, patterns: list[str], markers: tuple[str, ...]) -> None:
        wanted = re.compile("|".join(patterns))
        names = filter(wanted.search, folders.files_in(folder))
        paths = [os.path.join(folder, name) for name in names]
        paths = [path for path in paths if not folders.is_foreign(path)]
        if not paths:
            return
        try:
            with _time_limit(folder):
                found = self.recipe.determine_spec_details(folder, paths) or []
            for spec in found if isinstance(found, (list, tuple)) else [found]:
                self.add(spec, folders.prefix_of(folder, markers))
        except (Exception, Timeout) as error:
            self.failures.append(describe_failure(error))

    def add(self, spec: Any, prefix: str) -> None:
        try:
            if hasattr(self.recipe, "validate_detected_spec"):
                self.recipe.validate_detected_spec(spec, spec.extra_attributes)
        except Exception as error:
            failure = describe_failure(error)
            failure["message"] = f"{spec} in {prefix} is left out: {failure['message']}"
            self.failures.append(failure)
            return
        spec.external_path = os.path.normpath(spec.external_path or prefix)
        if spec not in self.specs:  # Of two that nothing tells apart, the first counts.
            self.specs.append(spec)


def _patterns(recipe: Any, attribute: str) -> list[str]:
    patterns = getattr(recipe, attribute, None)
    if isinstance(patterns, str):
        return [patterns]
    return list(patterns) if isinstance(patterns, (list, tuple)) else []
