//! One pool of job slots for all builds, in the protocol of GNU make.
//!
//! The pool is a pipe with one byte per free slot. A build takes a slot to start, and make, Ninja,
//! Cargo or the compiler wrapper take one more for each further job that they run at once.
//! Under a make that has a pool, spkg uses that one.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::process;
use std::sync::atomic::{AtomicBool, Ordering};

use nix::fcntl::OFlag;
use nix::poll::{PollFd, PollFlags, poll};

/// A pipe holds at least a page, and no machine has more cores than that.
const MOST_SLOTS: usize = 4096;

pub(crate) struct Jobserver {
    /// Does not block. Each build opens the pipe anew, and so has blocking of its own to choose.
    pipe: File,
    slots: usize,
    /// In the pool of an outer make, whether the slot that it took to start spkg is free.
    own_slot: Option<AtomicBool>,
}

/// The right to run one job, given back when dropped.
pub(crate) enum Slot<'a> {
    Pooled(&'a File),
    Own(&'a AtomicBool),
}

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
        let jobserver = Self::open(&path_of(&reader), slots, None)?;
        jobserver.refill()?;
        Ok(jobserver)
    }

    /// The pool that `make_flags` name. make names it even to a command that it keeps it from.
    pub(crate) fn join(make_flags: &str, slots: usize) -> Option<Self> {
        let options = ["--jobserver-auth=", "--jobserver-fds="];
        let mut words = make_flags.split_whitespace().rev();
        let name = words.find_map(|word| options.iter().find_map(|it| word.strip_prefix(it)))?;
        let path = if let Some(fifo) = name.strip_prefix("fifo:") {
            PathBuf::from(fifo)
        } else {
            let path = |number: &str| Some(path_of(&number.parse::<i32>().ok()?));
            let (reader, writer) = name.split_once(',')?;
            let (reader, writer) = (path(reader)?, path(writer)?);
            (reader.read_link().ok()? == writer.read_link().ok()?).then_some(reader)?
        };
        let is_pipe = path.metadata().is_ok_and(|it| it.file_type().is_fifo());
        is_pipe.then(|| Self::open(&path, slots, Some(true.into())).ok())?
    }

    fn open(path: &Path, slots: usize, own_slot: Option<AtomicBool>) -> io::Result<Self> {
        let pipe = OpenOptions::new()
            .read(true)
            .write(true)
            .custom_flags(OFlag::O_NONBLOCK.bits())
            .open(path)?;
        let slots = slots.clamp(1, MOST_SLOTS);
        Ok(Self {
            pipe,
            slots,
            own_slot,
        })
    }

    /// Makes up for slots that killed programs took with them. No slot may be in use.
    pub(crate) fn refill(&self) -> io::Result<()> {
        // Other commands of an outer make may hold its slots.
        if self.own_slot.is_some() {
            return Ok(());
        }
        while (&self.pipe).read(&mut [0; MOST_SLOTS]).is_ok() {}
        (&self.pipe).write_all(&vec![b'+'; self.slots])
    }

    /// A slot, if one is free now or within the time.
    pub(crate) fn take(&self, milliseconds: u8) -> Option<Slot<'_>> {
        if let Some(own) = &self.own_slot
            && own.swap(false, Ordering::Relaxed)
        {
            return Some(Slot::Own(own));
        }
        let readable = PollFd::new(self.pipe.as_fd(), PollFlags::POLLIN);
        poll(&mut [readable], milliseconds).ok()?;
        matches!((&self.pipe).read(&mut [0]), Ok(1)).then(|| Slot::Pooled(&self.pipe))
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
        match *self {
            // The next refill makes up for a failure.
            Self::Pooled(mut pipe) => drop(pipe.write_all(b"+")),
            Self::Own(is_free) => is_free.store(true, Ordering::Relaxed),
        }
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
    fn the_pool_of_an_outer_make_is_shared_and_never_refilled() {
        for protocol in [
            Protocol::Fifo,
            Protocol::Descriptors,
            Protocol::OldDescriptors,
        ] {
            let outer = Jobserver::new(1).unwrap();
            let access = outer.access(protocol).unwrap();
            let inner = Jobserver::join(&access.makeflags, 8).unwrap();
            inner.refill().unwrap();
            let held: Vec<_> = (0..5).filter_map(|_| inner.take(0)).collect();
            assert!(held.len() == 2 && outer.take(0).is_none());
            drop(held);
            assert_eq!(
                Vec::from_iter((0..5).filter_map(|_| outer.take(0))).len(),
                1
            );
        }
        for closed in [
            "-j4",
            "--jobserver-auth=-2,-2",
            "--jobserver-auth=fifo:/dev/null",
        ] {
            assert!(Jobserver::join(closed, 8).is_none());
        }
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
