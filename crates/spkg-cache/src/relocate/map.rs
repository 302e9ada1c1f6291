//! Which old path becomes which new one, and where old paths occur.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use aho_corasick::{AhoCorasick, Input, MatchKind};

use super::content::{Content, STRETCH};

/// Old paths and their replacements. Where several match, the longest wins, so a path that maps
/// to itself shields what lies below it.
#[derive(Debug)]
pub struct PrefixMap {
    pairs: Vec<(Vec<u8>, Vec<u8>)>,
    finder: AhoCorasick,
}

/// An old path in some content.
pub(super) struct Occurrence<'a> {
    pub(super) start: usize,
    pub(super) old: &'a [u8],
    pub(super) new: &'a [u8],
}

impl PrefixMap {
    /// Of two pairs with the same old path, the later counts.
    pub fn new(pairs: impl IntoIterator<Item = (PathBuf, PathBuf)>) -> io::Result<Self> {
        let bytes = |path: PathBuf| path.into_os_string().into_vec();
        // The root folder would match every path.
        let pairs = pairs
            .into_iter()
            .filter(|(old, _)| old.is_absolute() && old.file_name().is_some());
        let pairs = Vec::from_iter(
            pairs
                .map(|(old, new)| (bytes(old), bytes(new)))
                .collect::<BTreeMap<_, _>>(),
        );
        let mut finder = AhoCorasick::builder();
        let finder = finder
            .match_kind(MatchKind::LeftmostLongest)
            .build(pairs.iter().map(|(old, _)| old));
        Ok(Self {
            finder: finder.map_err(io::Error::other)?,
            pairs,
        })
    }

    pub(super) fn changes_nothing(&self) -> bool {
        self.pairs.iter().all(|(old, new)| old == new)
    }

    /// The new form of a path, if it is an old one or lies below one.
    pub(crate) fn move_path(&self, path: &[u8]) -> Option<Vec<u8>> {
        let is_whole = |old: &[u8]| {
            path.strip_prefix(old)
                .is_some_and(|rest| matches!(rest, [] | [b'/', ..]))
        };
        let (old, new) = self.pairs.iter().rfind(|(old, _)| is_whole(old))?;
        Some([new, &path[old.len()..]].concat())
    }

    /// The new form of a colon-separated search path. A folder may have doubled slashes, as does one
    /// that came from a relocated compiler wrapper.
    pub(super) fn move_search_path(&self, search_path: &[u8]) -> Vec<u8> {
        let moved = |folder: &[u8]| {
            let mut plain = folder.to_vec();
            plain.dedup_by(|next, kept| *next == b'/' && *kept == b'/');
            let moved = self.move_path(folder).or_else(|| self.move_path(&plain));
            moved.unwrap_or_else(|| folder.to_vec())
        };
        Vec::from_iter(search_path.split(|byte| *byte == b':').map(moved)).join(&b':')
    }

    pub(crate) fn occurs_in_text(&self, text: Content) -> bool {
        self.in_text(text).next().is_some()
    }

    /// `text` with each old path replaced.
    pub fn rewrite_text(&self, text: &[u8]) -> Vec<u8> {
        let mut rewritten = Vec::with_capacity(text.len());
        // Writing to memory cannot fail.
        let _ = self.write_text(text.into(), &mut rewritten);
        rewritten
    }

    pub(super) fn write_text(&self, text: Content, output: &mut impl io::Write) -> io::Result<()> {
        let mut write = |bytes: &[u8]| {
            bytes.chunks(STRETCH).try_for_each(|stretch| {
                if stretch.len() == STRETCH {
                    text.release();
                }
                output.write_all(stretch)
            })
        };
        let mut done = 0;
        for Occurrence { start, old, new } in self.in_text(text) {
            write(&text[done..start])?;
            write(new)?;
            done = start + old.len();
        }
        write(&text[done..])
    }

    /// In text, `/opt` must not be the end of `/usr/opt`, nor the start of `/options`. It may
    /// follow a flag, as in `-L/opt`.
    pub(super) fn in_text<'a>(&'a self, text: Content) -> impl Iterator<Item = Occurrence<'a>> {
        self.occurrences(text, |before, after| {
            let word = before
                .iter()
                .rev()
                .take_while(|byte| is_in_name(**byte))
                .count();
            let continues_path = word > 0 && before[..before.len() - word].ends_with(b"/");
            !continues_path && !continues_name(after)
        })
    }

    /// Binaries pack strings without separators, so anything may come before a path.
    pub(super) fn in_binary<'a>(
        &'a self,
        content: Content,
    ) -> impl Iterator<Item = Occurrence<'a>> {
        self.occurrences(content, |_, after| !continues_name(after))
    }

    fn occurrences<'a>(
        &'a self,
        content: Content,
        accept: fn(&[u8], &[u8]) -> bool,
    ) -> impl Iterator<Item = Occurrence<'a>> {
        let longest = self.finder.max_pattern_len();
        let (mut position, mut stretch_end) = (0, STRETCH);
        std::iter::from_fn(move || {
            loop {
                // A path that starts in this stretch may end in the next.
                let end = content.len().min(stretch_end + longest);
                let found = self
                    .finder
                    .find(Input::new(&*content).range(position.min(end)..end));
                let Some(start) = found.map(|it| it.start()).filter(|it| *it < stretch_end) else {
                    if stretch_end >= content.len() {
                        return None;
                    }
                    content.release();
                    (position, stretch_end) = (position.max(stretch_end), stretch_end + STRETCH);
                    continue;
                };
                // Sorted, a longer path comes after any that it starts with.
                let found = self.pairs.iter().rfind(|(old, _)| {
                    let after = content[start..].strip_prefix(&old[..]);
                    after.is_some_and(|after| accept(&content[..start], after) || ends_in_hash(old))
                });
                position = start + found.map_or(1, |(old, _)| old.len());
                if let Some((old, new)) = found {
                    return Some(Occurrence { start, old, new });
                }
            }
        })
    }
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-".contains(&byte)
}

fn continues_name(after: &[u8]) -> bool {
    after
        .strip_prefix(b".")
        .unwrap_or(after)
        .first()
        .is_some_and(|byte| is_in_name(*byte))
}

/// A path that ends in a whole hash names one prefix, whatever stands around it.
fn ends_in_hash(path: &[u8]) -> bool {
    path.iter()
        .rev()
        .take_while(|byte| matches!(byte, b'a'..=b'z' | b'2'..=b'7'))
        .count()
        == 32
}
