//! Facts about the machine: its platform, its compilers and where files go.
