"""What recipes once found in Spack itself: build systems, and modules beyond `spack.package`."""
