//! What an install reports while it runs, and when it has ended.

use std::path::PathBuf;
use std::time::Duration;

use spkg_spec::ConcreteSpec;

use crate::guard::Guards;
use crate::slurm_answers::Status;
use crate::{Action, Error};

/// Something that happened to one spec.
#[derive(Debug)]
pub enum Event<'a> {
    /// Bytes of a download, of so many if that is known.
    Downloading {
        done: u64,
        total: Option<u64>,
    },
    Downloaded,
    /// For whom, or what.
    Waiting(&'a str),
    Started(Action),
    /// A phase of the recipe, or one of spkg's own such as `stage`.
    Phase(&'a str),
    /// Whole lines of the build's log.
    Output(&'a str),
    Warning(&'a str),
    /// As the Slurm job with this id.
    Submitted(u64),
    /// A Slurm job has a new status, and has not ended.
    Job(u64, &'a Status),
    Ended(&'a Outcome),
}

/// Receives events, from any thread.
pub trait Observer: Sync {
    fn event(&self, spec: &ConcreteSpec, event: Event<'_>);

    /// Whether the user has asked to stop. It is asked many times a second.
    fn interrupted(&self) -> bool {
        false
    }
}

/// How a step ended.
#[derive(Debug)]
pub enum Outcome {
    Installed {
        prefix: PathBuf,
        time: Duration,
    },
    /// By another process.
    InstalledMeanwhile {
        prefix: PathBuf,
    },
    /// After the phase that the user named. Nothing is installed.
    Stopped {
        stage: PathBuf,
    },
    /// It was left to this Slurm job.
    Submitted {
        job: u64,
    },
    Failed(Box<Failure>),
    /// Because this spec, which it needs, was not installed.
    Skipped(ConcreteSpec),
    /// By the user, or by another step's failure under `--fail-fast`.
    Cancelled,
}

/// Why a step failed.
#[derive(Debug)]
pub struct Failure {
    pub error: Error,
    /// The build's log, if it got as far as to have one.
    pub log: Option<PathBuf>,
}

impl Outcome {
    pub fn is_installed(&self) -> bool {
        matches!(
            self,
            Self::Installed { .. } | Self::InstalledMeanwhile { .. }
        )
    }

    pub(crate) fn failed(error: impl Into<Error>, log: Option<PathBuf>) -> Self {
        let error = error.into();
        Self::Failed(Box::new(Failure { error, log }))
    }
}

/// An observer, bound to one spec.
#[derive(Clone, Copy)]
pub(crate) struct Reporter<'a> {
    pub(crate) spec: &'a ConcreteSpec,
    observer: &'a dyn Observer,
    pub(crate) guards: &'a Guards,
}

impl<'a> Reporter<'a> {
    pub(crate) fn new(
        spec: &'a ConcreteSpec,
        observer: &'a dyn Observer,
        guards: &'a Guards,
    ) -> Self {
        Self {
            spec,
            observer,
            guards,
        }
    }

    pub(crate) fn report(&self, event: Event<'_>) {
        self.observer.event(self.spec, event);
    }
}

impl spkg_fetch::Observer for Reporter<'_> {
    fn event(&self, event: spkg_fetch::Event) {
        match event {
            spkg_fetch::Event::Progress { done, total } => {
                self.report(Event::Downloading { done, total })
            }
            spkg_fetch::Event::Notice(text) => self.report(Event::Warning(&text)),
            _ => {}
        }
    }

    fn cancelled(&self) -> bool {
        self.guards.are_stopped() || self.observer.interrupted()
    }
}
