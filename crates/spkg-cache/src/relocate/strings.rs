//! Paths that are compiled into a binary, which must keep their length.

use spkg_elf::{Edit, Image};

use super::PrefixMap;
use super::content::Content;
use super::map::Occurrence;

/// A linker stores a short string, such as `lib`, as the end of a longer one. This many bytes at
/// the end of a string must therefore stay as they are.
const SHARED_TAIL: usize = 7;

/// A path that cannot be replaced.
pub(super) struct NoRoom<'a> {
    pub(super) old: &'a [u8],
    pub(super) new: &'a [u8],
    /// How much longer the old path would have to be.
    pub(super) missing: usize,
}

/// The edits for every old path outside the search paths and the interpreter. The error is the
/// worst shortage. A file that is too damaged to read has no `image`.
pub(super) fn rewrite<'a>(
    content: Content,
    map: &'a PrefixMap,
    image: Option<&Image>,
) -> Result<Vec<Edit>, NoRoom<'a>> {
    let (mut edits, mut shortages) = (Vec::new(), Vec::new());
    let linkage = image.map(Image::path_ranges).unwrap_or_default();
    for found in map.in_binary(content) {
        let Occurrence { start, old, new } = found;
        if old == new || linkage.iter().any(|range| range.contains(&start)) {
            continue;
        }
        let offset = start as u64;
        match replacement(old, new, &content[start + old.len()..]) {
            Ok(bytes) => edits.push(Edit { offset, bytes }),
            Err(_) if image.is_some_and(|image| image.is_in_unnamed_string(start)) => {
                let bytes = vec![0; old.len()];
                edits.push(Edit { offset, bytes });
            }
            // A stale path in debugging information does not affect the program.
            Err(_) if image.is_some_and(|image| image.is_unloaded(start)) => {}
            Err(missing) => shortages.push(NoRoom { old, new, missing }),
        }
    }
    shortages
        .into_iter()
        .max_by_key(|shortage| shortage.missing)
        .map_or(Ok(edits), Err)
}

/// The bytes to write over `old`, or how many bytes are lacking.
fn replacement(old: &[u8], new: &[u8], after: &[u8]) -> Result<Vec<u8>, usize> {
    let rest = after
        .iter()
        .take(SHARED_TAIL)
        .position(|byte| *byte == 0)
        .map(|end| &after[..end]);
    let at_risk = rest.map_or(0, |rest| SHARED_TAIL - rest.len());
    let keeps_tail = old
        .iter()
        .rev()
        .take(at_risk)
        .eq(new.iter().rev().take(at_risk));
    let needed = new.len() + if keeps_tail { 0 } else { SHARED_TAIL + 1 };
    match rest {
        _ if old.len() < needed => Err(needed - old.len()),
        // The string ends early, before its old tail.
        Some(rest) if !keeps_tail => Ok([new, rest, &[0]].concat()),
        // Extra slashes keep the length, which some languages store apart from the string.
        _ => Ok([&vec![b'/'; old.len() - new.len()], new].concat()),
    }
}
