//! Sets of small integers: what PubGrub sees as sets of versions.

use std::fmt;
use std::sync::Arc;

use pubgrub::{SetRelation, VersionSet};

/// A bit set whose last bit repeats for ever, so that a complement needs no universe.
///
/// Most sets fit the first word and never allocate.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Values {
    first: u64,
    /// Never ends in a word that only repeats the bit before it. A `Vec` keeps the pointer thin.
    rest: Option<Arc<Vec<u64>>>,
}

/// The word that follows `word` when no other is stored.
fn continuation(word: u64) -> u64 {
    (word.cast_signed() >> 63).cast_unsigned()
}

impl Values {
    pub(crate) const NONE: Self = Self::small(0);
    pub(crate) const ALL: Self = Self::small(u64::MAX);

    const fn small(first: u64) -> Self {
        Self { first, rest: None }
    }

    fn from_words(first: u64, mut rest: Vec<u64>) -> Self {
        while let Some(&last) = rest.last() {
            let before = rest.len().checked_sub(2).map_or(first, |at| rest[at]);
            if last != continuation(before) {
                return Self {
                    first,
                    rest: Some(Arc::new(rest)),
                };
            }
            rest.pop();
        }
        Self::small(first)
    }

    pub(crate) fn one(value: u32) -> Self {
        if value < 63 {
            Self::small(1 << value)
        } else {
            [value].into_iter().collect()
        }
    }

    /// The values `0..end`.
    pub(crate) fn below(end: u32) -> Self {
        let partial = (1 << (end % 64)) - 1;
        match (end / 64).checked_sub(1) {
            None => Self::small(partial),
            Some(full) => {
                let mut rest = vec![u64::MAX; full as usize];
                rest.push(partial);
                Self::from_words(u64::MAX, rest)
            }
        }
    }

    fn words(&self) -> usize {
        1 + self.rest.as_ref().map_or(0, |rest| rest.len())
    }

    #[inline]
    fn word(&self, index: usize) -> u64 {
        let Some(index) = index.checked_sub(1) else {
            return self.first;
        };
        let rest = self.rest.as_deref().map_or(&[][..], Vec::as_slice);
        match rest.get(index) {
            Some(&word) => word,
            None => continuation(rest.last().copied().unwrap_or(self.first)),
        }
    }

    // PubGrub marks its propagation as cold, so nothing is inlined there unless it has to be.
    #[inline(always)]
    fn combine(&self, other: &Self, op: impl Fn(u64, u64) -> u64) -> Self {
        match self.rest.is_none() && other.rest.is_none() {
            true => Self::small(op(self.first, other.first)),
            false => self.combine_long(other, op),
        }
    }

    #[inline(never)]
    fn combine_long(&self, other: &Self, op: impl Fn(u64, u64) -> u64) -> Self {
        let rest = 1..self.words().max(other.words());
        let rest = rest.map(|at| op(self.word(at), other.word(at)));
        Self::from_words(op(self.first, other.first), rest.collect())
    }

    #[inline(always)]
    fn combines_to_nothing(&self, other: &Self, op: impl Fn(u64, u64) -> u64) -> bool {
        op(self.first, other.first) == 0
            && (self.rest.is_none() && other.rest.is_none() || self.rest_is_nothing(other, op))
    }

    #[inline(never)]
    fn rest_is_nothing(&self, other: &Self, op: impl Fn(u64, u64) -> u64) -> bool {
        (1..self.words().max(other.words())).all(|at| op(self.word(at), other.word(at)) == 0)
    }

    #[inline]
    pub(crate) fn has(&self, value: u32) -> bool {
        self.word(value as usize / 64) >> (value % 64) & 1 == 1
    }

    #[inline(always)]
    pub(crate) fn and(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & b)
    }

    #[inline(always)]
    pub(crate) fn or(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a | b)
    }

    #[inline(always)]
    pub(crate) fn without(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }

    #[inline(always)]
    pub(crate) fn others(&self) -> Self {
        Self::ALL.without(self)
    }

    #[inline(always)]
    pub(crate) fn within(&self, other: &Self) -> bool {
        self.combines_to_nothing(other, |a, b| a & !b)
    }

    #[inline(always)]
    pub(crate) fn avoids(&self, other: &Self) -> bool {
        self.combines_to_nothing(other, |a, b| a & b)
    }

    /// Whether a finite set has exactly one value.
    pub(crate) fn is_single(&self) -> bool {
        (0..self.words())
            .map(|at| self.word(at).count_ones())
            .sum::<u32>()
            == 1
    }

    /// The values of a finite set, ascending.
    pub(crate) fn iter(&self) -> impl Iterator<Item = u32> + '_ {
        (0..self.words()).flat_map(|at| {
            let mut word = self.word(at);
            std::iter::from_fn(move || {
                let bit = (word != 0).then(|| word.trailing_zeros())?;
                word &= word - 1;
                Some(at as u32 * 64 + bit)
            })
        })
    }
}

impl FromIterator<u32> for Values {
    fn from_iter<I: IntoIterator<Item = u32>>(values: I) -> Self {
        let (mut first, mut rest) = (0, Vec::new());
        for value in values {
            // Leave room above the value, so that it is never the repeating bit.
            let words_after_first = (value as usize + 1) / 64;
            if rest.len() < words_after_first {
                rest.resize(words_after_first, 0);
            }
            let word = match (value as usize / 64).checked_sub(1) {
                None => &mut first,
                Some(at) => &mut rest[at],
            };
            *word |= 1 << (value % 64);
        }
        Self::from_words(first, rest)
    }
}

impl fmt::Debug for Values {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl fmt::Display for Values {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl VersionSet for Values {
    type V = u32;

    fn empty() -> Self {
        Self::NONE
    }

    fn singleton(value: u32) -> Self {
        Self::one(value)
    }

    #[inline(always)]
    fn complement(&self) -> Self {
        self.others()
    }

    #[inline(always)]
    fn intersection(&self, other: &Self) -> Self {
        self.and(other)
    }

    fn contains(&self, value: &u32) -> bool {
        self.has(*value)
    }

    #[inline(always)]
    fn union(&self, other: &Self) -> Self {
        self.or(other)
    }

    #[inline(always)]
    fn difference(&self, other: &Self) -> Self {
        self.without(other)
    }

    #[inline(always)]
    fn is_disjoint(&self, other: &Self) -> bool {
        self.avoids(other)
    }

    #[inline(always)]
    fn subset_of(&self, other: &Self) -> bool {
        self.within(other)
    }

    #[inline(always)]
    fn relation(&self, other: &Self) -> SetRelation {
        if self.within(other) {
            SetRelation::Subset
        } else if self.avoids(other) {
            SetRelation::Disjoint
        } else {
            SetRelation::Overlapping
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EDGES: [u32; 9] = [0, 1, 62, 63, 64, 65, 127, 128, 300];

    #[test]
    fn sets_agree_with_ranges_across_word_boundaries() {
        for end in EDGES {
            let below = Values::below(end);
            assert_eq!(below, (0..end).collect());
            assert!(below.iter().eq(0..end));
            assert_eq!(below.others().others(), below);
            assert_eq!(below.or(&below.others()), Values::ALL);
            for value in EDGES {
                let one = Values::one(value);
                assert!(one.is_single());
                assert_eq!(below.others().has(value), value >= end);
                assert_eq!(one.within(&below), value < end);
                assert_eq!(one.avoids(&below), value >= end);
                assert_eq!(one.without(&below) == Values::NONE, value < end);
            }
        }
    }
}
