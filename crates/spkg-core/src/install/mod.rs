//! Installing specs or an environment.
//!
//! [`install`] does it all. A caller that wants to show or confirm something on the way takes the
//! steps itself: [`plan`], then [`InstallPlan::prepare`], then [`Prepared::run`]. Either way, the
//! program must begin with [`serve_as_build_guard`](crate::serve_as_build_guard).

mod job;
mod junit;
mod options;
mod outcome;
mod planning;
mod prepared;
mod preview;
mod roots;
mod slurm;

pub use job::{job_workspace, run_job};
pub use options::{InstallOptions, LockfileUse, Venue};
pub use outcome::{Installed, log_text};
pub(crate) use planning::plan_dependencies;
pub use planning::{InstallPlan, plan, plan_for};
pub use prepared::Prepared;
pub use preview::{Preview, PreviewedStep};
pub use spkg_build::{Action, BuildOptions, CacheUse, Event, Failure, Observer, Only, Outcome};

use crate::{Result, Workspace};

/// Solves what needs solving, installs it, and brings views and modules into line. A build that
/// fails is no error here: see [`Installed::into_result`].
pub fn install(
    workspace: &Workspace,
    options: &InstallOptions,
    observer: impl Observer,
) -> Result<Installed> {
    plan(workspace, options)?.prepare()?.run(observer)
}
