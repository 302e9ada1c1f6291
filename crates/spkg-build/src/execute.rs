//! Runs a plan: downloads ahead, and starts each step when it has what it needs and a job slot.
//! A slot that no step can use goes to unpacking the sources of the next.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use spkg_store::Holder;

use crate::jobserver::{Jobserver, Slot};
use crate::schedule::Schedule;
use crate::{Error, Event, Observer, Outcome, Plan, Result, Step};

const DOWNLOADS_AT_ONCE: usize = 4;
/// How many steps may have their sources unpacked and not yet have started. They fill the disk.
const UNPACKED_AHEAD: usize = 2;
/// How long the scheduler sleeps between looks at the clock and at interruptions.
const TICK: Duration = Duration::from_millis(20);
/// How long it waits for a job slot between looks at its messages.
const SLOT_WAIT_MILLISECONDS: u8 = 5;
/// Another process's lock is tried again after a tenth of the wait so far, within these bounds.
const RETRY: (Duration, Duration) = (Duration::from_millis(20), Duration::from_secs(1));

/// Limits on a whole install.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Jobs at once, over all builds.
    pub jobs: usize,
    /// Packages at once, if fewer.
    pub packages: Option<usize>,
    /// How many processes, this one included, are known to run the same plan.
    pub peers: usize,
    /// Stop all builds when one fails.
    pub fail_fast: bool,
    /// How long to wait for another process.
    pub lock_timeout: Option<Duration>,
}

/// The work that the scheduler arranges.
pub(crate) trait Work: Sync {
    /// For each step, as far as anything is known.
    fn expected_seconds(&self, steps: &[Step]) -> Vec<u64>;
    /// Whether the step has anything to download ahead. If not, it never waits for those that do.
    fn has_download(&self, step: &Step) -> bool;
    fn download(&self, step: &Step) -> Result<()>;
    fn can_unpack_ahead(&self, step: &Step) -> bool;
    fn unpack_ahead(&self, step: &Step);
    fn install(&self, step: &Step, jobserver: &Jobserver) -> Attempt;
    /// Does what is left once the step has ended, and that no other step has to wait for.
    fn tidy(&self, step: &Step);
    /// Ends the running steps and downloads quickly.
    fn stop(&self);
    fn is_stopped(&self) -> bool;
}

pub(crate) enum Attempt {
    Ended(Outcome),
    Busy(Holder),
}

enum Message<'a> {
    Downloaded(usize, Result<()>),
    Unpacked(usize, Slot<'a>),
    /// The slot comes back with it, so that the most urgent step gets it before any make can.
    Attempted(usize, Attempt, Slot<'a>),
}

/// A step that another process is in the way of.
struct Wait {
    holder: Holder,
    since: Instant,
    retry: Instant,
}

/// Returns how each step ended.
pub(crate) fn execute(
    plan: &Plan,
    limits: Limits,
    jobserver: &Jobserver,
    work: &dyn Work,
    observer: &dyn Observer,
) -> Result<Vec<Outcome>> {
    let mut schedule = plan.schedule();
    schedule.expect(&work.expected_seconds(&plan.steps));
    let at_first = |step| Progress {
        is_downloaded: !work.has_download(step),
        // A peer may well be the one to build it.
        ahead: match limits.peers <= 1 && work.can_unpack_ahead(step) {
            true => Ahead::Packed,
            false => Ahead::Nothing,
        },
        ..Progress::default()
    };
    let progress: Vec<_> = plan.steps.iter().map(at_first).collect();
    let (mut downloads, next_download) = (schedule.order().to_vec(), AtomicUsize::new(0));
    downloads.retain(|&step| !progress[step].is_downloaded);
    let (sender, messages) = mpsc::channel();
    let mut scheduler = Scheduler {
        steps: &plan.steps,
        limits,
        work,
        observer,
        jobserver,
        sender: sender.clone(),
        schedule,
        progress,
        spare: Vec::new(),
    };
    thread::scope(|scope| {
        for _ in 0..DOWNLOADS_AT_ONCE.min(downloads.len()) {
            scope.spawn(|| {
                while !work.is_stopped()
                    && let Some(&step) =
                        downloads.get(next_download.fetch_add(1, Ordering::Relaxed))
                {
                    let _ =
                        sender.send(Message::Downloaded(step, work.download(&plan.steps[step])));
                }
            });
        }
        let result = scheduler.run(scope, &messages);
        // What is still downloading is for steps that were skipped.
        work.stop();
        result
    })?;
    let outcomes = scheduler
        .progress
        .into_iter()
        .map(|progress| progress.outcome);
    Ok(outcomes
        .map(|outcome| outcome.unwrap_or(Outcome::Cancelled))
        .collect())
}

#[derive(Default)]
struct Progress {
    is_downloaded: bool,
    ahead: Ahead,
    wait: Option<Wait>,
    outcome: Option<Outcome>,
}

/// What has become of a step's sources before its start.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum Ahead {
    /// They are left to the step itself.
    #[default]
    Nothing,
    Packed,
    Unpacking,
    Unpacked,
}

