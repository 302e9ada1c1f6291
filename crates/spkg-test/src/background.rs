//! Commands that run in the background, and waiting for what they do.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::{Outcome, Site};

/// Only a test that has already failed waits this long.
pub const PATIENCE: Duration = Duration::from_secs(300);

impl Site {
    /// The live processes that descend from a command of this site.
    pub fn processes(&self) -> Vec<Pid> {
        let mark = format!("HOME={}/", self.root().display());
        let ours = |entry: fs_err::DirEntry| {
            let variables = std::fs::read(entry.path().join("environ")).ok()?;
            let mut variables = variables.split(|&byte| byte == 0);
            let pid = entry.file_name().to_str()?.parse().ok()?;
            variables
                .any(|variable| variable.starts_with(mark.as_bytes()))
                .then(|| Pid::from_raw(pid))
        };
        let all = fs_err::read_dir("/proc").unwrap();
        all.flatten().filter_map(ours).collect()
    }

    /// Waits until all that a killed command started has ended, and has let go of the store.
    pub fn wait_for_silence(&self) {
        self.wait_for_silence_in("store");
    }

    /// The same for a store in another folder of the site.
    pub fn wait_for_silence_in(&self, store: &str) {
        wait_until("all to end", || self.processes().is_empty());
        // A process that is ending loses its variables before its files.
        let Ok(locks) = File::open(self.path(store).join(".spack-db/prefix_lock")) else {
            return;
        };
        wait_until("the locks", || {
            let mut whole_file = libc::flock {
                l_type: libc::F_WRLCK as _,
                l_whence: libc::SEEK_SET as _,
                l_start: 0,
                l_len: 0,
                l_pid: 0,
            };
            fcntl(&locks, FcntlArg::F_OFD_GETLK(&mut whole_file)).unwrap();
            libc::c_int::from(whole_file.l_type) == libc::F_UNLCK
        });
    }

    /// Starts spkg in a process group of its own, as a shell would.
    pub fn start(&self, arguments: &str) -> Running<'_> {
        self.start_command(&mut self.command(arguments))
    }

    pub fn start_command(&self, command: &mut Command) -> Running<'_> {
        let folder = tempfile::tempdir_in(self.path("tmp")).unwrap().keep();
        let file = |name| File::create(folder.join(name)).unwrap();
        command.stdout(file("stdout")).stderr(file("stderr"));
        Running {
            site: self,
            child: command.process_group(0).spawn().unwrap(),
            folder,
        }
    }
}

/// A command in the background. It is killed if the test ends first.
pub struct Running<'a> {
    site: &'a Site,
    child: Child,
    folder: PathBuf,
}

impl Running<'_> {
    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id() as i32)
    }

    /// Signals its process group, as a terminal does.
    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(-self.pid().as_raw()), signal).unwrap();
    }

    pub fn wait_for_message(&self, text: &str) {
        wait_until(text, || self.output("stderr").contains(text));
    }

    pub fn finish(mut self) -> Outcome {
        wait_until("spkg to end", || self.child.try_wait().unwrap().is_some());
        Outcome {
            status: self.child.wait().unwrap().code(),
            stdout: self.output("stdout"),
            stderr: self.output("stderr"),
        }
    }

    #[track_caller]
    pub fn succeed(self) -> Outcome {
        let outcome = self.finish();
        assert_eq!(outcome.status, Some(0), "{outcome}");
        outcome
    }

    fn output(&self, stream: &str) -> String {
        self.site.read(self.folder.join(stream))
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Waits for an event, however slow the machine is.
#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep((start.elapsed() / 8).min(Duration::from_millis(20)));
    }
}
