//! Slurm's own commands, and what they print.

use std::path::Path;
use std::process::{Command, Stdio};

use rustc_hash::FxHashMap;
use spkg_config::Resources;

use super::Cluster;
use crate::slurm_answers::{SlurmError, Status};

/// One job to submit.
pub(super) struct Batch<'a> {
    pub(super) name: &'a str,
    pub(super) script: &'a Path,
    pub(super) log: &'a Path,
    pub(super) resources: &'a Resources,
    /// The jobs that must succeed first.
    pub(super) after: &'a [u64],
    /// Where those are, if there are any.
    pub(super) beside: Option<&'a Cluster>,
}

/// What the controllers of some clusters remember of a user's jobs.
#[derive(Debug, Default)]
pub struct Queue(FxHashMap<Cluster, FxHashMap<u64, Status>>);

impl Queue {
    pub(super) fn get(&self, cluster: &Cluster, id: u64) -> Option<&Status> {
        self.0.get(cluster)?.get(&id)
    }

    /// The cluster and id of each job of this name.
    pub(super) fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = (&'a Cluster, u64)> {
        self.0.iter().flat_map(move |(cluster, jobs)| {
            let named = jobs.iter().filter(move |(_, status)| status.name == name);
            named.map(move |(id, _)| (cluster, *id))
        })
    }
}

/// The clusters that Slurm's commands on `PATH` talk to, as one user sees them.
#[derive(Debug)]
pub struct Slurm {
    pub(super) user_id: u32,
}

impl Slurm {
    pub fn for_this_user() -> Self {
        let user_id = nix::unistd::getuid().as_raw();
        Self { user_id }
    }

    /// Fails unless Slurm's commands are there and answer.
    pub fn check(&self) -> Result<(), SlurmError> {
        self.queue([&Cluster::Usual]).map(drop)
    }

    /// Returns where the job went, and its id there.
    pub(super) fn submit(&self, batch: &Batch) -> Result<(Cluster, u64), SlurmError> {
        let answer = run("sbatch", &Cluster::Usual, &batch.arguments())?;
        // A site's submit filter may print lines of its own.
        let id = answer.lines().rev().find_map(|line| {
            let (id, cluster) = line.split_once(';').unwrap_or((line, ""));
            Some((
                Cluster::from_sbatch(cluster.trim()),
                id.trim().parse().ok()?,
            ))
        });
        id.ok_or_else(|| SlurmError::Refused {
            program: "sbatch",
            message: format!("it gave no job id, but `{}`", answer.trim()),
        })
    }

    /// The user's jobs that these clusters remember, which includes those that ended minutes ago.
    pub fn queue<'a>(
        &self,
        clusters: impl IntoIterator<Item = &'a Cluster>,
    ) -> Result<Queue, SlurmError> {
        let user = format!("--user={}", self.user_id);
        let options = [
            "--noheader",
            "--all",
            "--states=all",
            "--format=%i|%T|%N|%r|%j",
            &user,
        ];
        let mut queue = Queue::default();
        for cluster in clusters {
            if !queue.0.contains_key(cluster) {
                let lines = run("squeue", cluster, &options)?;
                queue.0.insert(
                    cluster.clone(),
                    lines.lines().filter_map(parse_status).collect(),
                );
            }
        }
        Ok(queue)
    }

    /// What the site's accounting, if it has any, remembers of a job.
    pub(super) fn history(&self, cluster: &Cluster, id: u64) -> Option<Status> {
        let (job, format) = (
            format!("--jobs={id}"),
            "--format=JobID,State,NodeList,Reason,JobName",
        );
        let lines = run(
            "sacct",
            cluster,
            &["--noheader", "--parsable2", "--allocations", format, &job],
        );
        Some(lines.ok()?.lines().filter_map(parse_status).next_back()?.1)
    }

    /// Cancels the jobs with these ids on these clusters. One cluster's failure stops no other.
    pub fn cancel<'a>(
        &self,
        jobs: impl IntoIterator<Item = (&'a Cluster, u64)>,
    ) -> Result<(), SlurmError> {
        let mut commands = FxHashMap::<_, Vec<String>>::default();
        for (cluster, id) in jobs {
            // Quiet about jobs that have just ended.
            let arguments = commands
                .entry(cluster)
                .or_insert_with(|| vec!["--quiet".into()]);
            arguments.push(id.to_string());
        }
        let outcomes = commands
            .iter()
            .map(|(cluster, ids)| run("scancel", cluster, ids).map(drop));
        outcomes.collect::<Vec<_>>().into_iter().collect()
    }
}

