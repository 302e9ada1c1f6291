//! The machine: its platform, its compilers, where spkg's files go, and safe ways to change them.

mod atomic;
mod checksum;
mod detect;
mod dirs;
mod gpu;
mod identity;
pub mod locks;
mod module;
mod once;
mod owned;
pub mod parallel;
mod probe;
mod rocm;
pub mod secrets;
mod sharing;
mod shebang;
pub mod time;
pub mod tree;

pub use atomic::{
    AtomicFile, FileMode, replace_link, scratch_in, sweep, write_atomic, write_cache,
};
pub use checksum::{read_sealed, seal, unseal, write_sealed};
pub use detect::{HOST_VARIABLE, HostError, detect_host, os_name};
pub use dirs::{Dirs, NoHome};
pub use gpu::GpuSources;
pub use identity::FileIdentity;
pub use module::{ModuleCommand, ModuleError};
pub use once::once;
pub use owned::{Confirmed, Owned, Record};
pub use probe::{CompilerCommand, CompilerFacts, Libc, ProbeError, Probes};
pub use rocm::RocmTree;
pub use sharing::{
    create_like_parent, create_shared_folder, open_to_group_at_once, share_with_group,
};
pub use shebang::{ShebangError, shorten_shebang};
