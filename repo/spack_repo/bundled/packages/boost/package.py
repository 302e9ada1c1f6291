from spack.package import *
from spack_repo.bundled.build_systems.generic import Package


class Boost(Package):
    """The headers of the Boost C++ libraries, and the compiled part of Program Options."""

    homepage = "https://www.boost.org"

    version(
        "1.83.0",
        url="https://archives.boost.io/release/1.83.0/source/boost_1_83_0.tar.bz2",
        sha256="6478edfe2f3305127cffe8caf73ea0176c53769f4bf1585be237eb30798c3b8e",
    )

    depends_on("c", type="build")
    depends_on("cxx", type="build")

    def install(self, spec: Spec, prefix: Prefix) -> None:
        toolset = "gcc" if spec["cxx"].name == "gcc" else "clang"
        Executable("./bootstrap.sh")(
            f"--with-toolset={toolset}", "--with-libraries=program_options"
        )
        jobs = determine_number_of_jobs(parallel=self.parallel)
        Executable("./b2")(f"-j{jobs}", f"--prefix={prefix}", "cxxflags=-fPIC", "install")
