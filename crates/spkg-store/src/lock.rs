//! POSIX byte-range locks, on the same files and bytes as Spack's.
//!
//! The locks belong to an open file description, not to a process. So they exclude the threads of
//! one process from each other, a child can inherit them, and they still conflict with the classic
//! locks that Spack takes.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use data_encoding::BASE32_NOPAD;
use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use sha1::{Digest, Sha1};
use spkg_host::locks;

use crate::{Holder, Result, StoreError};

/// About how many separate ranges one command locks in a file.
const MOST_LOCKS: usize = 1024;

/// Whether others may hold a lock at the same time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Shared,
    Exclusive,
}

/// The part of a lock file that stands for one thing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Range {
    start: i64,
    length: i64,
}

impl Range {
    const WHOLE_FILE: Self = Self {
        start: 0,
        length: 0,
    };

    /// The byte whose offset is the first 63 bits of a base32 hash.
    pub(crate) fn of_hash(hash: &str) -> Self {
        let digit = |byte: u8| match byte {
            b'2'..=b'7' => byte - b'2' + 26,
            _ => byte.wrapping_sub(b'a') % 32,
        };
        let first_65_bits = hash
            .bytes()
            .take(13)
            .fold(0_i128, |bits, byte| bits << 5 | i128::from(digit(byte)));
        Self {
            start: (first_65_bits >> 2) as i64,
            length: 1,
        }
    }

    fn request(self, kind: libc::c_int) -> libc::flock {
        locks::request(kind, self.start, self.length)
    }
}

/// An open lock file. Dropping it releases every lock that was taken through it.
#[derive(Debug)]
pub struct LockFile {
    path: PathBuf,
    /// Absent when locks are turned off; every lock then succeeds.
    file: Option<std::fs::File>,
}

impl LockFile {
    /// Takes the whole of `path`, waiting at most `timeout`. With `enabled` off, takes nothing.
    pub fn acquire(path: &Path, enabled: bool, timeout: Option<Duration>) -> Result<Self> {
        let lock = Self::open(path, enabled)?;
        let started = Instant::now();
        let mut pause = Duration::from_millis(1);
        while !lock.try_lock(Range::WHOLE_FILE, Mode::Exclusive)? {
            if let Some(timeout) = timeout.filter(|timeout| started.elapsed() >= *timeout) {
                let holder = lock.holder(Range::WHOLE_FILE).unwrap_or_default();
                let holder = if holder.pid.is_some() {
                    holder
                } else {
                    lock.signature()
                };
                let seconds = timeout.as_secs();
                return Err(StoreError::LockTimeout {
                    path: path.to_owned(),
                    seconds,
                    holder,
                });
            }
            std::thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(50));
        }
        lock.sign();
        Ok(lock)
    }

    /// Takes the byte of `path` that Spack locks for the thing called `name`, unless somebody else
    /// holds it. Where there is no such file, or it cannot be locked, nobody does.
    pub fn try_name(path: &Path, name: &[u8]) -> Option<Self> {
        let lock = Self {
            path: path.to_owned(),
            file: std::fs::File::options()
                .read(true)
                .write(true)
                .open(path)
                .ok(),
        };
        let hash = BASE32_NOPAD.encode(&Sha1::digest(name)).to_lowercase();
        let taken = lock.try_lock(Range::of_hash(&hash), Mode::Exclusive);
        taken.unwrap_or(true).then_some(lock)
    }

    /// Opens `path` for locks of both kinds, creating it if need be.
    pub(crate) fn open(path: &Path, enabled: bool) -> io::Result<Self> {
        let file = enabled
            .then(|| locks::open_for_all_writers(path))
            .transpose()?;
        Ok(Self {
            path: path.to_owned(),
            file,
        })
    }

    /// Opens `path` to ask who holds its locks, which needs no write permission.
    pub(crate) fn inspect(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            file: std::fs::File::open(path).ok(),
        }
    }

    pub(crate) fn fd(&self) -> Option<BorrowedFd<'_>> {
        self.file.as_ref().map(AsFd::as_fd)
    }

    /// Takes `range` unless somebody else holds it.
    pub(crate) fn try_lock(&self, range: Range, mode: Mode) -> Result<bool> {
        let Some(file) = &self.file else {
            return Ok(true);
        };
        let kind = if mode == Mode::Shared {
            libc::F_RDLCK
        } else {
            libc::F_WRLCK
        };
        match fcntl(file, FcntlArg::F_OFD_SETLK(&range.request(kind))) {
            Ok(_) => Ok(true),
            Err(Errno::EAGAIN | Errno::EACCES) => Ok(false),
            Err(errno) => Err(StoreError::LocksUnsupported {
                path: self.path.clone(),
                file_system: describe_file_system(&self.path),
                source: errno.into(),
            }),
        }
    }

    /// Takes the bytes of all `hashes` for us alone, or gives a hash that somebody else holds.
    ///
    /// The kernel searches a file's locks one by one. So thousands of bytes are taken as a few
    /// spans, and whoever wants a byte in between waits.
    pub(crate) fn try_lock_all<'a>(&self, mut hashes: Vec<&'a str>) -> Result<Option<&'a str>> {
        hashes.sort_by_key(|hash| Range::of_hash(hash).start);
        let span = hashes.len().div_ceil(MOST_LOCKS).max(1);
        let mut waiting: Vec<&[&str]> = hashes.chunks(span).collect();
        while let Some(part) = waiting.pop() {
            let [start, end] = [0, part.len() - 1].map(|at| Range::of_hash(part[at]).start);
            let length = (end - start).saturating_add(1);
            if self.try_lock(Range { start, length }, Mode::Exclusive)? {
                continue;
            }
            match part {
                [hash] => return Ok(Some(hash)),
                _ => waiting.extend(part.chunks(part.len().div_ceil(2))),
            }
        }
        Ok(None)
    }

    /// Who else holds `range`. The kernel names only a process that took a classic lock.
    pub(crate) fn holder(&self, range: Range) -> Option<Holder> {
        let mut request = range.request(libc::F_WRLCK);
        fcntl(self.file.as_ref()?, FcntlArg::F_OFD_GETLK(&mut request)).ok()?;
        let pid = Some(request.l_pid).filter(|pid| *pid > 0);
        (libc::c_int::from(request.l_type) != libc::F_UNLCK).then_some(Holder { pid, host: None })
    }

    /// Writes who we are into the file, in the form of Spack's debug mode. This is a courtesy to
    /// those who wait, so a full disk does not make it an error.
    fn sign(&self) {
        if let (
            Some(file),
            Holder {
                pid: Some(pid),
                host: Some(host),
            },
        ) = (&self.file, Holder::this_process())
        {
            let text = format!("pid={pid},host={host}");
            if file.write_all_at(text.as_bytes(), 0).is_ok() {
                let _ = file.set_len(text.len() as u64);
            }
        }
    }

    fn signature(&self) -> Holder {
        let text = std::fs::read_to_string(&self.path).unwrap_or_default();
        let fields = text
            .strip_prefix("pid=")
            .and_then(|rest| rest.split_once(",host="));
        fields.map_or_else(Holder::default, |(pid, host)| Holder {
            pid: pid.parse().ok(),
            host: Some(host.to_owned()),
        })
    }
}

