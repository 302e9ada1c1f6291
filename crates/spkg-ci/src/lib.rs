//! What other systems need in order to build an environment: a GitLab pipeline, a Dockerfile or an
//! Apptainer definition. It turns values into text, and does no I/O.

mod attributes;
pub mod container;
mod gitlab;
mod graph;

pub use attributes::{Rules, Service};
pub use gitlab::{Artifacts, HEADER, Kind, Pipeline};
pub use graph::{Job, jobs};
