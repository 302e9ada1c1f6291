"""The build systems of Spack's core, for repositories that bring none.

Where the bundled repository has a builder, that does the work. The package classes here declare
only what their day's did: none depends on gmake, for example, since `make` came from the machine.
"""
