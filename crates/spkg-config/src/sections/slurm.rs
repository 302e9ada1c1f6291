//! The `slurm` section.

use spkg_spec::{ConcreteSpec, Spec};

use super::owned;
use crate::{Node, Result};

/// What jobs ask of Slurm, and how many there may be.
#[derive(Clone, Debug, Default)]
pub struct SlurmSettings {
    /// For every job.
    pub defaults: Resources,
    /// For the specs that satisfy these, in order of precedence.
    pub packages: Vec<(Spec, Resources)>,
    /// The most jobs of one install that may be pending or running.
    pub max_jobs: Option<usize>,
}

/// What one job asks for. The cluster's defaults apply to the rest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// sbatch's `--partition`.
    pub partition: Option<String>,
    /// sbatch's `--account`.
    pub account: Option<String>,
    /// sbatch's `--qos`.
    pub qos: Option<String>,
    /// sbatch's `--time`.
    pub time: Option<String>,
    /// sbatch's `--cpus-per-task`.
    pub cpus: Option<u64>,
    /// sbatch's `--mem`.
    pub memory: Option<String>,
    /// Further arguments of sbatch.
    pub options: Vec<String>,
}

impl SlurmSettings {
    /// Reads the merged section.
    pub fn read(node: &Node) -> Result<Self> {
        let package = |(spec, entry): (&str, &Node)| {
            Ok((
                Node::text(spec, &entry.origin).parse()?,
                Resources::read(entry),
            ))
        };
        Ok(Self {
            defaults: Resources::read(node),
            packages: node
                .get_entries("packages")
                .map(package)
                .collect::<Result<_>>()?,
            max_jobs: node.get_u64("max_jobs").map(|count| count as usize),
        })
    }

    /// Each value is that of the first entry that matches the spec and has one. Options add up.
    pub fn resources(&self, spec: &ConcreteSpec) -> Resources {
        let matching = self
            .packages
            .iter()
            .filter(|(wanted, _)| spec.satisfies(wanted));
        let lowest_first = matching.rev().map(|(_, resources)| resources.clone());
        lowest_first.fold(self.defaults.clone(), |below, above| Resources {
            partition: above.partition.or(below.partition),
            account: above.account.or(below.account),
            qos: above.qos.or(below.qos),
            time: above.time.or(below.time),
            cpus: above.cpus.or(below.cpus),
            memory: above.memory.or(below.memory),
            options: [below.options, above.options].concat(),
        })
    }
}

impl Resources {
    fn read(node: &Node) -> Self {
        Self {
            partition: owned(node, "partition"),
            account: owned(node, "account"),
            qos: owned(node, "qos"),
            time: owned(node, "time"),
            cpus: node.get_u64("cpus"),
            memory: owned(node, "memory"),
            options: node.get_strings("options"),
        }
    }
}
