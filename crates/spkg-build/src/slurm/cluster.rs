//! Which cluster a job is on. Each numbers its jobs by itself, so an id alone names no job.

use serde::{Deserialize, Serialize};

/// A cluster, as Slurm's commands can be told of it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cluster {
    /// Whichever the commands choose by themselves. A record that names no cluster means this one.
    #[default]
    Usual,
    /// The one of this host's `slurm.conf`, even if `SLURM_CLUSTERS` names another.
    Local,
    Named(String),
}

impl Cluster {
    /// `sbatch --parsable` names the cluster only if it was asked to choose one.
    pub(super) fn from_sbatch(name: &str) -> Self {
        match name {
            "" => Self::Local,
            name => Self::Named(name.to_owned()),
        }
    }

    /// The clusters among which sbatch chooses, given these options and spkg's environment.
    pub(super) fn candidates(options: &[String]) -> Vec<Self> {
        let mut names = std::env::var("SBATCH_CLUSTERS")
            .or_else(|_| std::env::var("SLURM_CLUSTERS"))
            .ok();
        let mut words = options.iter();
        while let Some(word) = words.next() {
            match word.split_once('=') {
                None if ["-M", "--cluster", "--clusters"].contains(&word.as_str()) => {
                    names = words.next().cloned()
                }
                Some(("--cluster" | "--clusters", value)) => names = Some(value.to_owned()),
                _ if let Some(value) = word.strip_prefix("-M") => {
                    names = Some(value.trim().to_owned())
                }
                _ => {}
            }
        }
        names
            .unwrap_or_default()
            .split(',')
            .map(Self::from_sbatch)
            .collect()
    }

    /// Whether a job that may go to `candidates` can be sent here.
    pub(super) fn is_among(&self, candidates: &[Self]) -> bool {
        match self {
            Self::Usual => candidates == Self::candidates(&[]),
            Self::Named(_) if candidates == [Self::Named("all".into())] => true,
            _ => candidates.contains(self),
        }
    }

    /// The option that sends a command to it.
    pub(super) fn option(&self) -> Option<String> {
        match self {
            Self::Named(name) => Some(format!("--clusters={name}")),
            Self::Usual | Self::Local => None,
        }
    }
}
