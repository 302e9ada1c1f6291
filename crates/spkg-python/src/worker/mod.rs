//! The Python process that runs recipe code.
//!
//! Rust and the worker exchange lines of JSON over a socket. Rust sends a job; the worker may put
//! questions to the job's [`Services`], and then reports a result or a [`Failure`]. The worker's
//! standard output and error are the caller's to use.

mod launcher;
mod template;

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, ExitStatus};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use spkg_spec::Hinted;

pub use launcher::{Launcher, unpack_library};
pub use template::{Fork, Supervisor, Template};

use crate::Failure;

/// How `__main__.py` exits under a Python that is too old.
const TOO_OLD: i32 = 97;

/// Answers the questions that Python asks with `channel.ask` during a job.
pub trait Services {
    /// An `Err` is raised in Python as a `Refusal`.
    fn answer(&mut self, question: &str, arguments: Value) -> Result<Value, String>;
}

#[derive(Debug, thiserror::Error)]
pub enum WorkerError {
    #[error("python3 is needed to read recipes, and is not on PATH")]
    NoPython,

    #[error(
        "{} is older than Python 3.9",
        .0.display()
    )]
    OldPython(PathBuf),

    #[error("cannot start {}", .python.display())]
    Start { python: PathBuf, source: io::Error },

    #[error("the Python process that runs recipes ended unexpectedly ({0})")]
    Died(ExitStatus),

    /// The job raised an exception. The worker can take further jobs.
    #[error(transparent)]
    Failed(Box<Failure>),

    #[error("cannot talk to the Python process that runs recipes")]
    Io(#[from] io::Error),

    #[error("a message to or from the Python process that runs recipes is malformed")]
    Malformed(#[from] serde_json::Error),
}

impl Hinted for WorkerError {
    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::NoPython | Self::OldPython(..) => {
                "install Python 3.9 or later (on RHEL 8, `dnf install python3.11`), load a module \
                 that has one, or set SPKG_PYTHON to one"
            }
            Self::Start { .. }
            | Self::Died(..)
            | Self::Failed(..)
            | Self::Io(..)
            | Self::Malformed(..) => return Vec::new(),
        };
        vec![hint.to_owned()]
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Message<T> {
    Ask(String, Value),
    Done(T),
    Failed(Failure),
}

/// The process whose end is that of a worker: the worker itself, or one that supervises it.
pub trait Process: Send + Sync {
    fn id(&self) -> u32;
    /// Ends it in the middle of a job. It may have ended already.
    fn stop(&mut self);
    fn wait(&mut self) -> io::Result<ExitStatus>;
}

impl Process for Child {
    fn id(&self) -> u32 {
        self.id()
    }

    fn stop(&mut self) {
        let _ = self.kill();
    }

    fn wait(&mut self) -> io::Result<ExitStatus> {
        self.wait()
    }
}

/// A running worker. It ends when this is dropped.
pub struct Worker {
    python: PathBuf,
    process: Box<dyn Process>,
    socket: BufReader<UnixStream>,
    /// Whether it waits for a job, and so will leave as soon as the socket closes.
    is_idle: bool,
}

impl Worker {
    fn new(python: PathBuf, process: impl Process + 'static, socket: UnixStream) -> Self {
        Self {
            python,
            process: Box::new(process),
            socket: BufReader::new(socket),
            is_idle: false,
        }
    }

    /// The id of its [`Process`].
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// Calls the Python function `job`, named `module:function`, with the fields of `arguments` as
    /// its keywords.
    pub fn run<T: DeserializeOwned>(
        &mut self,
        job: &str,
        arguments: &impl Serialize,
        services: &mut dyn Services,
    ) -> Result<T, WorkerError> {
        self.submit(job, arguments)?;
        self.outcome(services)
    }

    fn submit(&mut self, job: &str, arguments: &impl Serialize) -> Result<(), WorkerError> {
        self.is_idle = false;
        self.send(&(job, arguments))
    }

    fn outcome<T: DeserializeOwned>(
        &mut self,
        services: &mut dyn Services,
    ) -> Result<T, WorkerError> {
        let outcome = loop {
            match self.receive()? {
                Message::Ask(question, details) => {
                    self.send(&services.answer(&question, details))?
                }
                Message::Done(result) => break Ok(result),
                Message::Failed(failure) => break Err(WorkerError::Failed(Box::new(failure))),
            }
        };
        self.is_idle = true;
        outcome
    }

    /// Gives the worker of [`Launcher::script_command`] its one job, and answers until it exits.
    pub fn run_script(
        &mut self,
        job: &impl Serialize,
        services: &mut dyn Services,
    ) -> Result<ExitStatus, WorkerError> {
        match self.run::<Value>("script", job, services) {
            Err(WorkerError::Died(status)) => Ok(status),
            Err(error) => Err(error),
            Ok(_) => Ok(self.process.wait()?),
        }
    }

    fn send(&mut self, message: &impl Serialize) -> Result<(), WorkerError> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        let written = self.socket.get_mut().write_all(&line);
        written.map_err(|_| self.death())
    }

    fn receive<T: DeserializeOwned>(&mut self) -> Result<Message<T>, WorkerError> {
        let mut line = Vec::new();
        if self.socket.read_until(b'\n', &mut line).is_err() || !line.ends_with(b"\n") {
            return Err(self.death());
        }
        Ok(serde_json::from_slice(&line)?)
    }

    /// The error to give once the socket has closed.
    fn death(&mut self) -> WorkerError {
        match self.process.wait() {
            Ok(status) if status.code() == Some(TOO_OLD) => {
                WorkerError::OldPython(self.python.clone())
            }
            Ok(status) => WorkerError::Died(status),
            Err(error) => error.into(),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.socket.get_ref().shutdown(std::net::Shutdown::Both);
        if !self.is_idle {
            self.process.stop();
        }
        let _ = self.process.wait();
    }
}
