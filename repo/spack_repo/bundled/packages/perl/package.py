from spack.package import *
from spack_repo.bundled.build_systems.generic import Package
from spack_repo.bundled.build_systems.tool import BuildTool


class Perl(BuildTool, Package):
    """The Perl interpreter, with its core modules."""

    homepage = "https://www.perl.org"
    url = "http://www.cpan.org/src/5.0/perl-5.40.2.tar.gz"

    executables = ["^perl$"]
    version_pattern = r"This is perl.*\(v([\d.]+)\)"
    commands = ("perl",)

    version("5.40.2", sha256="10d4647cfbb543a7f9ae3e5f6851ec49305232ea7621aed24c7cfbb0bef4b70d")

    depends_on("c", type="build")
    depends_on("gmake", type="build")

    def install(self, spec: Spec, prefix: Prefix) -> None:
        Executable("./Configure")("-des", f"-Dprefix={prefix}", f"-Dcc={env['CC']}", "-Dusethreads")
        make()
        make("install", parallel=False)
