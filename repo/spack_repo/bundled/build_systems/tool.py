"""Programs that builds run, and that a machine often has already."""

import os
import re
from typing import Any, List, Optional, Sequence

from spack.package import Executable, PackageBase, ProcessError, Spec


def reported_version(program: str, argument: str, pattern: str) -> Optional[str]:
    """The first group of `pattern` in what `program argument` prints, if it runs and matches."""
    try:
        output = Executable(program)(argument, output=str, error=str, timeout=60)
    except ProcessError:
        return None
    found = re.search(pattern, output or "")
    return found.group(1) if found else None


class BuildTool(PackageBase):
    """A tool that is used from the machine when one of `executables` is on PATH."""

    tags: Sequence[str] = ["build-tools"]

    #: Finds the version in the output of `version_argument`.
    version_pattern = r"(\d+(?:\.\d+)+)"
    version_argument = "--version"

    #: Programs in `bin` that dependents' recipes can call as globals.
    commands: Sequence[str] = ()

    @classmethod
    def filter_detected_exes(cls, folder: str, exes: List[str]) -> List[str]:
        """Builds call `PREFIX/bin/NAME`, which a version manager's shims do not provide."""
        return exes if os.path.basename(os.path.normpath(folder)) == "bin" else []

    @classmethod
    def determine_version(cls, exe: str) -> Optional[str]:
        """The version of a program found on the machine, or None if it is another's."""
        return reported_version(exe, cls.version_argument, cls.version_pattern)

    def setup_dependent_package(self, module: Any, dependent_spec: Spec) -> None:
        """Define `commands` in a dependent's recipe."""
        for name in self.commands:
            setattr(module, name, Executable(self.prefix.bin.join(name)))
