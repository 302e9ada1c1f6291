//! Submits the steps of a plan, and follows their jobs.

use std::thread::sleep;
use std::time::{Duration, Instant};

use spkg_config::SlurmSettings;

use super::client::Batch;
use super::{Cluster, Job, Jobs, Queue, Slurm, SlurmError, Status};
use crate::schedule::Schedule;
use crate::{Builder, Error, Event, Observer, Outcome, Plan, Result, Step};

/// The queue is read again after a tenth of the time since it last changed, within these bounds:
/// a controller serves the whole cluster.
const POLL: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(30));
const TICK: Duration = Duration::from_millis(50);
/// A busy controller drops a request now and then.
const MOST_FAILED_POLLS: usize = 5;

/// An install through Slurm.
pub struct Submission<'a> {
    pub slurm: &'a Slurm,
    /// Of the submitting host, which fetches the sources.
    pub builder: &'a Builder<'a>,
    pub settings: &'a SlurmSettings,
    /// What a job runs, followed by the path of a [`Task`](super::Task) and `--jobs N`.
    pub command: Vec<Vec<u8>>,
    /// The values of `-c`, which reach a job through its task.
    pub overrides: &'a [String],
    pub fail_fast: bool,
    /// Return as soon as every step has a job.
    pub detach: bool,
}

impl Submission<'_> {
    /// Returns how each step ended. Jobs that an earlier command left in the queue are taken over.
    pub fn run(&self, plan: &Plan, observer: &dyn Observer) -> Result<Vec<Outcome>> {
        let mut run = Run {
            submission: self,
            steps: &plan.steps,
            observer,
            files: Jobs::of(self.builder.store, self.slurm),
            schedule: plan.schedule(),
            progress: plan.steps.iter().map(|_| Progress::default()).collect(),
            changed: Instant::now(),
        };
        let result = run.follow();
        if observer.interrupted() || self.fail_fast && run.has_failed() {
            run.cancel_all()?;
        } else {
            result?;
        }
        let outcome = |progress: Progress| match (progress.outcome, progress.job) {
            (Some(outcome), _) => outcome,
            (None, Some(job)) => Outcome::Submitted { job: job.id },
            (None, None) => Outcome::Cancelled,
        };
        Ok(run.progress.into_iter().map(outcome).collect())
    }
}

#[derive(Default)]
struct Progress {
    /// Whether the user has heard that Slurm has no room for its job.
    was_refused: bool,
    /// Until it ends.
    job: Option<Job>,
    status: Option<Status>,
    started: Option<Instant>,
    outcome: Option<Outcome>,
}

struct Run<'a> {
    submission: &'a Submission<'a>,
    steps: &'a [Step],
    observer: &'a dyn Observer,
    files: Jobs,
    schedule: Schedule,
    progress: Vec<Progress>,
    changed: Instant,
}

