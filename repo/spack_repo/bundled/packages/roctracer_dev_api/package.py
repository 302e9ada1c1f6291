from spack.package import *
from spack_repo.bundled.build_systems.generic import Package
from spack_repo.bundled.build_systems.rocm_component import (
    ROCmComponent,
    release_versions,
)


class RoctracerDevApi(ROCmComponent, Package):
    """The headers of ROCm's tracing interface, without the library."""

    homepage = "https://github.com/ROCm-Developer-Tools/roctracer"

    release_versions("roctracer-dev-api")

    @property
    def extension_headers(self) -> str:
        """The folder that dependents take as PROF_API_HEADER_PATH."""
        return str(self.prefix.roctracer.include.ext)

    def install(self, spec: Spec, prefix: Prefix) -> None:
        install_tree("inc", prefix.roctracer.include)
