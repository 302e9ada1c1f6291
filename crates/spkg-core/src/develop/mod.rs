//! Building an environment's packages from working copies.

mod choice;
mod working_copy;

use std::path::{Path, PathBuf};

use spkg_config::{Section, Transaction};
use spkg_env::Environment;
use spkg_host::{Confirmed, Owned};
use spkg_spec::{Name, Spec, Variant, VariantValue, Version, VersionList};

use crate::{Context, Error, Result, Workspace, ensure};

#[derive(Debug, Clone, Default)]
pub struct DevelopOptions {
    /// With none, the entries that the configuration has.
    pub specs: Vec<Spec>,
    /// The working copy of the one spec. A relative path starts at the environment.
    pub path: Option<String>,
    /// The folder to build the one spec in.
    pub build_directory: Option<String>,
    pub fetch: Fetch,
    /// Develop the locked packages that depend on the specs, too.
    pub recursive: bool,
    /// Leave the lockfile for the next solve to bring up to date.
    pub keep_lockfile: bool,
}

/// When a working copy is made from the recipe's source.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Fetch {
    Never,
    #[default]
    IfMissing,
    /// Whatever is in its folder is lost.
    Always,
}

/// The working copies that are to be used.
pub struct DevelopPlan<'a> {
    workspace: &'a Workspace,
    options: &'a DevelopOptions,
    copies: Vec<WorkingCopy>,
}

struct WorkingCopy {
    spec: Spec,
    version: Version,
    folder: PathBuf,
    /// Something is in its place, and is to be replaced.
    replaces: bool,
}

/// Works out each package's version and folder. Nothing changes yet.
pub fn plan<'a>(workspace: &'a Workspace, options: &'a DevelopOptions) -> Result<DevelopPlan<'a>> {
    let environment = workspace.require_environment("develop")?;
    let (entries, path) = (environment.develop()?, options.path.as_deref());
    if options.specs.len() > 1 && (path.is_some() || options.build_directory.is_some()) {
        return Err(Error::usage(
            "`--path` and `--build-directory` take one spec",
        ));
    }
    let specs = match &options.specs[..] {
        [] => entries.iter().map(|entry| entry.spec.clone()).collect(),
        named if options.recursive => choice::with_dependents(named, environment)?,
        named => named.to_vec(),
    };
    let mut copies = Vec::new();
    for mut spec in specs {
        let name = spec.name.clone();
        let name = name.with_context(|| format!("`{spec}` does not name a package"))?;
        let version = choice::version_of(&spec, environment, workspace)?;
        spec.versions = VersionList::exactly(version.clone());
        let paths = environment.config().paths();
        let folder = match entries.iter().find(|entry| entry.name == name) {
            Some(entry) if path.is_none() => entry.path.clone(),
            _ => paths.resolve_from(environment.folder(), path.unwrap_or(&name)),
        };
        let may_be_missing = options.fetch != Fetch::Never;
        ensure!(
            may_be_missing || folder.exists(),
            "`{}` does not exist",
            folder.display()
        );
        let replaces = options.fetch == Fetch::Always && folder.symlink_metadata().is_ok();
        if replaces {
            working_copy::ensure_replaceable(&folder, environment, workspace)?;
        }
        copies.push(WorkingCopy {
            spec,
            version,
            folder,
            replaces,
        });
    }
    Ok(DevelopPlan {
        workspace,
        options,
        copies,
    })
}

impl DevelopPlan<'_> {
    /// The folders that would be replaced although the options do not name their packages.
    pub fn unnamed_losses(&self) -> Vec<&PathBuf> {
        let named = &self.options.specs;
        let is_unnamed = |copy: &&WorkingCopy| named.iter().all(|it| it.name != copy.spec.name);
        let lost = self.copies.iter().filter(|copy| copy.replaces);
        lost.filter(is_unnamed).map(|copy| &copy.folder).collect()
    }

    /// Fetches the working copies, and records them once they are all there. `confirmed` is the
    /// user's consent to the folders that are replaced.
    pub fn apply(self, confirmed: Confirmed) -> Result<()> {
        let Self {
            workspace,
            options,
            copies,
        } = self;
        for WorkingCopy {
            spec,
            version,
            folder,
            replaces,
        } in &copies
        {
            if *replaces || !folder.exists() {
                let old = replaces.then(|| Owned::named_by_user(folder, confirmed));
                working_copy::fetch(spec.name_or_empty(), version, folder, old, workspace)?;
            }
            let news = format_args!("Developing {spec} in {}", folder.display());
            workspace.reporter().status(news);
        }
        workspace.change_environment("develop", |environment, transaction| {
            for copy in copies.iter().filter(|_| !options.specs.is_empty()) {
                record(&copy.spec, options, environment, transaction)?;
            }
            relock(workspace, transaction, options.keep_lockfile)
        })
    }
}

