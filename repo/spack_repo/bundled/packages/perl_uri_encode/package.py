from spack.package import *
from spack_repo.bundled.build_systems.perl import PurePerlPackage


class PerlUriEncode(PurePerlPackage):
    """URI::Encode, which writes and reads percent escapes."""

    homepage = "https://github.com/mithun/perl-uri-encode"
    url = "https://cpan.metacpan.org/authors/id/M/MI/MITHUN/URI-Encode-v1.1.1.tar.gz"

    version("1.1.1", sha256="4bb9ce4e7016c0138cf9c2375508595286efa1c8dc15b45baa4c47281c08243b")
