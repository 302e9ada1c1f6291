//! The Python that runs recipe code.
//!
//! The folder `python/` holds spkg's implementation of `spack.package`, and is embedded in the
//! executable. A [`worker`] is a Python process that has loaded it and takes jobs, such as those
//! of a [`build`]. While a job runs, [`services`] answer what it asks about specs and the machine.

pub mod build;
pub mod embedded;
mod failure;
pub mod services;
pub mod worker;

pub use failure::{Failure, Frame};
