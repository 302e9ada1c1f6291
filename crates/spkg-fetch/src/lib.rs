//! Mirrors, downloads, git, checksums, unpacking and patching.
