//! The machine: its platform, its compilers, where spkg's files go, and safe ways to change them.

mod atomic;
mod detect;
mod dirs;
mod gpu;
mod identity;
mod owned;
pub mod parallel;
mod probe;
pub mod time;
pub mod tree;

pub use atomic::{AtomicFile, FileMode, replace_link, write_atomic, write_cache};
pub use detect::{HOST_VARIABLE, HostError, detect_host, os_name};
pub use dirs::{Dirs, NoHome};
pub use gpu::GpuSources;
pub use identity::FileIdentity;
pub use owned::{Confirmed, Owned, Record};
pub use probe::{CompilerCommand, CompilerFacts, Libc, ProbeError, Probes};