impl Run<'_> {
    fn follow(&mut self) -> Result<()> {
        self.adopt()?;
        self.prepare_all()?;
        // The jobs that were taken over may have ended meanwhile.
        self.update(&self.queue()?)?;
        let mut failed_polls = 0;
        loop {
            self.submit_what_fits()?;
            let has_a_job =
                |progress: &Progress| progress.job.is_some() || progress.outcome.is_some();
            let may_leave = self.submission.detach && self.progress.iter().all(has_a_job);
            if may_leave || self.schedule.is_finished() || !self.pause() {
                return Ok(());
            }
            match self.queue() {
                Ok(queue) => {
                    failed_polls = 0;
                    self.update(&queue)?;
                }
                Err(_) if failed_polls < MOST_FAILED_POLLS => failed_polls += 1,
                Err(error) => return Err(Error::LostTrack(error)),
            }
        }
    }

    fn must_stop(&self) -> bool {
        self.observer.interrupted() || self.submission.fail_fast && self.has_failed()
    }

    fn has_failed(&self) -> bool {
        let mut outcomes = self.progress.iter().map(|progress| &progress.outcome);
        outcomes.any(|outcome| matches!(outcome, Some(Outcome::Failed(_))))
    }

    /// Waits for the next look at the queue. False if there is to be none.
    fn pause(&self) -> bool {
        let until = Instant::now() + (self.changed.elapsed() / 10).clamp(POLL.0, POLL.1);
        while Instant::now() < until && !self.must_stop() {
            sleep(TICK);
        }
        !self.must_stop()
    }

    /// Asks the clusters that have jobs of this install.
    fn queue(&self) -> Result<Queue, SlurmError> {
        let jobs = self.jobs(0..self.steps.len());
        self.submission.slurm.queue(jobs.map(|job| &job.cluster))
    }

    fn adopt(&mut self) -> Result<()> {
        let last = self
            .steps
            .iter()
            .map(|step| self.files.last(step.spec.dag_hash()));
        let last = last.collect::<Result<Vec<_>>>()?;
        let queue = self
            .submission
            .slurm
            .queue(last.iter().flatten().map(|job| &job.cluster))?;
        for (index, (step, job)) in self.steps.iter().zip(last).enumerate() {
            let Some(job) = job else {
                continue;
            };
            match job.status(self.submission.slurm, &queue) {
                Some(status) if status.is_final() => {}
                Some(status)
                    if step
                        .needs
                        .iter()
                        .all(|&need| self.progress[need].job.is_some()) =>
                {
                    self.observer.event(&step.spec, Event::Job(job.id, &status));
                    self.progress[index].job = Some(job);
                    self.progress[index].status = Some(status);
                }
                // It waits for a job that has failed, and Slurm has not noticed yet.
                Some(_) => self.submission.slurm.cancel([job.key()])?,
                None => {}
            }
        }
        Ok(())
    }

    /// Fetches all sources before the first job is submitted. Slurm forgets a job minutes after it
    /// ends, and would refuse one that names it as a dependency after a long download.
    fn prepare_all(&mut self) -> Result<()> {
        let Submission {
            builder,
            command,
            overrides,
            ..
        } = self.submission;
        for index in self.schedule.order().to_vec() {
            if !self.lacks_job(index) || self.must_stop() {
                continue;
            }
            let step = &self.steps[index];
            let mirror = self.files.mirror(&step.spec);
            let prepared = (self
                .files
                .prepare(step, builder.options, command, overrides))
            .and_then(|()| builder.mirror(&step.spec, &mirror, self.observer));
            if let Err(error) = prepared
                && !self.observer.interrupted()
            {
                self.end(index, Outcome::failed(error, None))?;
            }
        }
        Ok(())
    }

    fn lacks_job(&self, step: usize) -> bool {
        !self.schedule.is_over(step) && self.progress[step].job.is_none()
    }

    fn jobs(&self, steps: impl IntoIterator<Item = usize>) -> impl Iterator<Item = &Job> {
        steps
            .into_iter()
            .filter_map(|step| self.progress[step].job.as_ref())
    }

    fn candidates(&self, step: &Step) -> Vec<Cluster> {
        Cluster::candidates(&self.submission.settings.resources(&step.spec).options)
    }

    /// Whether Slurm can make the step's job wait for all that it needs. A job can depend only on
    /// jobs of its own cluster, so spkg itself waits for the others to end.
    fn can_follow_its_needs(&self, step: &Step) -> bool {
        let mut clusters = self
            .jobs(step.needs.iter().copied())
            .map(|job| &job.cluster);
        !step.needs.iter().any(|&need| self.lacks_job(need))
            && clusters.next().is_none_or(|first| {
                clusters.all(|other| other == first) && first.is_among(&self.candidates(step))
            })
    }

    fn submit_what_fits(&mut self) -> Result<()> {
        for index in self.schedule.order().to_vec() {
            if !self.lacks_job(index) || !self.can_follow_its_needs(&self.steps[index]) {
                continue;
            }
            let queued = self.jobs(0..self.steps.len()).count();
            let most = self.submission.settings.max_jobs.unwrap_or(usize::MAX);
            if queued >= most || self.must_stop() {
                break;
            }
            let spec = &self.steps[index].spec;
            match self.submit(&self.steps[index]) {
                Ok(job) => {
                    self.observer.event(spec, Event::Submitted(job.id));
                    self.progress[index].job = Some(job);
                }
                Err(error) if self.observer.interrupted() => return Err(error),
                Err(Error::Slurm(error)) if error.is_full_queue() => {
                    if !std::mem::replace(&mut self.progress[index].was_refused, true) {
                        let cause = format!("room in the queue ({error})");
                        self.observer.event(spec, Event::Waiting(&cause));
                    }
                    break;
                }
                Err(Error::Slurm(error)) => {
                    self.end(index, Outcome::failed(Error::JobRefused(error), None))?
                }
                Err(error) => self.end(index, Outcome::failed(error, None))?,
            }
        }
        Ok(())
    }

    fn submit(&self, step: &Step) -> Result<Job> {
        let submission = self.submission;
        let needs: Vec<&Job> = self.jobs(step.needs.iter().copied()).collect();
        let (cluster, id) = submission.slurm.submit(&Batch {
            name: &Jobs::name(&step.spec),
            script: &self.files.script(&step.spec),
            log: &self.files.log(&step.spec),
            resources: &submission.settings.resources(&step.spec),
            after: &Vec::from_iter(needs.iter().map(|job| job.id)),
            beside: needs.first().map(|job| &job.cluster),
        })?;
        self.files.record(&step.spec, cluster, id)
    }

    fn update(&mut self, queue: &Queue) -> Result<()> {
        for (index, step) in self.steps.iter().enumerate() {
            let Some(job) = self.progress[index].job.clone() else {
                continue;
            };
            match job.status(self.submission.slurm, queue) {
                Some(status) if !status.is_final() => self.note(index, job.id, status),
                // If it was cancelled for a job that is still winding up, that one is the cause.
                _ if !step.needs.iter().all(|&need| self.schedule.is_over(need)) => {}
                status => {
                    let outcome = self.outcome(index, job, status)?;
                    self.end(index, outcome)?;
                }
            }
        }
        Ok(())
    }

    fn note(&mut self, index: usize, id: u64, status: Status) {
        let progress = &mut self.progress[index];
        if progress.status.as_ref() != Some(&status) {
            self.observer
                .event(&self.steps[index].spec, Event::Job(id, &status));
            if !status.is_pending() {
                progress.started.get_or_insert_with(Instant::now);
            }
            progress.status = Some(status);
            self.changed = Instant::now();
        }
    }

    fn outcome(&self, index: usize, job: Job, status: Option<Status>) -> Result<Outcome> {
        let (spec, installs) = (
            &self.steps[index].spec,
            self.submission.builder.store.installs()?,
        );
        // The job's word comes first, since this host may not see the store's changes for a while.
        if status
            .as_ref()
            .map_or(installs.is_installed(&job.hash), Status::is_success)
        {
            self.files.forget(&job)?;
            let time = self.progress[index]
                .started
                .unwrap_or(self.changed)
                .elapsed();
            let prefix = installs.prefix(spec)?;
            return Ok(Outcome::Installed { prefix, time });
        }
        let log = job.log.exists().then_some(job.log);
        Ok(Outcome::failed(
            Error::JobFailed { id: job.id, status },
            log,
        ))
    }

    fn end(&mut self, step: usize, outcome: Outcome) -> Result<()> {
        if outcome.is_installed() {
            self.schedule.succeed(step);
            self.record(step, outcome);
            return Ok(());
        }
        let dependents = self.schedule.fail(step);
        let doomed: Vec<Job> = self.jobs(dependents.iter().copied()).cloned().collect();
        self.record(step, outcome);
        for dependent in dependents {
            self.record(dependent, Outcome::Skipped(self.steps[step].spec.clone()));
        }
        Ok(self.submission.slurm.cancel(doomed.iter().map(Job::key))?)
    }

    fn record(&mut self, step: usize, outcome: Outcome) {
        self.observer
            .event(&self.steps[step].spec, Event::Ended(&outcome));
        self.progress[step] = Progress {
            outcome: Some(outcome),
            ..Progress::default()
        };
        self.changed = Instant::now();
    }

    fn cancel_all(&mut self) -> Result<()> {
        let slurm = self.submission.slurm;
        slurm.cancel(self.jobs(0..self.steps.len()).map(Job::key))?;
        // Ctrl-C may have ended sbatch between submitting a job and saying so.
        let is_next =
            |&&step: &&usize| self.lacks_job(step) && self.can_follow_its_needs(&self.steps[step]);
        if let Some(&next) = self.schedule.order().iter().find(is_next) {
            let step = &self.steps[next];
            let mut clusters = self.candidates(step);
            // The ids of all clusters in one list could not be told apart.
            clusters.retain(|cluster| *cluster != Cluster::Named("all".into()));
            slurm.cancel(slurm.queue(&clusters)?.named(&Jobs::name(&step.spec)))?;
        }
        self.progress
            .iter_mut()
            .for_each(|progress| progress.job = None);
        Ok(())
    }
}
