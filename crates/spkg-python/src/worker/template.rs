//! A worker that only forks, so that Python starts and imports the package API once for all builds.
//!
//! Each fork becomes two processes: a supervisor, which is a program of the caller's choice, and
//! below it the new worker. Both are in a session of their own. `forking.py` is the other side.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Stdio;

use nix::libc;
use serde::Serialize;
use serde_json::json;
use spkg_shell::Variables;

use super::{Launcher, Process, Services, Worker, WorkerError};

/// A running template. It ends when this is dropped, and its forks go on without it.
pub struct Template {
    worker: Worker,
    /// The socket through which it gets descriptors.
    hatch: UnixStream,
    is_warm: bool,
}

/// The program that runs above each worker. Its one argument is the worker's process id.
#[derive(Serialize)]
pub struct Supervisor {
    pub program: PathBuf,
    /// The name under which it is started.
    pub name: &'static str,
    /// What it gets besides the template's variables.
    pub variables: Variables,
}

/// What one fork has to itself.
pub struct Fork<'a> {
    /// The worker's whole environment. The template never sees it.
    pub variables: &'a Variables,
    /// The standard output and error of both processes.
    pub output: BorrowedFd<'a>,
    /// Both keep these open, under the numbers that they have here.
    pub inherited: &'a [BorrowedFd<'a>],
    pub supervisor: &'a Supervisor,
    pub supervisor_input: BorrowedFd<'a>,
}

impl Template {
    /// Returns at once, while Python starts. Every fork could read `variables` in its memory.
    pub fn start(launcher: &Launcher, variables: &Variables) -> Result<Self, WorkerError> {
        let (hatch, theirs) = UnixStream::pair()?;
        let mut command = launcher.command();
        command.env_clear().envs(variables);
        command.stdout(OwnedFd::from(theirs)).stderr(Stdio::null());
        // Ctrl-C is for spkg to act on.
        command.process_group(0);
        let mut worker = launcher.spawn(command)?;
        worker.submit("spkg_worker.forking:warm_up", &json!({}))?;
        Ok(Self {
            worker,
            hatch,
            is_warm: false,
        })
    }

    /// Makes a worker. `process` is given the supervisor's process id, and `services` answer what
    /// build systems ask while they are imported. After an error the template is of no use.
    pub fn fork<P: Process + 'static>(
        &mut self,
        fork: &Fork,
        services: &mut dyn Services,
        process: impl FnOnce(u32) -> P,
    ) -> Result<Worker, WorkerError> {
        if !self.is_warm {
            self.worker.outcome::<()>(services)?;
            self.is_warm = true;
        }
        let (ours, theirs) = UnixStream::pair()?;
        let standard = [
            theirs.as_fd(),
            fork.supervisor_input,
            fork.output,
            fork.output,
        ];
        let raw = AsRawFd::as_raw_fd;
        let sent: Vec<_> = standard.iter().chain(fork.inherited).map(raw).collect();
        send_descriptors(&self.hatch, &sent)?;
        let numbers = [libc::STDOUT_FILENO, libc::STDERR_FILENO].into_iter();
        let arguments = json!({
            "numbers": Vec::from_iter(numbers.chain(fork.inherited.iter().map(raw))),
            "supervisor": serde_json::to_value(fork.supervisor)?,
        });
        let id = (self.worker).run("spkg_worker.forking:fork", &arguments, services)?;
        // If the worker dies, a long message must fail instead of waiting for this copy to read it.
        drop(theirs);
        let mut worker = Worker::new(self.worker.python.clone(), process(id), ours);
        worker.send(fork.variables)?;
        Ok(worker)
    }

    /// Ends the template once its supervisors have ended, so that their processor time counts as
    /// that of this process's children.
    pub fn end(mut self) {
        if self.is_warm {
            let sent = self.worker.submit("spkg_worker.forking:reap", &json!({}));
            self.worker.is_idle = sent.and_then(|()| self.worker.receive::<()>()).is_ok();
        }
    }
}

#[allow(unsafe_code)]
fn send_descriptors(socket: &UnixStream, descriptors: &[RawFd]) -> io::Result<()> {
    let (length, mut byte) = (size_of_val(descriptors), 0_u8);
    let mut content = libc::iovec {
        iov_base: (&raw mut byte).cast(),
        iov_len: 1,
    };
    // SAFETY: zeros are a valid message header. `control` is aligned for a control header, and has
    // room for one and the descriptors. All that the header points to outlives the call.
    let sent = unsafe {
        let room = libc::CMSG_SPACE(length as _) as usize;
        let mut control = vec![0_u64; room.div_ceil(size_of::<u64>())];
        let mut message: libc::msghdr = std::mem::zeroed();
        (message.msg_iov, message.msg_iovlen) = (&raw mut content, 1);
        (message.msg_control, message.msg_controllen) = (control.as_mut_ptr().cast(), room as _);
        let header = libc::CMSG_FIRSTHDR(&raw const message);
        ((*header).cmsg_level, (*header).cmsg_type) = (libc::SOL_SOCKET, libc::SCM_RIGHTS);
        (*header).cmsg_len = libc::CMSG_LEN(length as _) as _;
        libc::CMSG_DATA(header).copy_from_nonoverlapping(descriptors.as_ptr().cast(), length);
        libc::sendmsg(socket.as_raw_fd(), &raw const message, libc::MSG_NOSIGNAL)
    };
    Ok(nix::errno::Errno::result(sent).map(drop)?)
}
