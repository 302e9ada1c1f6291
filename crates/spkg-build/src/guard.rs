//! The process between spkg and a build, which sees to it that nothing of the build lives on.
//!
//! The guard adopts every orphan of the build, daemons too, and kills them all when the build ends,
//! when it is told to stop, or when spkg dies. It inherits the build's locks, so no other process
//! can take over the prefix or the stage before the last orphan is gone. If the guard itself is
//! killed, the kernel kills its process group.
//!
//! A template of `spkg-python` forks the guard, and below it the build's worker. So the guard is
//! not a child of spkg, which holds it by a socket instead, the [`Leash`].

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, IntoRawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nix::errno::Errno;
use nix::libc;
use nix::sys::prctl;
use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, getpid};
use spkg_python::worker::Supervisor;

/// A program that builds must call [`run`] when it is started under this name.
pub const NAME: &str = "build-guard";

/// This very program as the guard, even if its file has been replaced since it started.
pub(crate) fn program() -> Supervisor {
    Supervisor {
        program: format!("/proc/{}/exe", getpid()).into(),
        name: NAME,
        // Clearing the huge pages of spkg's allocator would take most of the guard's time.
        variables: [("MIMALLOC_ALLOW_THP".into(), "0".into())].into(),
    }
}

/// Is the guard. The argument is the process id of the build's worker, and standard input is the
/// other end of the [`Leash`]. Returns the status to exit with.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> io::Result<u8> {
    let argument = arguments.into_iter().next();
    let build = argument.and_then(|word| word.to_str()?.parse().ok());
    let build = build.map(pid).ok_or(io::ErrorKind::InvalidInput)?;
    let signals = SigSet::from_iter([
        Signal::SIGCHLD,
        Signal::SIGHUP,
        Signal::SIGINT,
        Signal::SIGTERM,
    ]);
    signals.thread_block()?;
    prctl::set_child_subreaper(true)?;
    tie_group_to_self()?;
    let mut leash = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    std::thread::Builder::new().spawn(|| {
        // spkg sends nothing, so this returns when it lets go or dies.
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        kill(getpid(), Signal::SIGTERM)
    })?;
    // If spkg has died, nobody is left to tell.
    let _ = leash.write_all(&[0]);
    let status = wait_for(build, &signals);
    kill_descendants()?;
    let status = status?;
    let _ = leash.write_all(&[status]);
    Ok(status)
}

/// Has the kernel kill this process group when this process ends, however it ends.
///
/// Closing one end of a pipe signals the owner of the other. Only this process keeps either end,
/// and either may be closed first.
#[allow(unsafe_code)]
fn tie_group_to_self() -> io::Result<()> {
    /// From Linux's `fcntl.h`. The `libc` crate lacks it.
    const F_SETSIG: libc::c_int = 10;
    let (reader, writer) = io::pipe()?;
    for end in [reader.into_raw_fd(), writer.into_raw_fd()] {
        for (request, value) in [
            (libc::F_SETOWN, -getpid().as_raw()),
            (F_SETSIG, libc::SIGKILL),
            (libc::F_SETFL, libc::O_ASYNC),
        ] {
            // SAFETY: the descriptor is open, and each of these requests takes a number. A kernel
            // that refuses one can still build.
            unsafe { libc::fcntl(end, request, value) };
        }
    }
    Ok(())
}

fn wait_for(build: Pid, signals: &SigSet) -> io::Result<u8> {
    loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG))? {
            WaitStatus::Exited(pid, status) if pid == build => return Ok(status as u8),
            WaitStatus::Signaled(pid, signal, _) if pid == build => return Ok(killed_by(signal)),
            WaitStatus::StillAlive => match signals.wait()? {
                Signal::SIGCHLD => {}
                signal => return Ok(killed_by(signal)),
            },
            _ => {}
        }
    }
}

fn killed_by(signal: Signal) -> u8 {
    128 + signal as u8
}

fn kill_descendants() -> io::Result<()> {
    loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            Err(Errno::ECHILD) => return Ok(()),
            Ok(WaitStatus::StillAlive) => {
                let all = processes()?;
                let mut doomed = vec![getpid()];
                while let Some(parent) = doomed.pop() {
                    for child in all.iter().filter(|process| process.parent == parent) {
                        // It may have just ended by itself.
                        let _ = kill(child.pid, Signal::SIGKILL);
                        doomed.push(child.pid);
                    }
                }
                waitpid(None, None)?;
            }
            other => drop(other?),
        }
    }
}

