from typing import Any

from spack.package import *

from spack_repo.bundled.build_systems.machine import MachinePackage
from spack_repo.bundled.build_systems.tool import BuildTool


class Python(BuildTool, MachinePackage):
    """The Python interpreter of this machine, which spkg itself needs."""

    homepage = "https://www.python.org"

    executables = ["^python3$"]
    version_pattern = r"Python (\d+\.\d+\.\d+)"

    @property
    def command(self) -> Executable:
        return Executable(self.prefix.bin.python3)

    def setup_dependent_package(self, module: Any, dependent_spec: Spec) -> None:
        module.python = self.command
