"""`spkg python`: the part of Spack's Python interface that scripts use, and how they are run."""
