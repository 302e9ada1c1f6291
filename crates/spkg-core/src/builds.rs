//! Looking into one spec's build: its environment and its log.

use std::io::{Read, Write};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use spkg_build::{ARCHIVED_LOG, BuildOptions, LOG, SourcesBySpec};
use spkg_host::{AtomicFile, FileMode};
use spkg_shell::{Changes, Variables};
use spkg_spec::ConcreteSpec;
use spkg_store::METADATA;

use crate::workspace::past_recipes;
use crate::{Result, Workspace, bail};

/// The variables that a build of `spec` runs with. `dirty` keeps all of the user's own.
pub fn variables(workspace: &Workspace, spec: &ConcreteSpec, dirty: bool) -> Result<Variables> {
    let options = BuildOptions {
        dirty,
        ..BuildOptions::default()
    };
    let jobs = workspace.default_jobs()?;
    let recipes = past_recipes::for_specs(workspace, [spec])?;
    let builder = workspace.builder(&options, recipes, SourcesBySpec::default(), jobs)?;
    Ok(builder.environment(spec)?.variables)
}

/// The changes that lead from one set of variables to another. Values that both have are left
/// out, since they may be secret.
pub fn difference(present: &Variables, wanted: &Variables) -> Changes {
    let is_plain = |name: &str| {
        name.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let mut changes = Changes::new();
    for name in present
        .keys()
        .filter(|name| is_plain(name) && !wanted.contains_key(*name))
    {
        changes.unset(name);
    }
    for (name, value) in wanted {
        if is_plain(name) && present.get(name) != Some(value) {
            changes.set(name, value);
        }
    }
    changes
}

/// Writes a dictionary in protocol 2 of Python's `pickle`. Only its owner can read the file, since
/// some values may be secret.
pub fn write_pickle(path: &Path, variables: &Variables) -> Result<()> {
    let mut bytes = b"\x80\x02}(".to_vec();
    for text in variables.iter().flat_map(|(name, value)| [name, value]) {
        bytes.push(b'X');
        bytes.extend((text.len() as u32).to_le_bytes());
        bytes.extend(text.as_bytes());
    }
    bytes.extend(b"u.");
    let mut file = AtomicFile::with_mode(path, FileMode::Exactly(0o600))?;
    file.write_all(&bytes)?;
    Ok(file.commit()?)
}

/// The log of the latest build of `spec`, which may have failed or may still be running.
pub fn log(workspace: &Workspace, spec: &ConcreteSpec) -> Result<Box<dyn Read>> {
    let metadata = workspace.store()?.installs()?.prefix(spec)?.join(METADATA);
    // A stage outlives an installation only if it is of a later attempt, or was kept.
    let candidates = [
        workspace.stages()?.path_of(spec)?.join(LOG),
        metadata.join(ARCHIVED_LOG),
        metadata.join(LOG),
    ];
    let Some(path) = candidates.iter().find(|path| path.is_file()) else {
        bail!(
            "there is no log of {}, which has not been built here",
            spec.label()
        );
    };
    let file = fs_err::File::open(path)?;
    Ok(match path.ends_with(ARCHIVED_LOG) {
        true => Box::new(MultiGzDecoder::new(file)),
        false => Box::new(file),
    })
}
