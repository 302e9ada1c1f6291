//! How an install ended.

use std::io::BufReader;
use std::path::Path;

use spkg_build::log::Excerpt;
use spkg_build::{Failure, Outcome};
use spkg_spec::ConcreteSpec;

use crate::{Error, Result};

#[must_use = "a step may have failed"]
pub struct Installed {
    /// How each step ended. There are none if all was installed before.
    pub steps: Vec<(ConcreteSpec, Outcome)>,
    /// Whether views and modules could be brought into line.
    pub aftermath: Result<()>,
}

impl Installed {
    pub fn failures(&self) -> impl Iterator<Item = (&ConcreteSpec, &Failure)> {
        self.steps
            .iter()
            .filter_map(|(spec, outcome)| match outcome {
                Outcome::Failed(failure) => Some((spec, &**failure)),
                _ => None,
            })
    }

    /// The first failure as an error, for a caller that does not report on each step.
    pub fn into_result(self) -> Result<()> {
        for (spec, outcome) in self.steps {
            if let Outcome::Failed(failure) = outcome {
                let error = Error::from(failure.error);
                let error = error.context(format_args!("cannot install {}", spec.label()));
                return Err(match failure.log {
                    Some(log) => error.hint(format_args!("the log is {}", log.display())),
                    None => error,
                });
            }
        }
        self.aftermath
    }
}

/// A build's log: the whole of it, or the lines that explain its failure.
pub fn log_text(log: &Path, whole: bool) -> std::io::Result<String> {
    if whole {
        return Ok(String::from_utf8_lossy(&fs_err::read(log)?).into_owned());
    }
    Ok(Excerpt::of(BufReader::new(fs_err::File::open(log)?))?.to_string())
}
