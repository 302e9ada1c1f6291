from spack.package import *
from spack_repo.bundled.build_systems.generic import Package
from spack_repo.bundled.build_systems.tool import BuildTool


class Cmake(BuildTool, Package):
    """The CMake build system generator."""

    homepage = "https://cmake.org"
    url = "https://github.com/Kitware/CMake/releases/download/v3.27.9/cmake-3.27.9.tar.gz"

    executables = ["^cmake$"]
    version_pattern = r"cmake version ([\d.]*\d)"
    commands = ("cmake", "ctest")

    version("3.27.9", sha256="609a9b98572a6a5ea477f912cffb973109ed4d0a6a6b3f9e2353d2cdc048708e")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("gmake", type="build")

    def install(self, spec: Spec, prefix: Prefix) -> None:
        jobs = determine_number_of_jobs(parallel=self.parallel)
        # Builds download nothing, so this CMake needs no TLS.
        settings = ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_USE_OPENSSL=OFF", "-DBUILD_TESTING=OFF"]
        Executable("./bootstrap")(f"--prefix={prefix}", f"--parallel={jobs}", "--", *settings)
        make()
        make("install")
