//! The install inside a Slurm job.

use std::path::Path;

use spkg_build::slurm::Task;
use spkg_build::{BuildOptions, Observer};

use super::options::InstallOptions;
use super::outcome::Installed;
use super::planning::InstallPlan;
use crate::workspace::Advance;
use crate::{Result, Workspace};

/// The workspace of the command that submitted the task in `file`.
pub fn job_workspace(workspace: &Workspace, file: &Path) -> Result<Workspace> {
    Ok(workspace.with_settings(Task::read(file)?.settings))
}

/// Installs the one spec that the file of a task describes. `observer` gets all of the build's output.
pub fn run_job(
    workspace: &Workspace,
    options: &InstallOptions,
    file: &Path,
    observer: impl Observer,
) -> Result<Installed> {
    let task = Task::read(file)?;
    let plan = InstallPlan::new(workspace, options, task.request())?;
    let build = BuildOptions {
        verbose: true,
        ..task.options.clone()
    };
    let recipes = plan.recipes(&build)?;
    let prepared = plan.check_builds(build, recipes)?;
    let (plan, mut builder) = (&prepared.plan, prepared.builder()?);
    if let Some(builder) = &mut builder {
        builder.prefer_mirror(&task.mirror);
    }
    let steps = plan.run_here(&plan.steps, builder.as_ref(), &observer)?;
    let mut aftermath = Ok(());
    // A job that Slurm starts again after preempting it needs its sources.
    if steps.iter().all(|(_, outcome)| outcome.is_installed()) {
        spkg_host::Owned::recorded(&task).remove()?;
        // The command that submitted the job may be gone.
        let viewed = workspace.converge_views(Advance::WhenComplete);
        aftermath = workspace.after_install(&plan.roots).and(viewed);
    }
    Ok(Installed { steps, aftermath })
}
