//! Bringing files up to today's format, which spkg does not need but other tools may.

use std::path::PathBuf;

use spkg_config::{Config, MANIFEST, Rewrite, Section, backup_of};

use crate::{Result, Workspace, ensure};

/// Whose files are meant.
#[derive(Debug, Clone, Copy)]
pub enum Files<'a> {
    /// Those of a section in one scope, or else in all that can be changed.
    Section(Section, Option<&'a str>),
    /// The manifest of the environment with this name or path.
    Manifest(&'a str),
}

/// The files that are in an older format. [`Config::rewrite`] updates each.
pub fn plan_update(workspace: &Workspace, files: Files) -> Result<Vec<Rewrite>> {
    match files {
        Files::Manifest(name) => {
            let config = workspace.config_in(Some(workspace.find_environment(name)?))?;
            Ok(config.outdated(config.scope("env")?, Section::ALL)?)
        }
        Files::Section(section, scope) => {
            let (config, mut rewrites) = (workspace.config()?, Vec::new());
            for scope in config.writable_scopes(scope)? {
                rewrites.extend(config.outdated(scope, &[section])?);
            }
            Ok(rewrites)
        }
    }
}

/// The files that have a backup from an update. [`Config::revert`] restores each.
pub fn plan_revert(workspace: &Workspace, files: Files) -> Result<Vec<PathBuf>> {
    let of_section = |config: &Config, section, scope| -> Result<Vec<PathBuf>> {
        let scopes = config.writable_scopes(scope)?.into_iter();
        Ok(scopes.filter_map(|scope| scope.file_of(section)).collect())
    };
    let mut found = match files {
        Files::Manifest(name) => vec![workspace.find_environment(name)?.join(MANIFEST)],
        Files::Section(section, scope) => of_section(workspace.config()?, section, scope)?,
    };
    found.retain(|file| backup_of(file).is_file());
    let may_be_none = matches!(files, Files::Section(..));
    ensure!(
        may_be_none || !found.is_empty(),
        "the manifest has no backup"
    );
    Ok(found)
}
