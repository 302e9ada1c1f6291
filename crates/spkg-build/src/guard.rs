//! The process between spkg and a build, which sees to it that nothing of the build lives on.
//!
//! The guard adopts every orphan of the build, daemons too, and kills them all when the build ends,
//! when it is told to stop, or when spkg dies. It inherits the build's locks, so no other process
//! can take over the prefix or the stage before the last orphan is gone. If the guard itself is
//! killed, the kernel kills its process group.

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, IntoRawFd, RawFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::libc;
use nix::sys::prctl;
use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, getpid, getppid, setsid};

/// A program that builds must call [`run`] when it is started under this name.
pub const NAME: &str = "build-guard";

/// Is the guard. The arguments are the parent's process id, then the command to run.
/// Returns the status to exit with.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> io::Result<u8> {
    let mut arguments = arguments.into_iter();
    let (Some(parent), Some(program)) = (arguments.next(), arguments.next()) else {
        return Err(io::ErrorKind::InvalidInput.into());
    };
    let signals = SigSet::from_iter([
        Signal::SIGCHLD,
        Signal::SIGHUP,
        Signal::SIGINT,
        Signal::SIGTERM,
    ]);
    signals.thread_block()?;
    // Out of spkg's process group the guard outlives a signal to that group, and without a
    // terminal no build can stop to ask a question.
    setsid()?;
    prctl::set_child_subreaper(true)?;
    prctl::set_pdeathsig(Signal::SIGTERM)?;
    if parent != *getppid().to_string() {
        return Ok(killed_by(Signal::SIGTERM));
    }
    tie_group_to_self()?;
    let build = spawn(Command::new(program).args(arguments))?;
    let status = wait_for(build, &signals);
    kill_descendants()?;
    status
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

#[allow(unsafe_code)]
fn spawn(command: &mut Command) -> io::Result<Pid> {
    let prepare = || {
        SigSet::empty().thread_set_mask()?;
        Ok(prctl::set_pdeathsig(Signal::SIGKILL)?)
    };
    // SAFETY: the closure makes two system calls and allocates nothing.
    let child = unsafe { command.pre_exec(prepare) }.spawn()?;
    Ok(pid(child.id()))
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

/// `inner`, run by a guard that inherits the descriptors. They must stay open until it is spawned,
/// and the thread that spawns it must outlive it.
#[allow(unsafe_code)]
pub(crate) fn command(guard: &Path, inner: &Command, inherited: &[BorrowedFd]) -> Command {
    let mut command = Command::new(guard);
    command
        .arg0(NAME)
        .arg(process::id().to_string())
        .arg(inner.get_program())
        .args(inner.get_args());
    let descriptors: Vec<RawFd> = inherited.iter().map(AsRawFd::as_raw_fd).collect();
    // SAFETY: the caller keeps the descriptors open, and the closure only makes system calls.
    unsafe {
        command.pre_exec(move || {
            for &descriptor in &descriptors {
                let descriptor = BorrowedFd::borrow_raw(descriptor);
                fcntl(descriptor, FcntlArg::F_SETFD(FdFlag::empty()))?;
            }
            Ok(())
        });
    }
    command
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
    guards: Vec<Pid>,
    stopped: bool,
}

impl Guards {
    /// Runs `work`, during which [`Guards::stop`] reaches this guard.
    pub(crate) fn watching<T>(&self, guard: u32, work: impl FnOnce() -> T) -> T {
        let mut running = self.lock();
        running.guards.push(pid(guard));
        if running.stopped {
            let _ = kill(pid(guard), Signal::SIGTERM);
        }
        drop(running);
        let result = work();
        self.lock().guards.retain(|&other| other != pid(guard));
        result
    }

    /// Stops every build, and any that starts later.
    pub(crate) fn stop(&self) {
        let mut running = self.lock();
        running.stopped = true;
        for &guard in &running.guards {
            let _ = kill(guard, Signal::SIGTERM);
        }
    }

    pub(crate) fn are_stopped(&self) -> bool {
        self.lock().stopped
    }

    fn lock(&self) -> MutexGuard<'_, Running> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
