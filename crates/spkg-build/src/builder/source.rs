//! From downloads to a patched source folder.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use fs_err as fs;
use spkg_fetch::{Fetched, Observer as _, Resource, Source, Sources};
use spkg_python::build::Stage as Folders;
use spkg_spec::{ConcreteSpec, Format, FormatContext};

use super::Builder;
use crate::event::Reporter;
use crate::plan::WRAPPER_PACKAGE;
use crate::stage::Stage;
use crate::{Error, Event, Result};

const WRAPPER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/cc"));
/// The name under which the wrapper's recipe looks for it.
const WRAPPER_FILE: &str = "cc.sh";

/// In a stage whose sources are all in place. It holds the path of the main download.
const UNPACKED: &str = ".spkg-unpacked";
/// In a source folder, as Spack marks it.
const PATCHED: &str = ".spack_patched";
const PATCH_FAILED: &str = ".spack_patch_failed";

const DOWNLOAD_RETRY: Duration = Duration::from_millis(50);

const DEVELOP_LINK: &str = "build-{arch}-{hash:7}";

/// A source folder and its patches.
pub(super) struct Tree {
    pub(super) folders: Folders,
    fetched: Fetched,
    has_patch_files: bool,
}

impl Builder<'_> {
    pub(super) fn sources(&self, spec: &ConcreteSpec) -> Sources {
        self.sources.get(spec).cloned().unwrap_or_default()
    }

    /// Fills the source cache, or waits while another process does.
    pub(crate) fn fetch_ahead(&self, reporter: Reporter) -> Result<()> {
        let spec = reporter.spec;
        let sources = self.sources(spec);
        // The spec's own stage is for whichever process comes to build it.
        let path = self.stages.download_path_of(spec);
        let mut has_waited = false;
        while !self.fetcher.is_cached(&sources) {
            if let Some(scratch) = self.stages.try_take(&path)? {
                // A process that was killed may have left a part.
                scratch.empty()?;
                let fetched = self.fetcher.fetch(&sources, scratch.path(), &reporter);
                reporter.report(Event::Downloaded);
                scratch.remove()?;
                return Ok(fetched.map(drop)?);
            }
            if reporter.cancelled() {
                return Err(spkg_fetch::Error::Cancelled.into());
            }
            if !std::mem::replace(&mut has_waited, true) {
                reporter.report(Event::Waiting("the download of another process"));
            }
            std::thread::sleep(DOWNLOAD_RETRY);
        }
        if has_waited {
            reporter.report(Event::Downloaded);
        }
        Ok(())
    }

    /// Whether a download made now would serve the build later.
    pub(crate) fn can_fetch_ahead(&self, spec: &ConcreteSpec) -> bool {
        let sources = self.sources(spec);
        let resources = sources.resources.iter().map(|resource| &resource.source);
        let is_empty =
            sources.main.is_none() && sources.resources.is_empty() && sources.patches.is_empty();
        !is_empty
            && self.fetcher.settings().cache.is_some()
            && sources
                .main
                .iter()
                .chain(resources)
                .all(|source| match source {
                    Source::Url(file) => source.is_verifiable() && !file.no_cache,
                    Source::Git(git) => source.is_verifiable() && !git.no_cache,
                    Source::Vcs(_) => false,
                })
    }

    pub(super) fn folders(&self, spec: &ConcreteSpec, stage: &Path) -> Folders {
        let source_path = Self::source_folder(spec, stage);
        let resource = |resource: &Resource| {
            let destination = source_path.join(&resource.destination);
            let placed = match &resource.placement[..] {
                [(from, to)] if from.is_empty() => destination.join(to),
                _ => destination,
            };
            let archive_file = match &resource.source {
                Source::Url(file) if !file.expand => {
                    Some(placed.join(spkg_fetch::address::download_name(&file.url)))
                }
                _ => None,
            };
            Folders {
                name: resource.name.clone(),
                path: stage.to_owned(),
                source_path: placed,
                archive_file,
                resources: Vec::new(),
            }
        };
        Folders {
            path: stage.to_owned(),
            resources: self.sources(spec).resources.iter().map(resource).collect(),
            source_path,
            ..Folders::default()
        }
    }

    /// Links a developer's folder to the stage in which it is built.
    fn link_to_stage(&self, spec: &ConcreteSpec, source: &Path, stage: &Path) -> Result<()> {
        let format = self
            .settings
            .develop_stage_link
            .as_deref()
            .unwrap_or(DEVELOP_LINK);
        if format == "None" {
            return Ok(());
        }
        let link =
            source.join(Format::parse(format)?.render_path(spec, &FormatContext::default())?);
        // A link that leads to anything but a stage is the developer's own.
        let is_stale = !link.exists() || crate::stage::is_marked(&link);
        if link.is_symlink() && fs::read_link(&link)? != stage && is_stale {
            fs::remove_file(&link)?;
        }
        // It is only a convenience, and the folder may be read-only.
        let _ = std::os::unix::fs::symlink(stage, link);
        Ok(())
    }
}

