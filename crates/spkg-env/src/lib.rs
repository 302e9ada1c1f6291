//! Environments: spack.yaml and spack.lock.
