//! The time, memory and file-system calls of one whole command.

use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::libc;

/// One run, or a summary of several.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sample {
    pub(crate) wall: Duration,
    /// Of all its processes, in the kernel too.
    pub(crate) cpu: Duration,
    /// The resident memory of its largest process. Zero if it was not measured.
    pub(crate) peak_mb: u64,
}

/// Times `command`, which must exit with `status`.
pub(crate) fn time(command: &Command, status: i32) -> Result<Sample> {
    Ok(run(&[], command, status)?.0)
}

/// As [`time`], but stops the command after `limit`, and then gives `None`.
pub(crate) fn time_within(
    limit: Duration,
    command: &Command,
    status: i32,
) -> Result<Option<Sample>> {
    let (seconds, start) = (limit.as_secs_f64().to_string(), Instant::now());
    match run(&["timeout", "--kill-after=5", &seconds], command, status) {
        Err(_) if start.elapsed() >= limit => Ok(None),
        ended => Ok(Some(ended?.0)),
    }
}

/// As [`time`], with the memory. GNU time starts the command, because a child of this process would
/// count our memory as its own. That adds about a millisecond.
pub(crate) fn measure(command: &Command, status: i32) -> Result<Sample> {
    let (sample, messages) = run(&["time", "--format", "%M"], command, status)?;
    let kilobytes: u64 = messages.lines().last().unwrap_or_default().parse()?;
    Ok(Sample {
        peak_mb: kilobytes.div_ceil(1024),
        ..sample
    })
}

/// How many system calls of the command and its children take a path or a descriptor. Mapping
/// memory does not count.
pub(crate) fn count_file_calls(command: &Command, status: i32) -> Result<u64> {
    let strace = ["strace", "-fc", "-U", "calls,name", "-e", "%file,%desc"];
    let (_, table) = run(&strace, command, status)?;
    let calls_of = |name: &str| {
        let mut lines = table.lines().rev();
        lines.find_map(|line| line.strip_suffix(name)?.trim().parse::<u64>().ok())
    };
    Ok(calls_of(" total").context("strace gave no total")? - calls_of(" mmap").unwrap_or(0))
}

/// The median times, with the highest memory.
pub(crate) fn median(samples: &[Sample]) -> Sample {
    let median_of = |part: fn(&Sample) -> Duration| {
        let mut times: Vec<_> = samples.iter().map(part).collect();
        times.sort();
        times.get(times.len() / 2).copied().unwrap_or_default()
    };
    Sample {
        wall: median_of(|it| it.wall),
        cpu: median_of(|it| it.cpu),
        peak_mb: samples.iter().map(|it| it.peak_mb).max().unwrap_or(0),
    }
}

/// Runs `command` behind the words of `wrapper`, and gives its standard error too.
fn run(wrapper: &[&str], command: &Command, status: i32) -> Result<(Sample, String)> {
    let wrapper = wrapper.iter().map(AsRef::as_ref);
    let mut words = wrapper
        .chain([command.get_program()])
        .chain(command.get_args());
    let mut whole = Command::new(words.next().unwrap_or_default());
    let mut log = tempfile::tempfile()?;
    whole.args(words).stdin(Stdio::null());
    whole.stdout(Stdio::null()).stderr(log.try_clone()?);
    whole.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => whole.env(name, value),
            None => whole.env_remove(name),
        };
    }
    let (before, start) = (childrens_cpu(), Instant::now());
    let ended = whole
        .status()
        .with_context(|| format!("cannot run {whole:?}"))?;
    let sample = Sample {
        wall: start.elapsed(),
        cpu: childrens_cpu() - before,
        peak_mb: 0,
    };
    let mut messages = String::new();
    log.rewind()?;
    log.read_to_string(&mut messages)?;
    ensure!(
        ended.code() == Some(status),
        "{:?} with {:?} ended with {ended}:\n{messages}",
        command.get_program(),
        command.get_args().collect::<Vec<_>>()
    );
    Ok((sample, messages))
}

/// The CPU time of all children that have ended.
#[allow(unsafe_code)]
pub(crate) fn childrens_cpu() -> Duration {
    // SAFETY: zeros are a valid `rusage`, and the call writes only to it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage);
        usage
    };
    let spent = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    spent(usage.ru_utime) + spent(usage.ru_stime)
}
