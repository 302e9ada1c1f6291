//! The `config` commands that only read.

use spkg_config::{Node, Section, yaml};
use spkg_core::settings::{self, Source};
use spkg_core::{Result, Workspace};

use crate::failure::{self, Exit};
use crate::output::{self, DIM, paint};

#[derive(Debug, clap::Args)]
pub(super) struct Selection {
    /// The section; with none, all as one manifest
    section: Option<Section>,

    /// Show what this group of the environment's specs is solved with
    #[arg(long, conflicts_with = "scope")]
    group: Option<String>,
}

#[derive(Debug, clap::Args)]
pub(super) struct Scopes {
    /// Show each scope's folder or file
    #[arg(short, long)]
    paths: bool,

    /// List only the scopes of these types
    #[arg(short = 't', long = "type", num_args = 1.., value_parser = ["all", "env", "include", "internal", "path"])]
    types: Vec<String>,

    /// Show each scope's types, and whether it has the section
    #[arg(short, long)]
    verbose: bool,

    /// Show the file that holds this section
    section: Option<Section>,
}

pub(super) fn get(
    what: &Selection,
    scope: Option<&str>,
    json: bool,
    workspace: &Workspace,
) -> Result<()> {
    let tree = what.read(scope, workspace)?;
    if json {
        outln!("{}", tree.to_json());
    } else {
        yaml::block_lines(&tree)
            .iter()
            .for_each(|line| outln!("{}", line.text));
    }
    Ok(())
}

pub(super) fn blame(what: &Selection, scope: Option<&str>, workspace: &Workspace) -> Result<()> {
    let tree = what.read(scope, workspace)?;
    let lines = yaml::block_lines(&tree);
    let places: Vec<_> = lines.iter().map(|line| line.origin.to_string()).collect();
    let width = output::widest(&places);
    for (line, place) in lines.iter().zip(places) {
        outln!("{:width$}  {}", paint(DIM, place), line.text);
    }
    Ok(())
}

impl Selection {
    fn read(&self, scope: Option<&str>, workspace: &Workspace) -> Result<Node> {
        let source = match (&self.group, scope) {
            (Some(group), _) => Source::Group(group),
            (_, Some(scope)) => Source::Scope(scope),
            _ => Source::Merged,
        };
        settings::read(workspace, source, self.section)
    }
}

pub(super) fn check(scope: Option<&str>, workspace: &Workspace) -> Result<()> {
    let faults = settings::check(workspace, scope)?;
    faults.iter().for_each(failure::print);
    if !faults.is_empty() {
        return Err(Exit(1).into());
    }
    status!("The configuration is valid");
    Ok(())
}

pub(super) fn scopes(args: &Scopes, workspace: &Workspace) -> Result<()> {
    let config = workspace.config()?;
    let mut scopes: Vec<_> = config.scopes().collect();
    scopes.dedup_by_key(|scope| &scope.name);
    let width = output::widest(scopes.iter().map(|scope| &scope.name));
    for scope in scopes {
        let path = match args.section {
            Some(section) => scope.file_of(section),
            None => scope.path().filter(|_| args.paths).map(Into::into),
        };
        let types = settings::types_of(scope);
        let is_wanted = |wanted: &String| wanted == "all" || types.contains(&wanted.as_str());
        let mut line = format!("{:width$}", scope.name);
        if args.verbose {
            let is_absent = match args.section {
                Some(section) => config.only(&scope.name)?.section(section)?.is_null(),
                None => false,
            };
            let state = if is_absent { "absent" } else { "active" };
            line += &format!("  {:12}  {state}", types.join(","));
        }
        if args.types.is_empty() || args.types.iter().any(is_wanted) {
            let line = format!("{line}  {}", path.unwrap_or_default().display());
            outln!("{}", line.trim_end());
        }
    }
    Ok(())
}
