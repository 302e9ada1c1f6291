//! Reading and checking the configuration as a whole.

use std::collections::HashSet;

use spkg_config::{Config, Node, Origin, Section, without_secrets};
use spkg_modules::ModuleSet;

use crate::{Context, Error, Result, Workspace};

/// Which values to read.
#[derive(Debug, Clone, Copy)]
pub enum Source<'a> {
    /// Those of all scopes, merged.
    Merged,
    /// Those of the scope with this name.
    Scope(&'a str),
    /// Those that this group of the environment's specs is solved with.
    Group(&'a str),
}

/// One section, or else all as one manifest. Secrets are hidden.
pub fn read(workspace: &Workspace, source: Source, section: Option<Section>) -> Result<Node> {
    let config = workspace.config()?;
    let tree = match source {
        Source::Merged => tree(config, section)?,
        Source::Scope(scope) => tree(&config.only(scope)?, section)?,
        Source::Group(name) => {
            let environment = workspace.require_environment("config get --group")?;
            let group = environment.groups()?.iter().find(|it| it.name == name);
            let group = group.with_context(|| format!("the environment has no group `{name}`"))?;
            tree(&*environment.config_for(group)?, section)?
        }
    };
    Ok(without_secrets(&tree))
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

/// All that is wrong with one scope, or else with all of them and with the active environment.
/// What merely has no effect goes to the reporter.
pub fn check(workspace: &Workspace, scope: Option<&str>) -> Result<Vec<Error>> {
    let merged = workspace.config()?;
    let only = scope.map(|scope| merged.only(scope)).transpose()?;
    let config = only.as_ref().unwrap_or(merged);
    let mut faults = Vec::new();
    for section in Section::ALL {
        faults.extend(config.check_section(*section).err().map(Error::from));
    }
    faults.extend(config.warn_of_unused_sections().err().map(Error::from));
    if scope.is_none() {
        faults.extend(ModuleSet::enabled(config).err().map(Error::from));
    }
    if let Some(environment) = workspace.environment()?.filter(|_| scope.is_none()) {
        faults.extend(environment.check().err().map(Error::from));
        faults.extend(environment.lockfile().err().map(Error::from));
    }
    // One fault can fail several sections.
    let mut seen = HashSet::new();
    faults.retain(|fault| seen.insert(fault.to_string()));
    Ok(faults)
}
