//! `spkg jobs`.

use spkg_core::jobs::{self, JobState};
use spkg_core::{Result, Workspace};

use crate::failure::Exit;

/// Report on the Slurm jobs of `install --slurm`; the status is 1 if any has failed
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Cancel those that are pending or running
    #[arg(long)]
    cancel: bool,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let jobs = jobs::list(workspace)?;
    let Some(width) = jobs.iter().map(|(job, _)| job.label.len()).max() else {
        status!("No jobs");
        return Ok(());
    };
    for (job, state) in &jobs {
        let mut text = match state {
            JobState::Installed => "installed".to_owned(),
            JobState::Failed(None) => "ended without installing".to_owned(),
            JobState::Active(status)
            | JobState::Succeeded(status)
            | JobState::Failed(Some(status)) => status.to_string(),
        };
        if matches!(state, JobState::Failed(_)) && job.log.exists() {
            text += &format!(": {}", job.log.display());
        }
        outln!("{:<8} {:width$}  {text}", job.id, job.label);
    }
    if args.cancel {
        status!("Cancelled {} of them", jobs::cancel(&jobs)?);
    } else if jobs.iter().any(|it| matches!(it.1, JobState::Failed(_))) {
        return Err(Exit(1).into());
    }
    Ok(())
}
