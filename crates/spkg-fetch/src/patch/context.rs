//! Hunks in the format of `diff -c`, which lists the old lines and then the new.

use super::PatchError;
use super::hunk::{Change, Hunk, Line};
use super::reader::Reader;

/// Reads the hunk that follows a row of stars.
pub(super) fn hunk(reader: &mut Reader) -> Result<Hunk, PatchError> {
    let line = reader.position;
    let (old_start, old) = side(reader, "*** ", Change::Removed)?;
    let (new_start, new) = side(reader, "--- ", Change::Added)?;
    let (mut old, mut new) = (old.into_iter().peekable(), new.into_iter().peekable());
    let is_change = |line: &Line| line.change != Change::Kept;
    let mut lines = Vec::new();
    // A side without changes is left out, so a kept line may come from either.
    while let Some(next) = old
        .next_if(is_change)
        .or_else(|| new.next_if(is_change))
        .or_else(|| old.next().or(new.next()))
    {
        lines.push(next);
    }
    Ok(Hunk {
        old_start,
        new_start,
        lines,
        line,
    })
}

/// Reads a heading such as `*** 3,7 ****` and the lines under it.
fn side(
    reader: &mut Reader,
    prefix: &str,
    changed: Change,
) -> Result<(usize, Vec<Line>), PatchError> {
    let range = reader
        .take()
        .and_then(|heading| range(&String::from_utf8_lossy(heading), prefix));
    let (first, last) = range.ok_or_else(|| reader.malformed())?;
    let mut lines = Vec::new();
    while first + lines.len() <= last && last > 0 {
        let (change, text) = match reader.peek() {
            Some([b' ', b' ' | b'\t', text @ ..]) => (Change::Kept, text),
            Some([b'-' | b'+' | b'!', b' ' | b'\t', text @ ..]) => (changed, text),
            Some([b'-' | b'+' | b'!', b'\n']) => (changed, &b"\n"[..]),
            Some(b" \n") => (Change::Kept, &b"\n"[..]),
            Some(b"\n") if !lines.is_empty() => (Change::Kept, &b"\n"[..]),
            _ if lines.is_empty() => break,
            None if last - first - lines.len() < 3 => (Change::Kept, &b"\n"[..]),
            _ => return Err(PatchError::Malformed(reader.position + 1)),
        };
        reader.take();
        lines.push(Line {
            change,
            text: reader.content(text),
        });
    }
    Ok((first, lines))
}

fn range(heading: &str, prefix: &str) -> Option<(usize, usize)> {
    let numbers = heading.strip_prefix(prefix)?.split_whitespace().next()?;
    let (first, last) = numbers.split_once(',').unwrap_or((numbers, numbers));
    Some((
        first.parse::<u32>().ok()? as usize,
        last.parse::<u32>().ok()? as usize,
    ))
}
