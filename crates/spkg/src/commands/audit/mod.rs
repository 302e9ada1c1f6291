//! `spkg audit`

mod configs;
mod directives;
mod properties;

use std::fmt::Display;

use spkg_core::words::counted;
use spkg_core::{Result, Workspace};
use spkg_host::parallel::map_in_order;
use spkg_recipe::Error;
use spkg_spec::Name;

use crate::failure::Exit;
use crate::output::{BOLD, ERROR, SUCCESS, paint};

/// Check recipes or configuration for mistakes
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Check the configuration against the recipes
    Configs,
    /// List the checks
    List,
    /// Check recipes; by default all
    Packages {
        #[arg(value_name = "PACKAGE")]
        names: Vec<Name>,
    },
}

/// The name and the subject of each check.
type Checks = [(&'static str, &'static str); 2];

const CONFIGS: Checks = [
    (
        "CFG-PACKAGES",
        "Externals and preferred variants fit the recipes",
    ),
    ("CFG-REPOS", "Each folder of a repository has a recipe"),
];
const PACKAGES: Checks = [
    (
        "PKG-DIRECTIVES",
        "Recipes load, and name only packages, versions and variants that exist",
    ),
    (
        "PKG-PROPERTIES",
        "Recipes are described and finished, and their sources have SHA-256 sums",
    ),
];

/// Each starts with the place that it concerns.
#[derive(Default)]
struct Findings(Vec<String>);

impl Findings {
    fn add(&mut self, place: impl Display, problem: impl Display) {
        self.0.push(format!("{place}: {problem}"));
    }
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    match args.action {
        Action::Configs => report(
            CONFIGS,
            [
                configs::packages(workspace)?,
                configs::repositories(workspace)?,
            ],
        ),
        Action::List => {
            for (group, checks) in [("configs", CONFIGS), ("packages", PACKAGES)] {
                outln!("{}:", paint(BOLD, group));
                checks
                    .iter()
                    .for_each(|(name, subject)| outln!("  {name:<16}{subject}"));
            }
            Ok(())
        }
        Action::Packages { names } => report(PACKAGES, packages(names, workspace)?),
    }
}

fn packages(mut names: Vec<Name>, workspace: &Workspace) -> Result<[Findings; 2]> {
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
    Ok(all)
}

fn report(checks: Checks, mut findings: [Findings; 2]) -> Result<()> {
    for ((name, _), Findings(found)) in checks.iter().zip(&mut findings) {
        // A loop or a base class repeats one line's mistake.
        let mut seen = std::collections::HashSet::new();
        found.retain(|finding| seen.insert(finding.clone()));
        match found.len() {
            0 => outln!("{name}: {}", paint(SUCCESS, "passed")),
            count => outln!("{name}: {} found", paint(ERROR, counted(count, "issue"))),
        }
        (1..)
            .zip(found)
            .for_each(|(number, finding)| outln!("{number}. {finding}"));
    }
    match findings.iter().all(|found| found.0.is_empty()) {
        true => Ok(()),
        false => Err(Exit(1).into()),
    }
}