impl Drop for LockFile {
    fn drop(&mut self) {
        self.file.iter().for_each(locks::release);
    }
}

/// For example, "the lustre file system at `/scratch`".
fn describe_file_system(path: &Path) -> String {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mounts = std::fs::read_to_string("/proc/self/mounts").unwrap_or_default();
    let mount = mounts
        .lines()
        .filter_map(|line| {
            let mut fields = line.split(' ').skip(1);
            Some((fields.next()?.replace("\\040", " "), fields.next()?))
        })
        .filter(|(point, _)| path.starts_with(point))
        .max_by_key(|(point, _)| point.len());
    match mount {
        Some((point, kind)) => format!("the {kind} file system at `{point}`"),
        None => "its file system".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_hashes_are_locked_around_the_bytes_that_others_hold() {
        let folder = tempfile::tempdir().unwrap();
        let open = || LockFile::open(&folder.path().join("lock"), true).unwrap();
        let hash = |number: u32| {
            data_encoding::BASE32_NOPAD
                .encode(&number.to_be_bytes().repeat(5))
                .to_lowercase()
        };
        let hashes: Vec<_> = (0..5000).map(hash).collect();
        let all = || hashes.iter().map(String::as_str);
        let other = open();
        assert!(
            other
                .try_lock(Range::of_hash(&hashes[77]), Mode::Shared)
                .unwrap()
        );
        assert_eq!(
            open().try_lock_all(all().collect()).unwrap(),
            Some(&*hashes[77])
        );
        let (ours, rest) = (open(), || all().filter(|hash| *hash != hashes[77]));
        assert_eq!(ours.try_lock_all(rest().collect()).unwrap(), None);
        assert!(rest().all(|hash| other.holder(Range::of_hash(hash)).is_some()));
    }

    #[test]
    fn a_hash_locks_the_byte_of_its_first_63_bits() {
        assert_eq!(
            Range::of_hash("77777777777777777777777777777777").start,
            i64::MAX
        );
        assert_eq!(
            Range::of_hash("baaaaaaaaaaaeaaaaaaaaaaaaaaaaaaa").start,
            (1 << 58) + 1
        );
    }
}
