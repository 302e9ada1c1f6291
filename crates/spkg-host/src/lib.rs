//! Facts about the machine: its platform, its compilers, and where spkg's files go.

mod atomic;
mod detect;
mod dirs;
mod identity;
pub mod parallel;
mod probe;

pub use atomic::{AtomicFile, write_atomic, write_cache};
pub use detect::{HOST_VARIABLE, HostError, detect_host, os_name};
pub use dirs::{Dirs, NoHome};
pub use identity::FileIdentity;
pub use probe::{CompilerCommand, CompilerFacts, Libc, ProbeError, Probes};
