//! The time and memory of one whole command.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// One run, or a summary of several.
pub(super) struct Sample {
    pub(super) wall: Duration,
    /// The resident memory of its largest process.
    pub(super) peak_mb: u64,
}

/// Runs `command`, which must exit with `status`.
///
/// GNU time starts it, because a child of this process would count our memory as its own.
pub(super) fn measure(command: &Command, status: i32) -> Result<Sample> {
    let mut timed = Command::new("time");
    timed.args(["--format", "%M"]).arg(command.get_program());
    timed.args(command.get_args()).stdout(Stdio::null());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => timed.env(name, value),
            None => timed.env_remove(name),
        };
    }
    let start = Instant::now();
    let ended = timed.output().context("cannot run GNU time")?;
    let wall = start.elapsed();
    let messages = String::from_utf8_lossy(&ended.stderr);
    ensure!(
        ended.status.code() == Some(status),
        "{command:?} ended with {}:\n{messages}",
        ended.status
    );
    let kilobytes: u64 = messages.lines().last().unwrap_or_default().parse()?;
    Ok(Sample {
        wall,
        peak_mb: kilobytes.div_ceil(1024),
    })
}

/// The median time, with the highest memory.
pub(super) fn median(mut samples: Vec<Sample>) -> Sample {
    samples.sort_by_key(|sample| sample.wall);
    Sample {
        wall: samples
            .get(samples.len() / 2)
            .map_or(Duration::ZERO, |it| it.wall),
        peak_mb: samples.iter().map(|it| it.peak_mb).max().unwrap_or(0),
    }
}