struct Process {
    pid: Pid,
    parent: Pid,
    session: Pid,
    is_zombie: bool,
}

fn processes() -> io::Result<Vec<Process>> {
    let describe = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        // The name before the last bracket may hold anything.
        let after_name = stat.rsplit(|&byte| byte == b')').next()?;
        let fields: Vec<&str> = str::from_utf8(after_name)
            .ok()?
            .split(' ')
            .take(5)
            .collect();
        let field = |index: usize| Some(Pid::from_raw(fields.get(index)?.parse().ok()?));
        Some(Process {
            pid: Pid::from_raw(pid),
            parent: field(2)?,
            session: field(4)?,
            is_zombie: fields.get(1) == Some(&"Z"),
        })
    };
    Ok(std::fs::read_dir("/proc")?
        .flatten()
        .filter_map(describe)
        .collect())
}

fn pid(id: u32) -> Pid {
    Pid::from_raw(id as i32)
}

/// spkg's end of the socket to a guard. The guard sends one byte when it is ready, and the build's
/// status when all of the build is gone. It stops the build when this end closes.
#[derive(Clone)]
pub(crate) struct Leash(Arc<UnixStream>);

impl Leash {
    /// Also returns the guard's end.
    pub(crate) fn new() -> io::Result<(Self, UnixStream)> {
        UnixStream::pair().map(|(ours, theirs)| (Self(ours.into()), theirs))
    }

    /// The guard at its other end, which has this process id.
    pub(crate) fn guard(&self, id: u32) -> Guard {
        let (leash, status) = (self.clone(), None);
        Guard { id, leash, status }
    }

    /// Until then, a daemon that the worker started would escape.
    pub(crate) fn wait_until_ready(&self) -> io::Result<()> {
        let ready = (&*self.0).read_exact(&mut [0]);
        ready.map_err(|_| io::Error::other("the guard of the build did not start"))
    }

    fn stop_build(&self) {
        // The guard may have ended.
        let _ = self.0.shutdown(Shutdown::Write);
    }
}

/// A guard, as spkg sees it.
pub(crate) struct Guard {
    id: u32,
    leash: Leash,
    status: Option<ExitStatus>,
}

impl spkg_python::worker::Process for Guard {
    fn id(&self) -> u32 {
        self.id
    }

    fn stop(&mut self) {
        self.leash.stop_build();
    }

    fn wait(&mut self) -> io::Result<ExitStatus> {
        let mut said = Vec::new();
        (&*self.leash.0).read_to_end(&mut said)?;
        // A guard that says nothing was itself killed.
        let raw = said
            .last()
            .map_or(libc::SIGKILL, |&code| i32::from(code) << 8);
        Ok(*self.status.get_or_insert(ExitStatus::from_raw(raw)))
    }
}

/// Kills what is left of a build whose guard was itself killed.
pub(crate) fn kill_session(guard: u32) -> io::Result<()> {
    loop {
        let mut left = processes()?;
        left.retain(|process| process.session == pid(guard) && !process.is_zombie);
        left.retain(|process| kill(process.pid, Signal::SIGKILL).is_ok());
        if left.is_empty() {
            return Ok(());
        }
        std::thread::yield_now();
    }
}

/// The guards that are running, so that another thread can stop them.
#[derive(Default)]
pub(crate) struct Guards(Mutex<Running>);

#[derive(Default)]
struct Running {
    guards: Vec<Leash>,
    stopped: bool,
}

impl Guards {
    /// Runs `work`, during which [`Guards::stop`] reaches this guard.
    pub(crate) fn watching<T>(&self, guard: &Leash, work: impl FnOnce() -> T) -> T {
        let mut running = self.lock();
        running.guards.push(guard.clone());
        if running.stopped {
            guard.stop_build();
        }
        drop(running);
        let result = work();
        (self.lock().guards).retain(|other| !Arc::ptr_eq(&other.0, &guard.0));
        result
    }

    /// Stops every build, and any that starts later.
    pub(crate) fn stop(&self) {
        let mut running = self.lock();
        running.stopped = true;
        running.guards.iter().for_each(Leash::stop_build);
    }

    pub(crate) fn are_stopped(&self) -> bool {
        self.lock().stopped
    }

    fn lock(&self) -> MutexGuard<'_, Running> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
