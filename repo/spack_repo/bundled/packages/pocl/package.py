from spack.package import *
from spack_repo.bundled.build_systems.machine import MachinePackage


class Pocl(MachinePackage):
    """OpenCL on the CPU, as installed on this machine with its libOpenCL and headers."""

    homepage = "https://portablecl.org"

    provides("opencl@:3.0")
