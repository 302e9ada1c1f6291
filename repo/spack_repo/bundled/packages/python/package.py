from typing import Any, List

from spack.package import *
from spack_repo.bundled.build_systems.machine import MachinePackage
from spack_repo.bundled.build_systems.tool import BuildTool


class Python(BuildTool, MachinePackage):
    """The Python interpreter of this machine, which spkg itself needs."""

    homepage = "https://www.python.org"

    executables = ["^python3$"]
    version_pattern = r"Python (\d+\.\d+\.\d+)"

    @classmethod
    def filter_detected_exes(cls, folder: str, exes: List[str]) -> List[str]:
        return exes

    @classmethod
    def determine_variants(cls, exes: List[str], version: str) -> Any:
        # Behind a shim or a virtual environment lies the real installation.
        prefix = Executable(exes[0])("-c", "import sys; print(sys.base_prefix)", output=str)
        return "", {"prefix": prefix.strip()}

    @property
    def command(self) -> Executable:
        return Executable(self.prefix.bin.python3)

    def setup_dependent_package(self, module: Any, dependent_spec: Spec) -> None:
        module.python = self.command