impl Batch<'_> {
    fn arguments(&self) -> Vec<String> {
        let resources = self.resources;
        let after: Vec<String> = self.after.iter().map(u64::to_string).collect();
        let dependency = (!after.is_empty()).then(|| format!("afterok:{}", after.join(":")));
        let optional = [
            ("partition", &resources.partition),
            ("account", &resources.account),
            ("qos", &resources.qos),
            ("time", &resources.time),
            (
                "cpus-per-task",
                &resources.cpus.map(|cpus| cpus.to_string()),
            ),
            ("mem", &resources.memory),
            ("dependency", &dependency),
        ];
        // The site's options go first, since of two that clash the later one counts.
        let mut arguments = resources.options.clone();
        arguments.extend(
            optional
                .iter()
                .filter_map(|(option, value)| Some(format!("--{option}={}", value.as_ref()?))),
        );
        arguments.extend(self.beside.and_then(Cluster::option));
        let fixed = [
            "--parsable",
            "--nodes=1",
            "--ntasks=1",
            "--kill-on-invalid-dep=yes",
            "--export=ALL",
        ];
        arguments.extend(fixed.map(String::from));
        arguments.extend([
            format!("--job-name={}", self.name),
            format!("--output={}", self.log.to_string_lossy().replace('%', "%%")),
            self.script.to_string_lossy().into_owned(),
        ]);
        arguments
    }
}

fn parse_status(line: &str) -> Option<(u64, Status)> {
    let mut fields = line.trim().splitn(5, '|');
    let id = fields.next()?.parse().ok()?;
    let status = Status {
        // sacct says `CANCELLED by 1000`.
        state: fields.next()?.split(' ').next()?.to_owned(),
        nodes: fields.next()?.to_owned(),
        reason: fields.next()?.to_owned(),
        name: fields.next()?.to_owned(),
    };
    Some((id, status))
}

fn run(
    program: &'static str,
    cluster: &Cluster,
    arguments: &[impl AsRef<str>],
) -> Result<String, SlurmError> {
    let mut command = Command::new(program);
    if *cluster != Cluster::Usual {
        command.env_remove("SLURM_CLUSTERS").args(cluster.option());
    }
    command
        .args(arguments.iter().map(AsRef::as_ref))
        .stdin(Stdio::null());
    // A user's filters would hide our jobs, and `--wait` would submit them one by one.
    for variable in [
        "SQUEUE_ACCOUNT",
        "SQUEUE_NAMES",
        "SQUEUE_PARTITION",
        "SQUEUE_QOS",
        "SBATCH_WAIT",
    ] {
        command.env_remove(variable);
    }
    let output = command
        .output()
        .map_err(|source| SlurmError::Missing { program, source })?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        let message = message
            .replace(&format!("{program}: error: "), "")
            .trim()
            .replace('\n', "; ");
        return Err(SlurmError::Refused { program, message });
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_of_squeue_and_sacct_are_read() {
        let shown = |line| {
            parse_status(line).map(|(id, status)| (id, status.to_string(), status.is_final()))
        };
        assert_eq!(
            shown("7|PENDING||Resources|a|b"),
            Some((7, "pending (Resources)".into(), false))
        );
        assert_eq!(
            shown("8|TIMEOUT|n1|TimeLimit|a"),
            Some((8, "timed out on n1".into(), true))
        );
        assert_eq!(
            shown("9|CANCELLED by 0|None assigned|None|a"),
            Some((9, "cancelled".into(), true))
        );
        assert_eq!(shown("10_[1-5]|PENDING||None|someone's array"), None);
    }
}