struct Scheduler<'a> {
    steps: &'a [Step],
    limits: Limits,
    work: &'a dyn Work,
    observer: &'a dyn Observer,
    jobserver: &'a Jobserver,
    sender: Sender<Message<'a>>,
    schedule: Schedule,
    progress: Vec<Progress>,
    /// Slots of steps that have just ended.
    spare: Vec<Slot<'a>>,
}

impl<'a> Scheduler<'a> {
    fn run<'scope>(
        &mut self,
        scope: &'scope Scope<'scope, '_>,
        messages: &Receiver<Message<'a>>,
    ) -> Result<()>
    where
        'a: 'scope,
    {
        loop {
            if self.observer.interrupted() {
                self.work.stop();
            }
            let is_unpacking = |it: &Progress| it.ahead == Ahead::Unpacking;
            if self.schedule.running() == 0 && !self.progress.iter().any(is_unpacking) {
                if self.schedule.is_finished() || self.work.is_stopped() {
                    return Ok(());
                }
                self.spare.clear();
                self.jobserver.refill()?;
            }
            let patience = match self.next_step() {
                Some(step) => {
                    let slot = self.spare.pop();
                    if let Some(slot) = slot.or_else(|| self.jobserver.take(SLOT_WAIT_MILLISECONDS))
                    {
                        self.start(step, slot, scope);
                    }
                    Duration::ZERO
                }
                None => {
                    self.spare.clear();
                    if let Some(step) = self.next_to_unpack()
                        && let Some(slot) = self.jobserver.take(0)
                    {
                        self.unpack(step, slot, scope);
                    }
                    TICK
                }
            };
            let first = messages.recv_timeout(patience).ok();
            for message in first.into_iter().chain(messages.try_iter()) {
                self.receive(message);
            }
        }
    }

    fn next_step(&self) -> Option<usize> {
        let running = self.schedule.running();
        // Whoever starts first must leave work for its peers.
        let share = (running + self.schedule.ready().count()).div_ceil(self.limits.peers.max(1));
        let most = self.limits.packages.unwrap_or(usize::MAX).min(share);
        if running >= most || self.work.is_stopped() {
            return None;
        }
        let now = Instant::now();
        self.schedule.ready().find(|&step| {
            let progress = &self.progress[step];
            progress.is_downloaded
                && progress.ahead != Ahead::Unpacking
                && progress.wait.as_ref().is_none_or(|wait| wait.retry <= now)
        })
    }

    fn next_to_unpack(&self) -> Option<usize> {
        let in_state = |ahead| {
            let pending = self.schedule.pending();
            pending.filter(move |&step| self.progress[step].ahead == ahead)
        };
        let ahead = in_state(Ahead::Unpacking).chain(in_state(Ahead::Unpacked));
        if ahead.count() >= UNPACKED_AHEAD || self.schedule.running() == 0 || self.work.is_stopped()
        {
            return None;
        }
        in_state(Ahead::Packed).find(|&step| self.progress[step].is_downloaded)
    }

    fn unpack<'scope>(&mut self, index: usize, slot: Slot<'a>, scope: &'scope Scope<'scope, '_>)
    where
        'a: 'scope,
    {
        self.progress[index].ahead = Ahead::Unpacking;
        let (step, work, sender) = (&self.steps[index], self.work, self.sender.clone());
        scope.spawn(move || {
            // Without an answer the scheduler would wait for ever.
            let _ = catch_unwind(AssertUnwindSafe(|| work.unpack_ahead(step)));
            let _ = sender.send(Message::Unpacked(index, slot));
        });
    }

    fn start<'scope>(&mut self, index: usize, slot: Slot<'a>, scope: &'scope Scope<'scope, '_>)
    where
        'a: 'scope,
    {
        self.schedule.start(index);
        self.progress[index].ahead = Ahead::Nothing;
        let (step, work, jobserver) = (&self.steps[index], self.work, self.jobserver);
        let sender = self.sender.clone();
        scope.spawn(move || {
            // Without an answer the scheduler would wait for ever.
            let install = AssertUnwindSafe(|| work.install(step, jobserver));
            let attempt = catch_unwind(install)
                .unwrap_or_else(|_| Attempt::Ended(Outcome::failed(Error::Bug, None)));
            let has_ended = matches!(attempt, Attempt::Ended(_));
            let _ = sender.send(Message::Attempted(index, attempt, slot));
            if has_ended {
                work.tidy(step);
            }
        });
    }

    fn receive(&mut self, message: Message<'a>) {
        match message {
            Message::Downloaded(step, _) if self.schedule.is_over(step) => {}
            Message::Downloaded(step, Ok(())) => self.progress[step].is_downloaded = true,
            Message::Downloaded(step, Err(error)) => self.end(step, Outcome::failed(error, None)),
            Message::Unpacked(step, slot) => {
                self.spare.push(slot);
                self.progress[step].ahead = Ahead::Unpacked;
            }
            Message::Attempted(step, attempt, slot) => {
                self.spare.push(slot);
                match attempt {
                    Attempt::Ended(outcome) => self.end(step, outcome),
                    Attempt::Busy(holder) => self.wait(step, holder),
                }
            }
        }
    }

    fn wait(&mut self, step: usize, holder: Holder) {
        let now = Instant::now();
        let before = self.progress[step].wait.take();
        let since = before.as_ref().map_or(now, |wait| wait.since);
        if let Some(timeout) = self.limits.lock_timeout.filter(|&most| now - since > most) {
            let seconds = timeout.as_secs();
            return self.end(
                step,
                Outcome::failed(Error::LockTimeout { holder, seconds }, None),
            );
        }
        if before.is_none_or(|wait| wait.holder != holder && holder.pid.is_some()) {
            self.observer
                .event(&self.steps[step].spec, Event::Waiting(&holder.to_string()));
        }
        let retry = now + ((now - since) / 10).clamp(RETRY.0, RETRY.1);
        self.progress[step].wait = Some(Wait {
            holder,
            since,
            retry,
        });
        self.schedule.put_back(step);
    }

    fn end(&mut self, step: usize, outcome: Outcome) {
        if outcome.is_installed() {
            self.schedule.succeed(step);
            return self.record(step, outcome);
        }
        let dependents = self.schedule.fail(step);
        if self.work.is_stopped() || self.observer.interrupted() {
            return self.record(step, Outcome::Cancelled);
        }
        if self.limits.fail_fast && matches!(outcome, Outcome::Failed(_)) {
            self.work.stop();
        }
        self.record(step, outcome);
        for dependent in dependents {
            self.record(dependent, Outcome::Skipped(self.steps[step].spec.clone()));
        }
    }

    fn record(&mut self, step: usize, outcome: Outcome) {
        self.observer
            .event(&self.steps[step].spec, Event::Ended(&outcome));
        self.progress[step].outcome = Some(outcome);
    }
}
