//! What Slurm answers: the status of a job, or a refusal.

use std::fmt;
use std::io;

use spkg_spec::Hinted;

/// States in which a job will never run again. Any other may be left for one of these.
const FINAL_STATES: [&str; 10] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "REVOKED",
    "TIMEOUT",
];

/// How sbatch names the limits on submitted jobs, and a controller whose queue is full. Its general
/// words on a "job submit limit" also follow a time or size that will never be granted.
const SIGNS_OF_A_FULL_QUEUE: [&str; 3] = [
    "MaxSubmitJob",
    "GrpSubmitJob",
    "Resource temporarily unavailable",
];

#[derive(Debug, thiserror::Error)]
pub enum SlurmError {
    #[error("cannot run `{program}`")]
    Missing {
        program: &'static str,
        source: io::Error,
    },
    #[error("`{program}` failed: {message}")]
    Refused {
        program: &'static str,
        message: String,
    },
}

impl Hinted for SlurmError {
    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::Missing { .. } => "`--slurm` needs Slurm's commands on PATH",
            Self::Refused { .. } => return Vec::new(),
        };
        vec![hint.to_owned()]
    }
}

impl SlurmError {
    /// Whether the same job may be accepted once others have ended.
    pub(crate) fn is_full_queue(&self) -> bool {
        let text = self.to_string();
        SIGNS_OF_A_FULL_QUEUE.iter().any(|sign| text.contains(sign))
    }
}

/// What Slurm says of a job.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Status {
    /// Slurm's word, such as `RUNNING`.
    pub state: String,
    pub nodes: String,
    /// Why it is pending.
    pub reason: String,
    pub(crate) name: String,
}

impl Status {
    pub fn is_final(&self) -> bool {
        FINAL_STATES.contains(&self.state.as_str())
    }

    pub fn is_pending(&self) -> bool {
        self.state == "PENDING"
    }

    pub fn is_success(&self) -> bool {
        self.state == "COMPLETED"
    }
}

/// For example `running on node7` or `pending (Resources)`.
impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.state.as_str() {
            "TIMEOUT" => f.write_str("timed out")?,
            "OUT_OF_MEMORY" => f.write_str("ran out of memory")?,
            "NODE_FAIL" | "BOOT_FAIL" => f.write_str("lost its node")?,
            state => f.write_str(&state.to_lowercase().replace('_', " "))?,
        }
        match (self.nodes.as_str(), self.reason.as_str()) {
            ("" | "None assigned", "" | "None") => Ok(()),
            ("" | "None assigned", reason) => write!(f, " ({reason})"),
            (nodes, _) => write!(f, " on {nodes}"),
        }
    }
}
