from spack.package import *
from spack_repo.bundled.build_systems.generic import Package


class OpenclHeaders(Package):
    """The Khronos headers of the OpenCL C interface."""

    homepage = "https://github.com/KhronosGroup/OpenCL-Headers"

    # Dependents ask for the version of the standard, not for the date of the archive.
    version(
        "3.0",
        url="https://github.com/KhronosGroup/OpenCL-Headers/archive/v2024.10.24.tar.gz",
        sha256="159f2a550592bae49859fee83d372acd152328fdf95c0dcd8b9409f8fad5db93",
    )

    def install(self, spec: Spec, prefix: Prefix) -> None:
        install_tree("CL", prefix.include.CL)