/// Stops developing the packages named, or all with `None`, and gives their names. The working
/// copies stay where they are.
pub fn undevelop(
    workspace: &Workspace,
    names: Option<Vec<Name>>,
    keep_lockfile: bool,
) -> Result<Vec<Name>> {
    workspace.change_environment("undevelop", |environment, transaction| {
        let entries = environment.develop()?.into_iter();
        let developed: Vec<_> = entries.map(|entry| entry.name).collect();
        let names = names.unwrap_or_else(|| developed.clone());
        if let Some(name) = names.iter().find(|name| !developed.contains(name)) {
            return Err(Error::refused(format!("`{name}` is not being developed"))
                .hint("`spkg config get develop` shows what is"));
        }
        let config = environment.config();
        for name in &names {
            for scope in config.scopes_with(Section::Develop, &[name])? {
                config.edit_within(
                    transaction,
                    Some(&scope.name),
                    Section::Develop,
                    |document| document.remove(&[name]),
                )?;
            }
            forget_build_directory(name, environment, transaction)?;
        }
        relock(workspace, transaction, keep_lockfile)?;
        Ok(names)
    })
}

/// Removes what [`record`] wrote, which would otherwise have the release built in that folder.
fn forget_build_directory(
    name: &str,
    environment: &Environment,
    transaction: &Transaction,
) -> Result<()> {
    let (config, keys) = (environment.config(), build_directory_keys(name));
    if config.scopes_with(Section::Packages, &keys)?.is_empty() {
        return Ok(());
    }
    config.edit_within(transaction, None, Section::Packages, |document| {
        document.remove(&keys)?;
        for parent in [&keys[..2], &keys[..1]] {
            if document
                .get(parent)
                .is_some_and(|it| it.entries().next().is_none())
            {
                document.remove(parent)?;
            }
        }
        Ok(())
    })
}

fn build_directory_keys(name: &str) -> [&str; 3] {
    [name, "package_attributes", "build_directory"]
}

fn relock(workspace: &Workspace, transaction: &Transaction, keep_lockfile: bool) -> Result<()> {
    if keep_lockfile {
        return Ok(());
    }
    let environment = workspace.require_environment("develop")?;
    Ok(environment.relock_develop(transaction)?)
}

/// Writes the entry into the scope that has one already, or else into the manifest.
fn record(
    spec: &Spec,
    options: &DevelopOptions,
    environment: &Environment,
    transaction: &Transaction,
) -> Result<()> {
    let (config, name) = (environment.config(), spec.name_or_empty());
    let holders = config.scopes_with(Section::Develop, &[name])?;
    let scope = holders
        .first()
        .filter(|scope| scope.is_writable())
        .map(|scope| scope.name.as_str());
    config.edit_within(transaction, scope, Section::Develop, |document| {
        document.set(&[name, "spec"], spec.to_string().as_str())?;
        options
            .path
            .iter()
            .try_for_each(|path| document.set(&[name, "path"], path.as_str()))
    })?;
    if let Some(folder) = &options.build_directory {
        let keys = build_directory_keys(name);
        config.edit_within(transaction, None, Section::Packages, |document| {
            document.set(&keys, folder.as_str())
        })?;
    }
    Ok(())
}

/// The request to build one version of a package from the sources in `folder`.
pub fn from_folder(mut spec: Spec, folder: &Path) -> Result<Spec> {
    let Some(version) = spec.versions.as_version() else {
        let mistake = Error::usage(format!(
            "`{spec}` does not say which version the sources are"
        ));
        return Err(mistake.hint("name one, as in `zlib@1.3`"));
    };
    spec.versions = VersionList::exactly(version.clone());
    let folder = fs_err::canonicalize(folder)?;
    let path = VariantValue::Single(folder.to_string_lossy().into());
    spec.variants.insert(Variant::new("dev_path", path));
    Ok(spec)
}
