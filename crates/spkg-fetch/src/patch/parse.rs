//! Finding the diffs in a patch, among mail headers and other prose.

use super::header::{Header, Origin};
use super::hunk::{Change, Hunk, Line};
use super::reader::{Reader, indent_of};
use super::{PatchError, context};

/// The changes to one file.
pub(super) struct FileDiff {
    pub(super) header: Header,
    pub(super) hunks: Vec<Hunk>,
    /// Where in the patch it is.
    pub(super) line: usize,
}

impl FileDiff {
    /// Whether it can apply to a file that does not exist.
    pub(super) fn creates(&self) -> bool {
        self.hunks
            .first()
            .map_or(self.header.old.is_absent, |hunk| {
                hunk.old_start == 0 && hunk.old_lines().count() == 0
            })
    }

    pub(super) fn reverse(&mut self) {
        std::mem::swap(&mut self.header.old, &mut self.header.new);
        self.hunks = self.hunks.iter().map(Hunk::reversed).collect();
        if self.header.origin == Origin::Copied {
            self.header.origin = Origin::Renamed;
        }
    }
}

pub(super) fn parse(patch: &[u8]) -> Result<Vec<FileDiff>, PatchError> {
    let patch = patch.strip_prefix("\u{feff}".as_bytes()).unwrap_or(patch);
    let lines = patch.split_inclusive(|&byte| byte == b'\n').collect();
    let mut reader = Reader {
        lines,
        position: 0,
        indent: 0,
        is_dos: false,
    };
    let (mut diffs, mut header) = (Vec::new(), Header::default());
    while let Some(&whole) = reader.lines.get(reader.position) {
        reader.indent = indent_of(whole);
        let (text, line) = (&whole[reader.indent..], reader.position + 1);
        if header.is_started && starts_hunk(text) {
            reader.is_dos = header.is_dos;
            diffs.push(FileDiff {
                hunks: hunks(&mut reader)?,
                header: std::mem::take(&mut header),
                line,
            });
            continue;
        }
        if header.is_started && text.starts_with(b"GIT binary patch") {
            return Err(PatchError::Binary(line));
        }
        if text.starts_with(b"diff --git ") && header.stands_alone() {
            diffs.push(FileDiff {
                hunks: Vec::new(),
                header: std::mem::take(&mut header),
                line: line - 1,
            });
        }
        header.read(text);
        reader.position += 1;
    }
    if header.stands_alone() {
        diffs.push(FileDiff {
            hunks: Vec::new(),
            header,
            line: reader.position,
        });
    }
    if diffs.is_empty() && !patch.is_empty() {
        return Err(PatchError::NoDiff);
    }
    Ok(diffs)
}

fn starts_hunk(line: &[u8]) -> bool {
    line.starts_with(b"@@ -") || line.starts_with(b"***************")
}

fn hunks(reader: &mut Reader) -> Result<Vec<Hunk>, PatchError> {
    let mut hunks = Vec::new();
    while let Some(line) = reader.peek().filter(|line| starts_hunk(line)) {
        reader.position += 1;
        hunks.push(if line.starts_with(b"@") {
            unified_hunk(line, reader)?
        } else {
            context::hunk(reader)?
        });
        reader.skip_comments();
    }
    Ok(hunks)
}

fn unified_hunk(heading: &[u8], reader: &mut Reader) -> Result<Hunk, PatchError> {
    let line = reader.position;
    let [(old_start, mut old_left), (new_start, mut new_left)] =
        ranges(heading).ok_or_else(|| reader.malformed())?;
    let mut lines = Vec::new();
    while old_left > 0 || new_left > 0 {
        reader.skip_comments();
        let (change, text) = match reader.take() {
            Some([b'-', text @ ..]) => (Change::Removed, text),
            Some([b'+', text @ ..]) => (Change::Added, text),
            Some([b' ', text @ ..]) => (Change::Kept, text),
            // Editors drop the space before a tab or the end of a line, and blank lines at the end.
            Some(text @ ([b'\t' | b'\n', ..] | b"\r\n")) => (Change::Kept, text),
            None if new_left <= 3 => (Change::Kept, &b"\n"[..]),
            _ => return Err(reader.malformed()),
        };
        let count = |left: usize, other| left.checked_sub(usize::from(change != other));
        let left = count(old_left, Change::Added).zip(count(new_left, Change::Removed));
        (old_left, new_left) = left.ok_or_else(|| reader.malformed())?;
        lines.push(Line {
            change,
            text: reader.content(text),
        });
    }
    Ok(Hunk {
        old_start,
        new_start,
        lines,
        line,
    })
}

/// The start and length of both sides of `@@ -1,2 +3,4 @@`.
fn ranges(heading: &[u8]) -> Option<[(usize, usize); 2]> {
    let heading = String::from_utf8_lossy(heading);
    let (old, new) = heading
        .strip_prefix("@@ -")?
        .split('@')
        .next()?
        .split_once('+')?;
    let range = |text: &str| {
        let (start, length) = text.trim().split_once(',').unwrap_or((text.trim(), "1"));
        Some((start.parse::<u32>().ok()? as usize, length.parse().ok()?))
    };
    Some([range(old)?, range(new)?])
}
