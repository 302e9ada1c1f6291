//! Shows the events of an install: live on a terminal, and as plain lines in a pipe.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anstyle::Style;
use indicatif::{HumanBytes, MultiProgress, ProgressBar, ProgressStyle};
use spkg_build::{Action, Event, Observer, Outcome};
use spkg_spec::ConcreteSpec;

use super::interrupt::Interrupt;
use crate::output::{self, DIM, ERROR, SUCCESS, paint, paint_err};

const REDRAW: Duration = Duration::from_millis(200);

pub struct Progress {
    interrupt: Interrupt,
    /// Only on a terminal.
    screen: Option<MultiProgress>,
    /// A line for each spec that something is happening to.
    lines: Mutex<HashMap<ConcreteSpec, ProgressBar>>,
    /// The count of steps that have ended.
    total: ProgressBar,
    sets_title: bool,
    /// Whether the output is itself the log of one build, as a Slurm job's is.
    pub is_log: bool,
    /// Whether standard output is kept for a command that runs afterwards.
    pub leaves_stdout: bool,
}

impl Progress {
    pub fn new(interrupt: Interrupt) -> Self {
        let screen = MultiProgress::new();
        let is_live = io::stderr().is_terminal() && !screen.is_hidden();
        Self {
            interrupt,
            screen: is_live.then_some(screen),
            lines: Mutex::default(),
            total: ProgressBar::hidden(),
            sets_title: false,
            is_log: false,
            leaves_stdout: false,
        }
    }

    /// Also counts the steps, in the terminal's title too if `in_title`.
    pub fn counting(mut self, steps: usize, in_title: bool) -> Self {
        if let Some(screen) = &self.screen {
            let bar = ProgressBar::new(steps as u64);
            self.total =
                screen.add(bar.with_style(style("Installing {pos}/{len} [{bar:24}] {elapsed}")));
            self.total.enable_steady_tick(REDRAW);
            self.sets_title = in_title;
        }
        self
    }

    /// Prints that the spec is in place.
    pub fn print_installed(spec: &ConcreteSpec, prefix: &Path, remark: &str) {
        let mark = if spec.is_external() { "[e]" } else { "[+]" };
        let (name, version, hash) = (&spec.name, &spec.version, paint(DIM, spec.short_hash()));
        outln!(
            "{} {hash} {name}@{version} {}{remark}",
            paint(SUCCESS, mark),
            prefix.display()
        );
    }

    /// Takes the spec's line off the screen.
    fn forget(&self, spec: &ConcreteSpec) {
        if let (Some(line), Some(screen)) = (self.lines().remove(spec), &self.screen) {
            line.finish_and_clear();
            screen.remove(&line);
        }
    }

    /// Shows what is happening to a spec, on a terminal only.
    fn show(&self, spec: &ConcreteSpec, state: impl Display) {
        let Some(screen) = &self.screen else {
            return;
        };
        let mut lines = self.lines();
        let line = lines.entry(spec.clone()).or_insert_with(|| {
            let line = ProgressBar::new_spinner()
                .with_style(style("[{spinner}] {prefix} {wide_msg} {elapsed}"));
            let line = screen.add(line.with_prefix(title(spec)));
            line.enable_steady_tick(REDRAW);
            line
        });
        line.set_message(state.to_string());
    }

    /// The same, but a pipe gets a line.
    fn tell(&self, spec: &ConcreteSpec, state: impl Display) {
        match self.screen {
            Some(_) => self.show(spec, state),
            None => errln!("[ ] {} {state}", title(spec)),
        }
    }

    /// Prints above the live lines.
    fn print(&self, print: impl FnOnce()) {
        let print = || {
            print();
            output::flush();
        };
        match &self.screen {
            Some(screen) => screen.suspend(print),
            None => print(),
        }
    }

