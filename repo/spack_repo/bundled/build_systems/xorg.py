"""Parts of the X Window System."""

from spack.package import depends_on

from .autotools import AutotoolsPackage

#: The start of every archive's address.
XORG = "https://www.x.org/archive/individual/"


class XorgAutotoolsPackage(AutotoolsPackage):
    """A release archive of X.Org, which finds the other parts through pkg-config."""

    homepage = "https://www.x.org"

    depends_on("c", type="build")
    depends_on("pkgconfig", type="build")
