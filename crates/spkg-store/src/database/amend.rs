//! Changes a few records of a large database, for the cost of copying its bytes.

use std::io;
use std::path::Path;

use spkg_spec::Name;

use super::index::{self, FOLDER, IndexFile, Patch, Record, Records};
use super::lookup::{Entry, LOOKUP, Lookup};

/// Adds `records` to the database of the store at `root`, or gives the ones it has their facts. The
/// caller holds its lock.
///
/// Returns false, with nothing changed, if the whole database has to be written. That is so if it
/// is small, if Spack wrote it last, or if some facts have outgrown their room.
pub(crate) fn amend(root: &Path, records: &Records) -> io::Result<bool> {
    let folder = root.join(FOLDER);
    let Some(old) = IndexFile::open(&folder)? else {
        return Ok(false);
    };
    let lookup = Lookup::open(&folder.join(LOOKUP), &old.stamp);
    let plan = lookup.as_ref().and_then(|it| Plan::new(&old, it, records));
    let Some((lookup, plan)) = lookup.zip(plan) else {
        return Ok(false);
    };
    let added = || plan.added.iter().copied();
    let (stamp, places) = index::write_copy(&folder, &old, &plan.patches, added())?;
    let entry = |((hash, record), node)| Entry::new(hash, record, node);
    let added: Vec<_> = added().zip(places).map(entry).collect();
    // The records are safe by now, and the old table no longer has their stamp.
    let _ = index::begin_file(&folder, LOOKUP).and_then(|mut file| {
        lookup.write_amended(&mut file, &stamp, &plan.changed, &added)?;
        file.rename()
    });
    Ok(true)
}

#[derive(Default)]
struct Plan<'a> {
    patches: Vec<Patch>,
    /// The entries of the records that are patched.
    changed: Vec<Entry>,
    added: Vec<(&'a Name, &'a Record)>,
}

impl<'a> Plan<'a> {
    fn new(old: &IndexFile, lookup: &Lookup, records: &'a Records) -> Option<Self> {
        let mut plan = Self::default();
        for (hash, record) in records {
            match lookup.get(hash)? {
                None => plan.added.push((hash, record)),
                Some(entry) if entry.facts == record.facts => {}
                Some(entry) => {
                    let patch = old.patch(entry.node.end, &entry.facts, &record.facts)?;
                    plan.patches.push(patch);
                    plan.changed.push(Entry::new(hash, record, entry.node));
                }
            }
        }
        Some(plan)
    }
}