impl Tree {
    /// Puts the sources in place. With `reuse`, those that are there already stay as they are.
    pub(super) fn prepare(
        builder: &Builder,
        stage: &Stage,
        reuse: bool,
        reporter: Reporter,
    ) -> Result<Self> {
        let spec = reporter.spec;
        let mut folders = builder.folders(spec, stage.path());
        let (source, marker) = (&folders.source_path, stage.path().join(UNPACKED));
        let is_develop = spec.dev_path().is_some();
        let is_kept =
            reuse && !is_develop && marker.exists() && !source.join(PATCH_FAILED).exists();
        let mut sources = builder.sources(spec);
        if is_kept {
            (sources.main, sources.resources) = (None, Vec::new());
        } else if !is_develop {
            stage.empty()?;
        } else if !source.is_dir() {
            return Err(Error::NoDevelopFolder(source.clone()));
        }
        let fetched = builder.fetcher.fetch(&sources, stage.path(), &reporter)?;
        if is_develop {
            fetched.place_resources(source)?;
            builder.link_to_stage(spec, source, stage.path())?;
        } else if !is_kept {
            fetched.unpack()?;
            if spec.name == WRAPPER_PACKAGE {
                fs::write(source.join(WRAPPER_FILE), WRAPPER)?;
            }
            fs::write(
                &marker,
                fetched
                    .archive_file()
                    .unwrap_or_default()
                    .as_os_str()
                    .as_bytes(),
            )?;
        }
        let archive = fs::read_to_string(marker)
            .ok()
            .filter(|path| !path.is_empty());
        folders.archive_file = archive.map(PathBuf::from);
        let has_patch_files = !sources.patches.is_empty();
        Ok(Self {
            folders,
            fetched,
            has_patch_files,
        })
    }

    /// Moves the sources that were prepared in `from` to `stage`, where they can be reused.
    pub(super) fn relocate(from: &Stage, stage: &Stage) -> Result<()> {
        stage.take_content_of(from)?;
        let marker = stage.path().join(UNPACKED);
        if let Ok(archive) = Path::new(&fs::read_to_string(&marker)?).strip_prefix(from.path()) {
            fs::write(&marker, stage.path().join(archive).as_os_str().as_bytes())?;
        }
        Ok(())
    }

    /// Returns whether the recipe's `patch` method is still to run. If so, call
    /// [`Self::end_patching`] after it.
    pub(super) fn apply_patch_files(&mut self, reporter: Reporter) -> Result<bool> {
        let source = &self.folders.source_path;
        if source.join(PATCHED).exists() {
            return Ok(false);
        }
        // Only a developer's folder is used again after a failure.
        if source.join(PATCH_FAILED).exists() {
            let text = format!(
                "not patching {}, since that failed before; delete its {PATCH_FAILED} to try again",
                source.display()
            );
            reporter.report(Event::Warning(&text));
            return Ok(false);
        }
        if self.has_patch_files {
            self.begin_patching()?;
        }
        match self.fetched.apply_patches(source, &reporter) {
            // The developer may have made the same change already.
            Err(error) if reporter.spec.dev_path().is_some() => {
                reporter.report(Event::Warning(&error.to_string()));
                Ok(false)
            }
            applied => Ok(applied.map(|()| true)?),
        }
    }

    /// Marks the folder as spoiled until [`Self::end_patching`].
    pub(super) fn begin_patching(&self) -> io::Result<()> {
        fs::write(self.folders.source_path.join(PATCH_FAILED), "")
    }

    pub(super) fn end_patching(&self) -> io::Result<()> {
        let source = &self.folders.source_path;
        if source.join(PATCH_FAILED).exists() {
            fs::rename(source.join(PATCH_FAILED), source.join(PATCHED))?;
        }
        Ok(())
    }
}