    fn ended(&self, spec: &ConcreteSpec, outcome: &Outcome) {
        self.forget(spec);
        self.total.inc(1);
        let line = |style: Style, mark: &str, text: &str| {
            errln!("{} {} {text}", paint_err(style, mark), title(spec))
        };
        self.print(|| {
            match outcome {
                Outcome::Installed { prefix, .. } | Outcome::InstalledMeanwhile { prefix }
                    if self.leaves_stdout =>
                {
                    line(SUCCESS, "[+]", &prefix.display().to_string())
                }
                Outcome::Installed { prefix, time } => {
                    Self::print_installed(spec, prefix, &format!(" ({})", brief(*time)))
                }
                Outcome::InstalledMeanwhile { prefix } => {
                    Self::print_installed(spec, prefix, " (by another process)")
                }
                Outcome::Stopped { stage } => {
                    line(DIM, "[-]", &format!("stopped, in {}", stage.display()))
                }
                Outcome::Failed(failure) => match &failure.log {
                    Some(log) => line(ERROR, "[x]", &format!("failed: {}", log.display())),
                    // No log has the reason, and the report waits for the other builds.
                    None => line(ERROR, "[x]", &format!("failed: {}", failure.error)),
                },
                Outcome::Skipped(_) | Outcome::Cancelled | Outcome::Submitted { .. } => {}
            }
            if self.sets_title {
                let (done, all) = (
                    self.total.position(),
                    self.total.length().unwrap_or_default(),
                );
                set_terminal_title(&format!("spkg: {done}/{all}"));
            }
        });
    }

    fn lines(&self) -> MutexGuard<'_, HashMap<ConcreteSpec, ProgressBar>> {
        self.lines.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Progress {
    fn event(&self, spec: &ConcreteSpec, event: Event<'_>) {
        match event {
            Event::Downloading { done, total: None } => {
                self.show(spec, format_args!("fetching {}", HumanBytes(done)))
            }
            Event::Downloading {
                done,
                total: Some(total),
            } => {
                self.show(
                    spec,
                    format_args!("fetching {} of {}", HumanBytes(done), HumanBytes(total)),
                );
            }
            Event::Downloaded => self.forget(spec),
            Event::Waiting(cause) => self.tell(spec, format_args!("waiting for {cause}")),
            Event::Started(Action::Unpack) => self.tell(spec, "unpacking from a binary cache"),
            Event::Started(Action::Rewire) => self.tell(spec, "rewiring"),
            Event::Started(_) => self.forget(spec),
            Event::Phase(_) | Event::Ended(Outcome::Failed(_)) if self.is_log => {}
            Event::Output(lines) if self.is_log => errln!("{}", lines.trim_end_matches('\n')),
            Event::Phase(phase) => self.tell(spec, phase),
            Event::Submitted(job) => self.tell(spec, format_args!("submitted as job {job}")),
            Event::Job(job, status) => self.tell(spec, format_args!("job {job} is {status}")),
            Event::Output(lines) => self.print(|| {
                for line in lines.lines() {
                    errln!("{} {line}", paint_err(DIM, format_args!("{} |", spec.name)));
                }
            }),
            Event::Warning(text) => self.print(|| warning!("{}: {text}", spec.name)),
            Event::Ended(outcome) => self.ended(spec, outcome),
        }
    }

    fn interrupted(&self) -> bool {
        self.interrupt.has_arrived()
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.lines()
            .values()
            .for_each(ProgressBar::finish_and_clear);
        self.total.finish_and_clear();
    }
}

fn title(spec: &ConcreteSpec) -> String {
    format!(
        "{} {}@{}",
        paint_err(DIM, spec.short_hash()),
        spec.name,
        spec.version
    )
}

fn style(template: &str) -> ProgressStyle {
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner());
    style.tick_chars("|/-\\ ").progress_chars("=> ")
}

fn set_terminal_title(text: &str) {
    // A title that cannot be set is not missed.
    let _ = io::Write::write_all(&mut io::stderr(), format!("\x1b]0;{text}\x07").as_bytes());
}

/// Such as `7s`, `2m05s` or `1h12m`.
fn brief(time: Duration) -> String {
    match time.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
    }
}
