//! Copying entries from one cache to another.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use spkg_cache::{Cache, Mirror, Publisher, is_cacheable};
use spkg_config::yaml::read_text;
use spkg_host::parallel::map_in_order;
use spkg_spec::ConcreteSpec;

use crate::concretize::SolveOptions;
use crate::redistribution::allows_binary;
use crate::targets::targets;
use crate::uploads::with_progress;
use crate::words::brief;
use crate::workspace::{DOWNLOADS_AT_ONCE, Direction};
use crate::{Context, Error, Result, Workspace, glob};

/// Where a spec's manifest is, and where it is to be. A list has one for each hash.
#[derive(Serialize, Deserialize)]
struct Transfer {
    src: String,
    dest: String,
}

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
    let specs = targets(workspace, &[], &SolveOptions::default())?;
    let source = workspace.open_cache(workspace.named_cache(source, Direction::Fetch)?)?;
    let destination = workspace.named_cache(destination, Direction::Push)?;
    let mut synced = Synced::default();
    copy_specs(
        workspace,
        (&source, destination),
        specs,
        private,
        &mut synced,
    )?;
    Ok(synced)
}

/// The text of a list for [`sync_listed`].
pub(crate) fn copy_list(specs: &[&ConcreteSpec], source: &Mirror, destination: &str) -> String {
    let destination = Mirror {
        url: destination.to_owned(),
        ..Mirror::default()
    };
    let entry = |spec: &&ConcreteSpec| {
        let (src, dest) = (source.manifest_url(spec), destination.manifest_url(spec));
        (
            spec.dag_hash().to_owned(),
            serde_json::json!(Transfer { src, dest }),
        )
    };
    serde_json::Value::from_iter(specs.iter().filter(|it| is_cacheable(it)).map(entry)).to_string()
}

/// Copies what pipelines have listed in the files that match `pattern`. With a `destination`, all
/// goes there, whatever the lists say.
pub fn sync_listed(
    workspace: &Workspace,
    pattern: &str,
    destination: Option<&str>,
    private: bool,
) -> Result<Synced> {
    let (files, mut transfers) = (glob::files(pattern)?, BTreeMap::<String, Transfer>::new());
    if files.is_empty() {
        workspace
            .reporter()
            .warn(format_args!("no file matches `{pattern}`"));
    }
    for file in files {
        let list = serde_json::from_str::<BTreeMap<_, _>>(&read_text(&file)?);
        transfers.extend(
            list.with_context(|| format!("{} is no list of specs to copy", file.display()))?,
        );
    }
    let split = |url| {
        Mirror::split_manifest_url(url).context("a list has an address that is no manifest's")
    };
    let mut routes = BTreeMap::<_, Vec<_>>::new();
    for Transfer { src, dest } in transfers.values() {
        let (from, path) = split(src)?;
        let to = destination.map_or_else(|| split(dest).map(|it| it.0), Ok)?;
        routes.entry((from, to)).or_default().push(path);
    }
    let mut synced = Synced::default();
    for ((from, to), paths) in routes {
        let source = workspace.open_cache(workspace.named_cache(from, Direction::Fetch)?)?;
        let mut specs = Vec::new();
        for spec in map_in_order(
            &paths,
            DOWNLOADS_AT_ONCE,
            || (),
            |(), path| source.spec_at(path),
        ) {
            match spec {
                Ok(spec) => specs.push(spec),
                Err(error) => synced.failures.push(error.into()),
            }
        }
        let destination = workspace.named_cache(to, Direction::Push)?;
        copy_specs(
            workspace,
            (&source, destination),
            specs,
            private,
            &mut synced,
        )?;
    }
    Ok(synced)
}

fn copy_specs(
    workspace: &Workspace,
    (source, destination): (&Cache, Mirror),
    wanted: Vec<ConcreteSpec>,
    private: bool,
    synced: &mut Synced,
) -> Result<()> {
    if source.mirror().is_registry() != destination.is_registry() {
        return Err(spkg_cache::Error::OtherLayout.into());
    }
    let (mut specs, mut withheld) = (Vec::new(), HashSet::new());
    for spec in wanted {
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
        let outcome = publisher.copy(source, spec);
        if matches!(outcome, Ok(true)) {
            workspace
                .reporter()
                .status(format_args!("Copied {}", spec.label()));
        }
        outcome.map_err(|error| Error::from(error).context(format!("cannot copy {}", spec.label())))
    };
    let copy_all = || map_in_order(&specs, DOWNLOADS_AT_ONCE, || (), copy);
    for outcome in with_progress(workspace, publisher.cache().sent(), copy_all) {
        match outcome {
            Ok(true) => synced.copied += 1,
            Ok(false) => synced.present += 1,
            Err(error) => synced.failures.push(error),
        }
    }
    Ok(())
}
