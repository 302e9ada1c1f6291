//! Making a working copy from a recipe's source.

use std::path::Path;

use spkg_env::Environment;
use spkg_fetch::{Fetcher, Source, Sources};
use spkg_host::Owned;
use spkg_host::tree::Walk;
use spkg_spec::Version;

use crate::{Context, Result, Workspace, ensure};

/// Refuses a folder that cannot be a mere working copy, because of what is inside it.
pub(super) fn ensure_replaceable(
    folder: &Path,
    environment: &Environment,
    workspace: &Workspace,
) -> Result<()> {
    let Ok(real) = folder.canonicalize() else {
        return Ok(());
    };
    let (dirs, settings) = (workspace.dirs()?, workspace.config()?.settings()?);
    let precious = [
        environment.folder(),
        &environment.state_folder(),
        &dirs.home,
        &dirs.config,
        &dirs.data,
        &settings.environments_root,
        workspace.store()?.root(),
    ];
    for path in precious {
        ensure!(
            !path.canonicalize().is_ok_and(|it| it.starts_with(&real)),
            "`{}` holds `{}`, so it is not replaced",
            folder.display(),
            path.display()
        );
    }
    Ok(())
}

/// Puts the source in `folder`. The `old` one there goes only once the new copy is in its place.
pub(super) fn fetch(
    name: &str,
    version: &Version,
    folder: &Path,
    old: Option<Owned>,
    workspace: &Workspace,
) -> Result<()> {
    workspace
        .reporter()
        .status(format_args!("Fetching the source of {name}@{version}"));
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
    spkg_host::create_shared_folder(parent)?;
    let stage = tempfile::Builder::new()
        .prefix(".spkg-develop")
        .tempdir_in(parent)?
        .keep();
    let stage = Owned::reserved(stage)?;
    let aside = stage.path().join("replaced");
    let swap = || -> Result<()> {
        let fetcher = Fetcher::new(settings);
        let unpacked = fetcher.fetch(&sources, stage.path(), workspace)?.unpack()?;
        if let Some(old) = &old {
            fs_err::rename(old.path(), &aside)?;
        }
        // This fails, and loses nothing, if somebody has filled the folder meanwhile.
        Ok(fs_err::rename(unpacked, folder)?)
    };
    let swapped = swap();
    if swapped.is_err() && aside.symlink_metadata().is_ok() {
        let kept = || format!("the old working copy is now in `{}`", aside.display());
        fs_err::rename(&aside, folder).with_context(kept)?;
    }
    swapped.and(stage.remove().map_err(Into::into))?;
    Ok(Walk::of(folder).try_for_each(|entry| spkg_host::share_with_group(&entry?.path))?)
}
