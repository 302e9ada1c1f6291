//! Checks recipes and the configuration for mistakes.

mod configs;
mod directives;
mod properties;

use std::collections::HashSet;
use std::fmt::Display;

use spkg_core::{Result, Workspace};
use spkg_host::parallel::map_in_order;
use spkg_recipe::Error;
use spkg_spec::Name;

/// One kind of mistake to look for.
#[derive(Debug, Clone, Copy)]
pub struct Check {
    pub name: &'static str,
    /// What holds if it passes.
    pub subject: &'static str,
}

/// What a check found. Each finding starts with the place that it concerns.
#[derive(Debug)]
pub struct Verdict {
    pub check: Check,
    pub findings: Vec<String>,
}

/// The checks of [`configuration`].
pub const CONFIGS: [Check; 2] = [
    Check {
        name: "CFG-PACKAGES",
        subject: "Externals and preferred variants fit the recipes",
    },
    Check {
        name: "CFG-REPOS",
        subject: "Each folder of a repository has a recipe",
    },
];

/// The checks of [`packages`].
pub const PACKAGES: [Check; 2] = [
    Check {
        name: "PKG-DIRECTIVES",
        subject: "Recipes load, and name only packages, versions and variants that exist",
    },
    Check {
        name: "PKG-PROPERTIES",
        subject: "Recipes are described and finished, and their sources have SHA-256 sums",
    },
];

#[derive(Default)]
struct Findings(Vec<String>);

impl Findings {
    fn add(&mut self, place: impl Display, problem: impl Display) {
        self.0.push(format!("{place}: {problem}"));
    }
}

/// Checks the configuration against the recipes.
pub fn configuration(workspace: &Workspace) -> Result<Vec<Verdict>> {
    let findings = [
        configs::packages(workspace)?,
        configs::repositories(workspace)?,
    ];
    Ok(verdicts(CONFIGS, findings))
}

/// Checks the named recipes, or all.
pub fn packages(workspace: &Workspace, mut names: Vec<Name>) -> Result<Vec<Verdict>> {
    let recipes = workspace.recipes()?;
    if names.is_empty() {
        names = recipes.names();
    }
    let audit = |(): &mut (), name: &Name| -> Result<[Findings; 2]> {
        let recipe = match recipes.get(name) {
            Err(error @ Error::Broken { .. }) => {
                return Ok([Findings(vec![error.to_string()]), Findings::default()]);
            }
            recipe => recipe?,
        };
        let details = recipes.details(name)?;
        Ok([
            directives::check(&recipe, &details, recipes),
            properties::check(&recipe, &details, recipes)?,
        ])
    };
    let mut all = <[Findings; 2]>::default();
    for findings in map_in_order(&names, workspace.default_jobs()?, || (), audit) {
        all.iter_mut()
            .zip(findings?)
            .for_each(|(all, own)| all.0.extend(own.0));
    }
    Ok(verdicts(PACKAGES, all))
}

fn verdicts(checks: [Check; 2], findings: [Findings; 2]) -> Vec<Verdict> {
    let verdict = |(check, Findings(mut findings)): (Check, Findings)| {
        // A loop or a base class repeats one line's mistake.
        let mut seen = HashSet::new();
        findings.retain(|finding| seen.insert(finding.clone()));
        Verdict { check, findings }
    };
    checks.into_iter().zip(findings).map(verdict).collect()
}
