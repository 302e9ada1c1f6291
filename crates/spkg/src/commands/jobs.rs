//! `spkg jobs`.

use spkg_build::slurm::{Jobs, Slurm};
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
    let (store, slurm) = (workspace.store()?, Slurm::for_this_user());
    let jobs = Jobs::of(store, &slurm).all()?;
    if jobs.is_empty() {
        status!("No jobs");
        return Ok(());
    }
    // The queue is read first, so that a job which has ended has had its effect on the store.
    let (queue, installs) = (slurm.queue()?, store.installs()?);
    let width = jobs
        .iter()
        .map(|job| job.label.len())
        .max()
        .unwrap_or_default();
    let (mut active, mut has_failed) = (Vec::new(), false);
    for job in &jobs {
        let state = match job.status(&slurm, &queue) {
            Some(status) if !status.is_final() => {
                active.push(job.id);
                status.to_string()
            }
            _ if installs.is_installed(&job.hash) => "installed".to_owned(),
            Some(status) if status.is_success() => status.to_string(),
            status => {
                has_failed = true;
                let state = status.map_or("ended without installing".to_owned(), |status| {
                    status.to_string()
                });
                if job.log.exists() {
                    format!("{state}: {}", job.log.display())
                } else {
                    state
                }
            }
        };
        outln!("{:<8} {:width$}  {state}", job.id, job.label);
    }
    if args.cancel {
        slurm.cancel(&active)?;
        status!("Cancelled {} of them", active.len());
    } else if has_failed {
        return Err(Exit(1).into());
    }
    Ok(())
}
