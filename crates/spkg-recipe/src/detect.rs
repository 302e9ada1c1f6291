//! Finds software that is already on the machine, through the recipes' own detection methods.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::json;
use spkg_host::parallel::map_in_order;
use spkg_python::Failure;
use spkg_spec::{Name, Spec};

use crate::questions::Question;
use crate::{Error, Recipes};

/// The tag of every recipe that has detection methods.
pub const DETECTABLE_TAG: &str = "detectable";
/// The tag of compilers.
pub const COMPILER_TAG: &str = "compiler";
/// The tag of ROCm's components, which are found even where their recipes cannot detect them.
pub const ROCM_TAG: &str = "rocm";

/// An installation that was found: what an entry of `externals` says.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Detected {
    pub spec: Spec,
    pub prefix: PathBuf,
    pub modules: Vec<String>,
    pub extra_attributes: serde_json::Map<String, serde_json::Value>,
}

/// The outcome of a search.
#[derive(Debug, Default)]
pub struct Detection {
    /// In the order of the packages that were asked for.
    pub externals: Vec<Detected>,
    /// What went wrong in single recipes. The search went on without them.
    pub problems: Vec<Error>,
}

#[derive(Deserialize)]
struct Found {
    externals: Vec<Detected>,
    failures: Vec<Failure>,
}

impl Recipes {
    /// Looks for the packages in and below `hints`; with none, on `PATH` and where the dynamic
    /// loader looks. `jobs` of them are looked for at a time.
    pub fn detect(
        &self,
        packages: &[Name],
        hints: Option<&[PathBuf]>,
        jobs: usize,
    ) -> Result<Detection, Error> {
        let hints = hints.map(|paths| {
            paths
                .iter()
                .map(|path| path.to_string_lossy())
                .collect::<Vec<_>>()
        });
        let search = |_: &mut (), package: &Name| {
            let question = Question {
                recipe: package,
                task: "detect its software",
                job: "spkg_worker.detect:find",
                arguments: json!({ "package": package, "hints": hints }),
                subject: None,
            };
            match self.get(package).and_then(|_| self.ask::<Found>(&question)) {
                Ok(Found {
                    externals,
                    failures,
                }) => {
                    let problems = failures
                        .into_iter()
                        .map(|failure| question.failed(failure))
                        .collect();
                    Ok(Detection {
                        externals,
                        problems,
                    })
                }
                Err(problem @ (Error::Broken { .. } | Error::Unanswered { .. })) => Ok(Detection {
                    externals: Vec::new(),
                    problems: vec![problem],
                }),
                Err(fatal) => Err(fatal),
            }
        };
        let mut all = Detection::default();
        for found in map_in_order(packages, jobs, || (), search) {
            let found = found?;
            all.externals.extend(found.externals);
            all.problems.extend(found.problems);
        }
        Ok(all)
    }
}
