//! `spkg develop`.

use std::path::Path;

use spkg_config::Section;
use spkg_core::{Context, Error, Result, Workspace, ensure};
use spkg_env::Environment;
use spkg_fetch::{Fetcher, Source, Sources};
use spkg_spec::{DepTypes, Order, Spec, Version, VersionList, traverse};

use crate::specs::SpecArgs;

/// Build packages of the environment from a working copy
///
/// With no spec, get the working copies that the manifest names and that are missing.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The working copy; a relative path starts at the environment [default: the package's name]
    #[arg(short, long, requires = "specs", conflicts_with = "recursive")]
    path: Option<String>,

    /// The folder to build in
    #[arg(
        short,
        long,
        requires = "specs",
        conflicts_with = "recursive",
        value_name = "DIR"
    )]
    build_directory: Option<String>,

    /// Fetch the source if the working copy is missing, which is the default
    #[arg(long, overrides_with = "no_clone")]
    clone: bool,

    /// Fail if the working copy is missing
    #[arg(long)]
    no_clone: bool,

    /// Replace the working copy by a fresh one
    #[arg(short, long, conflicts_with = "no_clone")]
    force: bool,

    /// Develop the locked packages that depend on these, too
    #[arg(short, long, requires = "specs")]
    recursive: bool,

    /// Leave the lockfile for the next `concretize` or `install` to bring up to date
    #[arg(long)]
    no_modify_concrete_specs: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let environment = workspace.require_environment("develop")?;
    let entries = environment.develop()?;
    let mut specs = args.specs.parse(workspace)?;
    if specs.len() > 1 && (args.path.is_some() || args.build_directory.is_some()) {
        return Err(Error::usage(
            "`--path` and `--build-directory` take one spec",
        ));
    } else if args.recursive {
        specs = with_dependents(&specs, environment)?;
    } else if specs.is_empty() {
        specs = entries.iter().map(|entry| entry.spec.clone()).collect();
    }
    // The manifest changes only once every working copy is there.
    for spec in &mut specs {
        let name = spec
            .name
            .clone()
            .with_context(|| format!("`{spec}` does not name a package"))?;
        let version = version_of(spec, environment, workspace)?;
        spec.versions = VersionList::exactly(version.clone());
        let known = entries
            .iter()
            .find(|entry| entry.name == name)
            .filter(|_| args.path.is_none());
        let given = || {
            environment
                .config()
                .paths()
                .resolve_from(environment.folder(), args.path.as_deref().unwrap_or(&name))
        };
        let folder = known.map_or_else(given, |entry| entry.path.clone());
        if args.force || !folder.exists() {
            ensure!(!args.no_clone, "`{}` does not exist", folder.display());
            ensure_replaceable(&folder, environment, workspace)?;
            fetch(&name, &version, &folder, workspace)?;
        }
        status!("Developing {spec} in {}", folder.display());
    }
    workspace.or_restore_environment(|| {
        for spec in specs.iter().filter(|_| !args.specs.is_empty()) {
            record(spec, &args, environment)?;
        }
        if !args.no_modify_concrete_specs {
            workspace.require_environment("develop")?.relock_develop()?;
        }
        Ok(())
    })
}

/// The locked specs that match, and all between them and the roots.
fn with_dependents(specs: &[Spec], environment: &Environment) -> Result<Vec<Spec>> {
    let roots = environment
        .lockfile()?
        .roots
        .iter()
        .map(|root| &root.concrete);
    let mut affected = indexmap::IndexSet::new();
    for node in traverse(roots, Order::Post, DepTypes::ALL) {
        let is_above = node
            .dependencies
            .iter()
            .any(|edge| affected.contains(&edge.spec));
        if is_above || specs.iter().any(|spec| node.satisfies(spec)) {
            affected.insert(node);
        }
    }
    if let Some(spec) = specs
        .iter()
        .find(|spec| !affected.iter().any(|node| node.satisfies(spec)))
    {
        return Err(
            Error::refused(format!("nothing in the lockfile matches `{spec}`"))
                .hint("run `spkg concretize` first"),
        );
    }
    let names: indexmap::IndexSet<_> = affected.iter().map(|node| &node.name).collect();
    Ok(names.into_iter().cloned().map(Spec::named).collect())
}

