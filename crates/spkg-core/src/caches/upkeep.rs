//! Copying, pruning and converting caches.

use std::collections::HashSet;
use std::path::Path;

use spkg_cache::{Migrated, Mirror, Pruning, Publisher, is_cacheable};
use spkg_host::parallel::map_in_order;
use spkg_spec::ConcreteSpec;

use crate::concretize::SolveOptions;
use crate::redistribution::allows_binary;
use crate::targets::targets;
use crate::words::brief;
use crate::workspace::{DOWNLOADS_AT_ONCE, Direction};
use crate::{Error, Result, Workspace, ensure};

const HASH_LENGTH: usize = 32;

/// What [`sync`] did.
#[derive(Debug, Default)]
#[must_use]
pub struct Synced {
    pub copied: usize,
    /// How many specs the destination had already.
    pub present: usize,
    pub failures: Vec<Error>,
}

/// Copies the specs of the active environment from one cache to another. With `private`, those
/// whose binaries may not be redistributed go too.
pub fn sync(
    workspace: &Workspace,
    source: &str,
    destination: &str,
    private: bool,
) -> Result<Synced> {
    workspace.require_environment("buildcache sync")?;
    let source = workspace.open_cache(workspace.named_cache(source, Direction::Fetch)?)?;
    let destination = workspace.named_cache(destination, Direction::Push)?;
    if source.mirror().is_registry() != destination.is_registry() {
        return Err(spkg_cache::Error::OtherLayout.into());
    }
    let (mut specs, mut withheld) = (Vec::new(), HashSet::new());
    for spec in targets(workspace, &[], &SolveOptions::default())? {
        if !is_cacheable(&spec) || !destination.admits(&spec) {
            continue;
        }
        if private || allows_binary(workspace.recipes()?, &spec)? {
            specs.push(spec);
        } else {
            withheld.insert(spec);
        }
    }
    if destination.is_registry() {
        // An image holds the layers of all that its package needs to run.
        let needs = |spec: &ConcreteSpec| {
            let needed = spec.traverse(spkg_spec::Order::Pre, spkg_spec::DepTypes::LINK_RUN);
            needed.into_iter().any(|it| withheld.contains(it))
        };
        let (tainted, clean): (Vec<_>, _) = specs.into_iter().partition(needs);
        withheld.extend(tainted);
        specs = clean;
    }
    if !withheld.is_empty() {
        let mut withheld = Vec::from_iter(withheld);
        withheld.sort_unstable();
        let news = format_args!(
            "These may not be redistributed, and need `--private`:\n{}",
            brief(&withheld)
        );
        workspace.reporter().status(news);
    }
    let publisher = Publisher::new(workspace.open_cache(destination)?, None)?;
    publisher.cache().sweep();
    let copy = |(): &mut (), spec: &ConcreteSpec| {
        let outcome = publisher.copy(&source, spec);
        if matches!(outcome, Ok(true)) {
            workspace
                .reporter()
                .status(format_args!("Copied {}", spec.label()));
        }
        outcome.map_err(|error| Error::from(error).context(format!("cannot copy {}", spec.label())))
    };
    let mut synced = Synced::default();
    for outcome in map_in_order(&specs, DOWNLOADS_AT_ONCE, || (), copy) {
        match outcome {
            Ok(true) => synced.copied += 1,
            Ok(false) => synced.present += 1,
            Err(error) => synced.failures.push(error),
        }
    }
    Ok(synced)
}

/// What pruning one cache would remove.
pub struct PrunePlan {
    pub pruning: Pruning,
    publisher: Publisher,
}

impl PrunePlan {
    /// Returns what was removed, which leaves out whatever has been pushed again since.
    pub fn apply(self) -> Result<Pruning> {
        Ok(self.publisher.prune(self.pruning)?)
    }
}

/// `keeplist` is a file of hashes, one a line. Without it, every whole entry stays.
pub fn plan_pruning(
    workspace: &Workspace,
    mirror: &str,
    keeplist: Option<&Path>,
) -> Result<PrunePlan> {
    let keep = keeplist.map(read_keeplist).transpose()?;
    let publisher = Publisher::new(workspace.open_cache(whole_cache(workspace, mirror)?)?, None)?;
    let pruning = publisher.cache().plan_pruning(keep.as_ref())?;
    Ok(PrunePlan { pruning, publisher })
}

fn read_keeplist(file: &Path) -> Result<HashSet<String>> {
    let (text, mut hashes) = (fs_err::read_to_string(file)?, HashSet::new());
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.is_empty()) {
        let hash = line.trim_start_matches('/');
        let is_digit = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
        ensure!(
            hash.len() == HASH_LENGTH && hash.bytes().all(is_digit),
            "{}:{number}: this is not a whole hash of {HASH_LENGTH} characters",
            file.display()
        );
        hashes.insert(hash.to_owned());
    }
    // The command that was to write the list has most likely failed.
    ensure!(
        !hashes.is_empty(),
        "{} lists no hash, so everything would be removed",
        file.display()
    );
    Ok(hashes)
}

/// Converts a cache's entries from the layout of Spack 0.x. Unless `unsigned`, their signatures
/// are verified and they are signed anew.
pub fn migrate(
    workspace: &Workspace,
    mirror: &str,
    unsigned: bool,
    delete_old: bool,
) -> Result<Migrated> {
    let (cache, keyring) = (
        workspace.open_cache(whole_cache(workspace, mirror)?)?,
        workspace.keyring()?,
    );
    let signer = (!unsigned).then(|| keyring.signer(None)).transpose()?;
    let trusted = (!unsigned).then(|| keyring.trusted()).transpose()?;
    Ok(Publisher::new(cache, signer)?.migrate(trusted.as_deref(), delete_old)?)
}

fn whole_cache(workspace: &Workspace, mirror: &str) -> Result<Mirror> {
    let mirror = workspace.named_cache(mirror, Direction::Push)?;
    if let Some(folder) = spkg_fetch::address::local_path(&mirror.url) {
        ensure!(folder.is_dir(), "there is no cache at {}", folder.display());
    }
    Ok(Mirror {
        view: None,
        ..mirror
    })
}
