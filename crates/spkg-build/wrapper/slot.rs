//! Job slots for tools that ignore the jobserver, such as Ninja before 1.13, SCons or setup.py.
//!
//! They start as many compilers as they like, and each waits here until the machine has room.

use std::ffi::{c_int, c_long};
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::thread::sleep;
use std::time::Duration;

use crate::os;
use crate::variables::Variables;

/// The path of the jobserver's pipe.
pub(crate) const POOL: &str = "SPKG_JOB_POOL";
/// A file whose lock stands for the one slot that the build was given when it started.
const OWN_SLOT: &str = "SPKG_JOB_LOCK";

const O_NONBLOCK: i32 = 0o4000;
const F_SETFD: c_int = 2;
const F_TLOCK: c_int = 2;
const RETRY: Duration = Duration::from_millis(10);

/// The right to run one compiler, given back when dropped.
pub(crate) enum Slot {
    /// It passes to the program that this process becomes, and ends with that.
    Own { _lock: File },
    /// Somebody must outlive the compiler to give it back.
    Token { pool: File },
}

impl Slot {
    /// Waits for a slot. There is none to take if make holds one for this call, or if the pool is
    /// out of reach: a slower machine is better than a failed build.
    pub(crate) fn take(variables: &Variables) -> Option<Self> {
        if !variables.is_set(POOL) || variables.is_set("MAKELEVEL") {
            return None;
        }
        let mut options = OpenOptions::new();
        options.read(true).write(true).custom_flags(O_NONBLOCK);
        let own = options.open(os(variables.get(OWN_SLOT))).ok()?;
        let mut pool = options.open(os(variables.get(POOL))).ok()?;
        loop {
            match lock_across_exec(&own).map_err(|error| error.kind()) {
                Ok(()) => return Some(Self::Own { _lock: own }),
                Err(ErrorKind::WouldBlock | ErrorKind::PermissionDenied) => {}
                Err(_) => return None,
            }
            match pool.read(&mut [0]) {
                Ok(1) => return Some(Self::Token { pool }),
                Err(error) if error.kind() == ErrorKind::WouldBlock => sleep(RETRY),
                _ => return None,
            }
        }
    }
}

/// Unlike the standard library's lock, this one is not shared with children, which may be daemons.
#[allow(unsafe_code)]
fn lock_across_exec(file: &File) -> io::Result<()> {
    unsafe extern "C" {
        fn fcntl(descriptor: c_int, command: c_int, ...) -> c_int;
        fn lockf(descriptor: c_int, command: c_int, length: c_long) -> c_int;
    }
    let descriptor = file.as_raw_fd();
    // SAFETY: both take only integers, and the descriptor is open.
    if unsafe { lockf(descriptor, F_TLOCK, 0) == 0 && fcntl(descriptor, F_SETFD, 0) == 0 } {
        Ok(())
    } else {
        Err(io::Error::last_os_error())
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if let Self::Token { pool } = self {
            // The scheduler makes up for lost tokens.
            let _ = pool.write_all(b"+");
        }
    }
}