/// The version that was named, or else the locked one, or else the recipe's highest.
fn version_of(spec: &Spec, environment: &Environment, workspace: &Workspace) -> Result<Version> {
    let recipe = workspace.recipes()?.get(spec.name_or_empty())?;
    if let Some(version) = spec.versions.as_version() {
        return Ok(version.clone());
    }
    let locked = environment
        .lockfile()?
        .specs()
        .into_iter()
        .filter(|node| node.satisfies(spec));
    let versions: std::collections::BTreeSet<_> = locked.map(|node| &node.version).collect();
    if versions.len() > 1 {
        return Err(
            Error::refused(format!("the lockfile has several versions of `{spec}`"))
                .hint("name the one to develop, after an `@`"),
        );
    }
    let declared = recipe.versions.iter().map(|declared| &declared.version);
    let highest = || {
        declared
            .filter(|version| spec.versions.contains(version))
            .max()
    };
    let version = versions.first().copied().or_else(highest);
    version
        .cloned()
        .with_context(|| format!("the recipe has no version for `{spec}`"))
}

fn ensure_replaceable(
    folder: &Path,
    environment: &Environment,
    workspace: &Workspace,
) -> Result<()> {
    let Ok(real) = folder.canonicalize() else {
        return Ok(());
    };
    for precious in [environment.folder(), &workspace.dirs()?.home] {
        let is_inside = precious
            .canonicalize()
            .is_ok_and(|path| path.starts_with(&real));
        ensure!(
            !is_inside,
            "`{}` holds `{}`, so it is not replaced",
            folder.display(),
            precious.display()
        );
    }
    Ok(())
}

/// Puts the source in `folder`. What is there goes only once the new copy is complete.
fn fetch(name: &str, version: &Version, folder: &Path, workspace: &Workspace) -> Result<()> {
    status!("Fetching the source of {name}@{version}");
    let all: Sources = workspace.recipes()?.sources_of_version(name, version)?;
    let mut sources = Sources {
        resources: Vec::new(),
        patches: Vec::new(),
        ..all
    };
    let mut settings = workspace.fetcher(false)?.settings().clone();
    if let Some(Source::Git(git)) = &mut sources.main {
        // A mirror's archive has no history to commit on.
        git.get_full_repo = true;
        (settings.mirrors, settings.cache, settings.allow_unverified) = (Vec::new(), None, true);
    }
    let parent = folder.parent().unwrap_or(folder);
    fs_err::create_dir_all(parent)?;
    let stage = tempfile::Builder::new()
        .prefix(".spkg-develop")
        .tempdir_in(parent)?;
    let unpacked = Fetcher::new(settings)
        .fetch(&sources, stage.path(), workspace)?
        .unpack()?;
    if folder.symlink_metadata().is_ok() {
        fs_err::rename(folder, stage.path().join("replaced"))?;
    }
    Ok(fs_err::rename(unpacked, folder)?)
}

/// Writes the entry into the scope that has one already, or else into the manifest.
fn record(spec: &Spec, args: &Args, environment: &Environment) -> Result<()> {
    let (config, name) = (environment.config(), spec.name_or_empty());
    let holders = config.scopes_with(Section::Develop, &[name])?;
    let scope = holders
        .first()
        .filter(|scope| scope.is_writable())
        .map(|scope| scope.name.as_str());
    config.edit(scope, Section::Develop, |document| {
        document.set(&[name, "spec"], spec.to_string().as_str())?;
        args.path
            .iter()
            .try_for_each(|path| document.set(&[name, "path"], path.as_str()))
    })?;
    if let Some(folder) = &args.build_directory {
        let keys = [name, "package_attributes", "build_directory"];
        config.edit(None, Section::Packages, |document| {
            document.set(&keys, folder.as_str())
        })?;
    }
    Ok(())
}
