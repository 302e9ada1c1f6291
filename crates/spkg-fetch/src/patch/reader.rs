//! Reading the lines of a patch.

use crate::PatchError;

/// A cursor over the lines of a patch.
pub(super) struct Reader<'a> {
    pub(super) lines: Vec<&'a [u8]>,
    /// The number of lines read, which is the number of the last one.
    pub(super) position: usize,
    /// How far the current diff is indented, as `git log` and mail programs do.
    pub(super) indent: usize,
    pub(super) is_dos: bool,
}

impl<'a> Reader<'a> {
    pub(super) fn peek(&self) -> Option<&'a [u8]> {
        let line = self.lines.get(self.position)?;
        Some(&line[indent_of(line).min(self.indent)..])
    }

    pub(super) fn take(&mut self) -> Option<&'a [u8]> {
        let line = self.peek()?;
        self.position += 1;
        Some(line)
    }

    pub(super) fn malformed(&self) -> PatchError {
        PatchError::Malformed(self.position)
    }

    /// The content of the line just taken, minding a following "no newline" mark.
    pub(super) fn content(&mut self, text: &[u8]) -> Vec<u8> {
        let mut text = text.strip_suffix(b"\n").unwrap_or(text);
        if self.is_dos {
            text = text.strip_suffix(b"\r").unwrap_or(text);
        }
        if self.peek().is_some_and(|next| next.starts_with(b"\\")) {
            self.position += 1;
            return text.to_vec();
        }
        [text, b"\n"].concat()
    }

    pub(super) fn skip_comments(&mut self) {
        while self.peek().is_some_and(|line| line.starts_with(b"#")) {
            self.position += 1;
        }
    }
}

pub(super) fn indent_of(line: &[u8]) -> usize {
    line.iter().take_while(|byte| b" \t".contains(byte)).count()
}
