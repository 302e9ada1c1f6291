//! Finding the place of each hunk in a file, and making its change.

use std::path::Path;

use super::PatchError;

/// How many lines of context may be ignored at each end of a hunk.
const MOST_FUZZ: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    Kept,
    Removed,
    Added,
}

#[derive(Debug)]
pub(super) struct Line {
    pub(super) change: Change,
    /// With its line ending, if it has one.
    pub(super) text: Vec<u8>,
}

#[derive(Debug)]
pub(super) struct Hunk {
    /// The number of its first line or, on a side without lines, of the line before.
    pub(super) old_start: usize,
    pub(super) new_start: usize,
    pub(super) lines: Vec<Line>,
    /// Where in the patch it is.
    pub(super) line: usize,
}

pub(super) struct Patched {
    pub(super) bytes: Vec<u8>,
    /// Every hunk matched in full, at the line that it names.
    pub(super) was_exact: bool,
}

/// A file that is being patched from top to bottom.
struct Target<'a> {
    lines: Vec<&'a [u8]>,
    /// How many lines have been copied or dropped.
    consumed: usize,
    /// How far the previous hunk was from its stated place.
    drift: isize,
    output: Vec<u8>,
}

/// Applies the hunks of one diff to the `content` of `file`.
pub(super) fn apply_all(
    hunks: &[Hunk],
    content: &[u8],
    file: &Path,
) -> Result<Patched, PatchError> {
    let lines = content.split_inclusive(|&byte| byte == b'\n').collect();
    let mut target = Target {
        lines,
        consumed: 0,
        drift: 0,
        output: Vec::with_capacity(content.len()),
    };
    let mut was_exact = true;
    for (index, hunk) in hunks.iter().enumerate() {
        let (start, fuzz) = target.locate(hunk, index == 0, file)?;
        target.drift = start as isize - hunk.stated_start() as isize;
        was_exact &= fuzz == 0 && target.drift == 0;
        target.apply(hunk, start);
    }
    target.copy_until(target.lines.len());
    Ok(Patched {
        bytes: target.output,
        was_exact,
    })
}

impl Hunk {
    pub(super) fn old_lines(&self) -> impl Iterator<Item = &[u8]> {
        self.lines
            .iter()
            .filter(|line| line.change != Change::Added)
            .map(|line| &line.text[..])
    }

    pub(super) fn reversed(&self) -> Self {
        let lines = self.lines.iter().map(|Line { change, text }| {
            let change = match change {
                Change::Kept => Change::Kept,
                Change::Removed => Change::Added,
                Change::Added => Change::Removed,
            };
            Line {
                change,
                text: text.clone(),
            }
        });
        Self {
            old_start: self.new_start,
            new_start: self.old_start,
            lines: lines.collect(),
            line: self.line,
        }
    }

    /// The index of the line at which it claims to start.
    fn stated_start(&self) -> usize {
        self.old_start
            .saturating_sub(self.old_lines().take(1).count())
    }

    /// The numbers of unchanged lines before the first change and after the last.
    fn context(&self) -> (usize, usize) {
        let is_kept = |line: &&Line| line.change == Change::Kept;
        (
            self.lines.iter().take_while(is_kept).count(),
            self.lines.iter().rev().take_while(is_kept).count(),
        )
    }
}

impl Target<'_> {
    /// The index at which the hunk starts, and the fuzz that it needs.
    fn locate(
        &self,
        hunk: &Hunk,
        is_first: bool,
        file: &Path,
    ) -> Result<(usize, usize), PatchError> {
        let (before, after) = hunk.context();
        for fuzz in 0..=MOST_FUZZ.min(before.max(after)) {
            match self.find(hunk, fuzz) {
                Some(start) if start + before < self.consumed => break,
                Some(start) => return Ok((start, fuzz)),
                None => {}
            }
            // With more fuzz, an addition that is there already would be made a second time.
            let reversed = hunk.reversed();
            if is_first
                && reversed.old_lines().next().is_some()
                && self.find(&reversed, fuzz).is_some()
            {
                return Err(PatchError::AlreadyApplied {
                    line: hunk.line,
                    file: file.to_owned(),
                });
            }
        }
        Err(PatchError::Mismatch {
            line: hunk.line,
            file: file.to_owned(),
        })
    }

    /// The match that is nearest to where the hunk is expected; the later of two equally near.
    fn find(&self, hunk: &Hunk, fuzz: usize) -> Option<usize> {
        let expected = hunk.stated_start() as isize + self.drift;
        let old: Vec<_> = hunk.old_lines().collect();
        if old.is_empty() {
            return expected.try_into().ok();
        }
        // Fuzz eats the longer context first. A context that is still the shorter one was cut by
        // the start or the end of the file, so the hunk must lie there.
        let (before, after) = hunk.context();
        let needed = before.max(after).saturating_sub(fuzz);
        let compared = before.saturating_sub(needed)..old.len() - after.saturating_sub(needed);
        let fits = |start: &usize| {
            start + compared.end <= self.lines.len()
                && (compared.clone()).all(|index| same_line(self.lines[start + index], old[index]))
        };
        if before < needed && hunk.old_start <= 1 {
            return Some(0).filter(fits);
        }
        if after < needed {
            let start = self.lines.len().checked_sub(old.len());
            return start.filter(|start| *start >= self.consumed).filter(fits);
        }
        // The search goes back only as far as the previous change, so two hunks with the same
        // context do not land in one place. One that is expected before that change may overlap it.
        let (length, free) = (self.lines.len() as isize, self.consumed as isize);
        let expected = expected.min(length.max(free));
        let nearby =
            ((expected - free).min(0)..=length + (-expected).max(0)).flat_map(|distance| {
                let earlier = Some(expected - distance).filter(|start| *start >= free);
                [Some(expected + distance), earlier]
            });
        let mut starts = nearby.flatten().filter_map(|start| start.try_into().ok());
        starts.find(fits)
    }

    /// Kept lines come from the file, since fuzz lets them differ from the patch's.
    fn apply(&mut self, hunk: &Hunk, start: usize) {
        let is_dos = self
            .lines
            .get(start)
            .is_some_and(|line| line.ends_with(b"\r\n"))
            && !hunk.lines.iter().any(|line| line.text.ends_with(b"\r\n"));
        let mut position = start;
        for Line { change, text } in &hunk.lines {
            if *change != Change::Kept {
                self.copy_until(position);
            }
            match (change, text.strip_suffix(b"\n")) {
                (Change::Added, Some(text)) if is_dos => self.emit(&[text, b"\r\n"].concat()),
                (Change::Added, _) => self.emit(text),
                (Change::Removed, _) => (position, self.consumed) = (position + 1, position + 1),
                (Change::Kept, _) => position += 1,
            }
        }
    }

    fn copy_until(&mut self, end: usize) {
        while self.consumed < end.min(self.lines.len()) {
            self.emit(self.lines[self.consumed]);
            self.consumed += 1;
        }
    }

    fn emit(&mut self, line: &[u8]) {
        if self.output.last().is_some_and(|&byte| byte != b'\n') {
            self.output.push(b'\n');
        }
        self.output.extend_from_slice(line);
    }
}

/// A file with DOS line endings matches a patch that has lost them.
fn same_line(in_file: &[u8], in_patch: &[u8]) -> bool {
    in_file == in_patch
        || in_file
            .strip_suffix(b"\r\n")
            .is_some_and(|text| Some(text) == in_patch.strip_suffix(b"\n"))
}
