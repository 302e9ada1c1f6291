//! The results as Markdown, and what in them misses the targets.

use std::time::Duration;

use super::cases::{Case, Work};
use crate::measure::Sample;

/// How many times as large the larger site is.
pub(super) const GROWTH: usize = 10;
const LEAST_RATIO: f64 = 2.0;
/// The CPU times of one command of a few milliseconds differ by this much between runs. Work that
/// grows with the site gets no such allowance.
const NOISE: f64 = 1.25;

/// What became of Spack's run.
#[derive(Clone, Copy)]
pub(super) enum Peer {
    Finished(Sample),
    StoppedAfter(Duration),
}

/// What was measured of one command.
pub(super) struct Row<'a> {
    pub(super) case: &'a Case<'a>,
    pub(super) ours: Sample,
    pub(super) calls: Option<u64>,
    pub(super) spack: Option<Peer>,
    pub(super) grown: Option<Sample>,
}

pub(super) fn print_head() {
    println!(
        "| Command | ms | CPU ms | MB | Calls | Spack, ms | CPU ms | Ratio \
         | Tenfold, ms | CPU ms | MB | Growth of CPU | Growth of work |"
    );
    println!("| --- |{}", " --: |".repeat(12));
}

/// Prints a heading and its items.
pub(super) fn print_list(title: &str, items: impl IntoIterator<Item = String>) {
    let items: String = items.into_iter().map(|it| format!("\n- {it}")).collect();
    let gap = if items.is_empty() { " none." } else { "\n" };
    println!("\n{title}:{gap}{items}");
}

impl Row<'_> {
    pub(super) fn print(&self) {
        let times = |it: Sample| format!("{} | {}", milliseconds(it.wall), milliseconds(it.cpu));
        let ratio = self.ratio().unwrap_or_default();
        let spack = match self.spack {
            Some(Peer::Finished(it)) => format!("{} | {}", times(it), rounded(ratio)),
            Some(Peer::StoppedAfter(limit)) => {
                format!("over {} | | over {}", milliseconds(limit), rounded(ratio))
            }
            None => "| |".to_owned(),
        };
        let grown = self.grown.map_or("| | | |".to_owned(), |it| {
            let (growth, work) = (it.cpu.div_duration_f64(self.ours.cpu), self.work());
            format!("{} | {} | {growth:.1} | {work}", times(it), it.peak_mb)
        });
        let calls = self.calls.map(|it| it.to_string()).unwrap_or_default();
        let (label, ours, memory) = (self.case.label(), times(self.ours), self.ours.peak_mb);
        println!("| {label} | {ours} | {memory} | {calls} | {spack} | {grown} |");
    }

    /// Its name and ratio, if that is too low.
    pub(super) fn too_slow(&self) -> Option<String> {
        let ratio = self.ratio().filter(|ratio| *ratio < LEAST_RATIO)?;
        Some(format!("{}: {ratio:.2}", self.case.label()))
    }

    /// Its name and growth, if that is more than the growth of its work.
    pub(super) fn outgrows_its_work(&self) -> Option<String> {
        let (growth, work) = (self.grown?.cpu.div_duration_f64(self.ours.cpu), self.work());
        let label = self.case.label();
        (growth > (work as f64).max(NOISE)).then(|| format!("{label}: {growth:.2}, against {work}"))
    }

    fn ratio(&self) -> Option<f64> {
        let (Peer::Finished(Sample { wall, .. }) | Peer::StoppedAfter(wall)) = self.spack?;
        Some(wall.div_duration_f64(self.ours.wall))
    }

    fn work(&self) -> usize {
        match self.case.work {
            Work::Linear => GROWTH,
            Work::Flat | Work::RealRecipes => 1,
        }
    }
}

fn milliseconds(time: Duration) -> String {
    rounded(time.as_secs_f64() * 1e3)
}

fn rounded(number: f64) -> String {
    format!("{number:.*}", usize::from(number < 100.0))
}
