//! The `config` commands that only read.

use spkg_config::{Config, Node, Origin, Section, without_secrets, yaml};
use spkg_core::{Context, Result, Workspace, settings};

use crate::failure::{self, Exit};
use crate::output::{DIM, paint};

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
    let tree = without_secrets(&select(what, scope, workspace)?);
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
    let tree = without_secrets(&select(what, scope, workspace)?);
    let lines = yaml::block_lines(&tree);
    let places: Vec<_> = lines.iter().map(|line| line.origin.to_string()).collect();
    let width = places
        .iter()
        .map(|place| place.chars().count())
        .max()
        .unwrap_or(0);
    for (line, place) in lines.iter().zip(places) {
        outln!("{:width$}  {}", paint(DIM, place), line.text);
    }
    Ok(())
}

fn select(what: &Selection, scope: Option<&str>, workspace: &Workspace) -> Result<Node> {
    let config = workspace.config()?;
    if let Some(name) = &what.group {
        let environment = workspace.require_environment("config get --group")?;
        let group = environment
            .groups()?
            .iter()
            .find(|group| group.name == name);
        let group = group.with_context(|| format!("the environment has no group `{name}`"))?;
        return tree(&*environment.config_for(group)?, what.section);
    }
    match scope {
        Some(scope) => tree(&config.only(scope)?, what.section),
        None => tree(config, what.section),
    }
}

fn tree(config: &Config, section: Option<Section>) -> Result<Node> {
    let origin = Origin::new("---");
    if let Some(section) = section {
        let node = Some(config.section(section)?).filter(|node| !node.is_null());
        let node = node.map_or_else(|| section.empty_value(&origin), Node::without_marks);
        return Ok(node.under(&[section.name()]));
    }
    let specs = config.manifest().and_then(|manifest| manifest.get("specs"));
    let mut entries: Vec<_> = specs
        .map(|specs| ("specs", specs.clone()))
        .into_iter()
        .collect();
    // What the includes hold is among the other sections already.
    for section in Section::ALL
        .iter()
        .filter(|section| **section != Section::Include)
    {
        let node = config.section(*section)?;
        entries.extend((!node.is_null()).then(|| (section.name(), node.without_marks())));
    }
    Ok(Node::map(entries, &origin).under(&["spack"]))
}

pub(super) fn check(scope: Option<&str>, workspace: &Workspace) -> Result<()> {
    let config = workspace.config()?;
    let only = scope.map(|scope| config.only(scope)).transpose()?;
    let mut outcomes: Vec<Result<()>> = Vec::new();
    for section in Section::ALL {
        outcomes.push(
            only.as_ref()
                .unwrap_or(config)
                .check_section(*section)
                .map_err(Into::into),
        );
    }
    outcomes.push(
        only.as_ref()
            .unwrap_or(config)
            .warn_of_unused_sections()
            .map_err(Into::into),
    );
    if only.is_none() {
        let trees = spkg_modules::ModuleSet::enabled(config);
        outcomes.push(trees.map(drop).map_err(Into::into));
    }
    if let Some(environment) = workspace.environment()?.filter(|_| only.is_none()) {
        outcomes.push(environment.check().map_err(Into::into));
        outcomes.push(environment.lockfile().map(drop).map_err(Into::into));
    }
    // One fault can fail several sections.
    let mut reported = std::collections::HashSet::new();
    for error in outcomes.into_iter().filter_map(Result::err) {
        if reported.insert(error.to_string()) {
            failure::print(&error);
        }
    }
    if !reported.is_empty() {
        return Err(Exit(1).into());
    }
    status!("The configuration is valid");
    Ok(())
}

pub(super) fn scopes(args: &Scopes, workspace: &Workspace) -> Result<()> {
    let config = workspace.config()?;
    let mut scopes: Vec<_> = config.scopes().collect();
    scopes.dedup_by_key(|scope| &scope.name);
    let width = scopes
        .iter()
        .map(|scope| scope.name.chars().count())
        .max()
        .unwrap_or(0);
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
