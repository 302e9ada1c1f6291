//! One pool of job slots for all builds, in the protocol of GNU make.
//!
//! The pool is a pipe with one byte per free slot. A build takes a slot to start, and make, Ninja,
//! Cargo or the compiler wrapper take one more for each further job that they run at once.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process;

use nix::fcntl::OFlag;
use nix::poll::{PollFd, PollFlags, poll};

/// A pipe holds at least a page, and no machine has more cores than that.
const MOST_SLOTS: usize = 4096;

pub(crate) struct Jobserver {
    /// Does not block. Each build opens the pipe anew, and so has blocking of its own to choose.
    pipe: File,
    slots: usize,
}

/// The right to run one job, given back when dropped.
pub(crate) struct Slot<'a>(&'a Jobserver);

/// How a build's tools expect to be told of the pool.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Protocol {
    /// A path: make from 4.4, and Ninja.
    Fifo,
    /// Inherited descriptors: make from 4.2.
    Descriptors,
    /// The same under the option's older name.
    OldDescriptors,
}

/// What one build needs to use the pool.
pub(crate) struct Access {
    pub(crate) makeflags: String,
    /// To be inherited by the build.
    pub(crate) descriptors: Vec<File>,
}

impl Jobserver {
    pub(crate) fn new(slots: usize) -> io::Result<Self> {
        let (reader, _writer) = io::pipe()?;
        let pipe = OpenOptions::new()
            .read(true)
            .write(true)
            .custom_flags(OFlag::O_NONBLOCK.bits())
            .open(path_of(&reader))?;
        let slots = slots.clamp(1, MOST_SLOTS);
        let jobserver = Self { pipe, slots };
        jobserver.refill()?;
        Ok(jobserver)
    }

    /// Makes up for slots that killed programs took with them. No slot may be in use.
    pub(crate) fn refill(&self) -> io::Result<()> {
        while (&self.pipe).read(&mut [0; MOST_SLOTS]).is_ok() {}
        (&self.pipe).write_all(&vec![b'+'; self.slots])
    }

    /// A slot, if one is free now or within the time.
    pub(crate) fn take(&self, milliseconds: u8) -> Option<Slot<'_>> {
        let readable = PollFd::new(self.pipe.as_fd(), PollFlags::POLLIN);
        poll(&mut [readable], milliseconds).ok()?;
        matches!((&self.pipe).read(&mut [0]), Ok(1)).then(|| Slot(self))
    }

    /// A name for the pipe. Unlike a FIFO in a folder, it cannot be left behind.
    pub(crate) fn path(&self) -> PathBuf {
        path_of(&self.pipe)
    }

    pub(crate) fn access(&self, protocol: Protocol) -> io::Result<Access> {
        let mut descriptors = Vec::new();
        let mut pair = || -> io::Result<String> {
            let reader = File::open(self.path())?;
            let writer = OpenOptions::new().write(true).open(self.path())?;
            let numbers = format!("{},{}", reader.as_raw_fd(), writer.as_raw_fd());
            descriptors.extend([reader, writer]);
            Ok(numbers)
        };
        let slots = self.slots;
        let makeflags = match protocol {
            Protocol::Fifo => format!(" -j{slots} --jobserver-auth=fifo:{}", self.path().display()),
            Protocol::Descriptors => format!(" -j{slots} --jobserver-auth={}", pair()?),
            // A number after -j would make these versions start a pool of their own.
            Protocol::OldDescriptors => format!(" --jobserver-fds={} -j", pair()?),
        };
        Ok(Access {
            makeflags,
            descriptors,
        })
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        // The next refill makes up for a failure.
        let _ = (&self.0.pipe).write_all(b"+");
    }
}

fn path_of(descriptor: &impl AsRawFd) -> PathBuf {
    format!("/proc/{}/fd/{}", process::id(), descriptor.as_raw_fd()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_are_bounded_and_come_back() {
        let jobserver = Jobserver::new(2).unwrap();
        let held = [jobserver.take(0).unwrap(), jobserver.take(0).unwrap()];
        assert!(jobserver.take(0).is_none());
        drop(held);
        assert!(jobserver.take(0).is_some());
    }

    #[test]
    fn a_refill_restores_lost_slots_and_no_more() {
        let jobserver = Jobserver::new(2).unwrap();
        let access = jobserver.access(Protocol::Descriptors).unwrap();
        (&access.descriptors[0]).read_exact(&mut [0]).unwrap();
        jobserver.refill().unwrap();
        let held: Vec<_> = (0..5).filter_map(|_| jobserver.take(0)).collect();
        assert_eq!(held.len(), 2);
    }
}
