//! Installing through Slurm: one batch job per step, with dependencies that follow the graph.
//!
//! Slurm does the scheduling and the store's locks do the rest. All that spkg keeps is a few files
//! per job in the store, through which a later command finds the jobs again.

mod client;
mod cluster;
mod jobs;
mod submit;

pub use crate::slurm_answers::{SlurmError, Status};
pub use client::{Queue, Slurm};
pub use cluster::Cluster;
pub use jobs::{Job, Jobs, Task};
pub use submit::Submission;
