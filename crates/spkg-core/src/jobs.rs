//! The Slurm jobs that installs have submitted.

use spkg_build::slurm::{Job, Jobs, Slurm, Status};

use crate::{Result, Workspace};

/// What has become of a job.
pub enum JobState {
    /// It is pending or running.
    Active(Status),
    /// Its package is in the store.
    Installed,
    /// It ended well, and its package has been removed since.
    Succeeded(Status),
    /// Slurm may no longer know how.
    Failed(Option<Status>),
}

/// This user's jobs for the store.
pub fn list(workspace: &Workspace) -> Result<Vec<(Job, JobState)>> {
    let (store, slurm) = (workspace.store()?, Slurm::for_this_user());
    let jobs = Jobs::of(store, &slurm).all()?;
    if jobs.is_empty() {
        return Ok(Vec::new());
    }
    // The queue is read first, so that a job which has ended has had its effect on the store.
    let (queue, installs) = (
        slurm.queue(jobs.iter().map(|job| &job.cluster))?,
        store.installs()?,
    );
    let with_state = |job: Job| {
        let state = match job.status(&slurm, &queue) {
            Some(status) if !status.is_final() => JobState::Active(status),
            _ if installs.is_installed(&job.hash) => JobState::Installed,
            Some(status) if status.is_success() => JobState::Succeeded(status),
            status => JobState::Failed(status),
        };
        (job, state)
    };
    Ok(jobs.into_iter().map(with_state).collect())
}

/// Cancels those that are active, and says how many they were.
pub fn cancel(jobs: &[(Job, JobState)]) -> Result<usize> {
    let active = jobs.iter().filter(|it| matches!(it.1, JobState::Active(_)));
    let ids: Vec<_> = active.map(|(job, _)| job.key()).collect();
    Slurm::for_this_user().cancel(ids.iter().copied())?;
    Ok(ids.len())
}
