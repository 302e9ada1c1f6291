//! The list of a repository's folders. It has thousands of rows and a command needs few, so each
//! stays encoded until it is asked for.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use spkg_spec::Name;

use super::stamp::Stamp;

/// A folder among the packages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Row {
    /// It comes first, so that a search decodes nothing else.
    pub(super) name: Name,
    pub(super) folder: SmolStr,
    /// Of its `package.py`.
    pub(super) stamp: Stamp,
    /// Where its parts start, counted from the end of the head.
    pub(super) start: u64,
    /// All zero if the folder has no recipe.
    pub(super) lengths: Lengths,
}

/// The length of each [`Part`].
pub(super) type Lengths = [u32; 4];

/// The pieces of a recipe that are decoded apart.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Facts,
    Recipe,
    Details,
    Source,
}

impl Row {
    pub(super) fn has_recipe(&self) -> bool {
        self.lengths != Lengths::default()
    }

    pub(super) fn range_of(&self, part: Part) -> Range<u64> {
        let (before, rest) = self.lengths.split_at(part as usize);
        let start = self.start + before.iter().copied().map(u64::from).sum::<u64>();
        start..start + u64::from(rest[0])
    }

    pub(super) fn whole_range(&self) -> Range<u64> {
        self.start..self.range_of(Part::Source).end
    }
}

/// A position in [`Rows::bytes`], or a count.
type Number = [u8; 4];

/// Rows in the order of their names. They are in postcard, and followed by the position of each
/// and then by their count. Anything may come before them.
pub(super) struct Rows {
    bytes: Vec<u8>,
    positions: Range<usize>,
}

impl Rows {
    /// Adds `rows` to the end of `bytes`.
    pub(super) fn encode(rows: &[Row], mut bytes: Vec<u8>) -> postcard::Result<Vec<u8>> {
        let mut numbers = Vec::new();
        for row in rows {
            numbers.push(bytes.len());
            bytes = postcard::to_extend(row, bytes)?;
        }
        numbers.push(rows.len());
        bytes.extend(numbers.iter().flat_map(|&it| (it as u32).to_le_bytes()));
        Ok(bytes)
    }

    pub(super) fn at_end_of(bytes: Vec<u8>) -> Option<Self> {
        let (rest, count) = bytes.split_last_chunk()?;
        let length = u32::from_le_bytes(*count) as usize * size_of::<Number>();
        let positions = rest.len().checked_sub(length)?..rest.len();
        Some(Self { bytes, positions })
    }

    pub(super) fn len(&self) -> usize {
        self.positions().len()
    }

    pub(super) fn get(&self, position: usize) -> Option<Row> {
        self.decode(self.positions().get(position)?)
    }

    /// The folder and the stamp of a row. Every row is asked for these, so nothing is copied.
    pub(super) fn stamp(&self, position: usize) -> Option<(&[u8], Stamp)> {
        let (_name, folder, stamp): (&[u8], _, _) = self.decode(self.positions().get(position)?)?;
        Some((folder, stamp))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Row> + Clone {
        (0..self.len()).map_while(|position| self.get(position))
    }

    /// The row of a recipe, and its position.
    pub(super) fn find(&self, name: &str) -> Option<(usize, Row)> {
        let is_before = |at: &Number| self.decode::<&[u8]>(at) < Some(name.as_bytes());
        let first = self.positions().partition_point(is_before);
        (first..)
            .map_while(|position| Some((position, self.get(position)?)))
            .take_while(|(_, row)| row.name == name)
            .find(|(_, row)| row.has_recipe())
    }

    fn positions(&self) -> &[Number] {
        self.bytes[self.positions.clone()].as_chunks().0
    }

    fn decode<'a, T: Deserialize<'a>>(&'a self, at: &Number) -> Option<T> {
        postcard::from_bytes(self.bytes.get(u32::from_le_bytes(*at) as usize..)?).ok()
    }
}
