from spack.package import *
from spack_repo.bundled.build_systems.perl import PurePerlPackage


class PerlFileWhich(PurePerlPackage):
    """File::Which, which finds programs on PATH."""

    homepage = "https://metacpan.org/pod/File::Which"
    url = "http://search.cpan.org/CPAN/authors/id/P/PL/PLICEASE/File-Which-1.27.tar.gz"

    version("1.27", sha256="3201f1a60e3f16484082e6045c896842261fc345de9fb2e620fd2a2c7af3a93a")
