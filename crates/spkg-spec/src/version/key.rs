//! Splits a version into components and encodes them as a string that sorts like the version.
//!
//! The order is: words, then numbers, then branch names; a shorter release comes first; and a
//! pre-release comes before its release. UTF-8 preserves the order of code points, so each
//! component starts with one character that places it.

use std::fmt;
use std::ops::Range;

use smallvec::SmallVec;
use smol_str::SmolStrBuilder;

use crate::Name;

/// Names that outrank every number, in ascending order.
const BRANCHES: [&str; 7] = [
    "stable", "nightly", "trunk", "head", "master", "main", "develop",
];
/// Suffixes that say how finished a release is, in ascending order.
const STAGES: [&str; 4] = ["alpha", "beta", "rc", "final"];
const FINAL: u8 = 3;

const END_OF_WORD: char = '\0';
/// Sorts a git version just after the version that it stands for.
const GIT_REFERENCE: char = '\0';
const END_OF_RELEASE: char = '\x01';
const WORD: char = '\x02';
const SMALL_NUMBER: u32 = 0x10;
const MAX_SMALL_DIGITS: usize = 4;
const LONG_NUMBER: u32 = 0xE000;
const BRANCH: u32 = 0x10_FF00;

/// One number or word of a version.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Component<'a> {
    /// Digits without leading zeros. Dates and commit ids make numbers of any length.
    Number(&'a str),
    Word(&'a str),
}

impl fmt::Display for Component<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Number(text) | Self::Word(text)) = self;
        f.write_str(text)
    }
}

/// Where the runs of digits and the runs of letters are.
pub(super) fn segments(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(u8::is_ascii_alphanumeric)?;
        let digits = bytes[start].is_ascii_digit();
        let same_kind = |b: &&u8| b.is_ascii_alphanumeric() && b.is_ascii_digit() == digits;
        end = start + bytes[start..].iter().take_while(same_kind).count();
        Some(start..end)
    })
}

pub(super) fn component(segment: &str) -> Component<'_> {
    if !segment.starts_with(|c: char| c.is_ascii_digit()) {
        return Component::Word(segment);
    }
    let zeros = segment.bytes().take_while(|b| *b == b'0').count();
    Component::Number(&segment[zeros.min(segment.len() - 1)..])
}

pub(super) struct Parts<'a> {
    pub(super) release: SmallVec<[Component<'a>; 6]>,
    stage: u8,
    stage_number: Option<&'a str>,
}

impl<'a> Parts<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        let mut release = SmallVec::new();
        for span in segments(text) {
            release.push(component(&text[span]));
        }
        let stage_of = |word: &str| (0..).zip(STAGES).find(|(_, stage)| *stage == word);
        let (suffix, stage_number) = match release[..] {
            [_, .., Component::Word(word), Component::Number(n)] => (stage_of(word), Some(n)),
            [_, .., Component::Word(word)] => (stage_of(word), None),
            _ => (None, None),
        };
        let Some((stage, _)) = suffix else {
            return Self {
                release,
                stage: FINAL,
                stage_number: None,
            };
        };
        release.truncate(release.len() - 1 - usize::from(stage_number.is_some()));
        Self {
            release,
            stage,
            stage_number,
        }
    }

    pub(super) fn key(&self) -> Name {
        self.encode().finish()
    }

    pub(super) fn git_key(&self, reference: &str) -> Name {
        let mut key = self.encode();
        key.push(GIT_REFERENCE);
        key.push_str(reference);
        key.finish()
    }

    /// The key of the first version that a range ending in this one leaves out: `1.3` for `:1.2`.
    pub(super) fn successor_key(&self) -> Name {
        let mut key = SmolStrBuilder::new();
        let (last, leading) = match self.release.split_last() {
            Some((last, leading)) if self.stage == FINAL => (Some(*last), leading),
            _ => (None, &self.release[..]),
        };
        leading.iter().for_each(|c| push_component(&mut key, *c));
        match last {
            Some(Component::Number(digits)) => push_successor(&mut key, digits),
            Some(Component::Word(word)) => push_next_word(&mut key, word),
            None if self.stage == FINAL => push_component(&mut key, Component::Word("A")),
            None => {}
        }
        push_stage(&mut key, self.stage);
        match (self.stage, self.stage_number) {
            (FINAL, None) => {}
            (FINAL, Some(digits)) => push_number(&mut key, digits),
            (_, Some(digits)) => push_successor(&mut key, digits),
            (_, None) => push_number(&mut key, "0"),
        }
        key.finish()
    }

    pub(super) fn dotted_numeric(&self) -> String {
        let number = |component: &Component<'a>| match *component {
            Component::Number(digits) => digits,
            Component::Word(_) => "0",
        };
        let mut numbers: Vec<&str> = self.release.iter().map(number).collect();
        if self.stage != FINAL {
            numbers.push("0");
            numbers.extend(self.stage_number);
        }
        numbers.join(".")
    }

    fn encode(&self) -> SmolStrBuilder {
        let mut key = SmolStrBuilder::new();
        self.release
            .iter()
            .for_each(|c| push_component(&mut key, *c));
        push_stage(&mut key, self.stage);
        if let Some(digits) = self.stage_number {
            push_number(&mut key, digits);
        }
        key
    }
}

pub(super) fn has_branch(key: &str) -> bool {
    !key.is_ascii() && key.chars().any(|c| u32::from(c) >= BRANCH)
}

pub(super) fn is_prerelease(key: &str) -> bool {
    let mut rest = key.bytes().skip_while(|b| char::from(*b) != END_OF_RELEASE);
    rest.nth(1) != Some(b'0' + FINAL)
}

fn branch_rank(word: &str) -> Option<u32> {
    let found = (0..).zip(BRANCHES).find(|(_, branch)| *branch == word);
    found.map(|(rank, _)| rank)
}

fn push_code(key: &mut SmolStrBuilder, code: u32) {
    key.push(char::from_u32(code).unwrap_or(char::MAX));
}

fn push_stage(key: &mut SmolStrBuilder, stage: u8) {
    key.push(END_OF_RELEASE);
    key.push(char::from(b'0' + stage));
}

fn push_component(key: &mut SmolStrBuilder, component: Component<'_>) {
    match component {
        Component::Number(digits) => push_number(key, digits),
        Component::Word(word) => match branch_rank(word) {
            Some(rank) => push_code(key, BRANCH + rank),
            None => push_word(key, word),
        },
    }
}

fn push_word(key: &mut SmolStrBuilder, word: &str) {
    key.push(WORD);
    key.push_str(word);
    key.push(END_OF_WORD);
}

fn small_value(digits: &str) -> u32 {
    digits.bytes().fold(0, |n, b| n * 10 + u32::from(b - b'0'))
}

fn push_number(key: &mut SmolStrBuilder, digits: &str) {
    if digits.len() <= MAX_SMALL_DIGITS {
        push_code(key, SMALL_NUMBER + small_value(digits));
    } else {
        let length = u16::try_from(digits.len()).unwrap_or(u16::MAX);
        push_code(key, LONG_NUMBER + u32::from(length));
        key.push_str(digits);
    }
}

fn push_successor(key: &mut SmolStrBuilder, digits: &str) {
    if digits.len() < MAX_SMALL_DIGITS {
        return push_code(key, SMALL_NUMBER + small_value(digits) + 1);
    }
    let kept = digits.trim_end_matches('9');
    let zeros = "0".repeat(digits.len() - kept.len());
    let next = match kept.bytes().last() {
        Some(last) => format!("{}{}{zeros}", &kept[..kept.len() - 1], char::from(last + 1)),
        None => format!("1{zeros}"),
    };
    push_number(key, &next);
}

fn push_next_word(key: &mut SmolStrBuilder, word: &str) {
    if let Some(rank) = branch_rank(word) {
        return push_code(key, BRANCH + rank + 1);
    }
    let mut next = word.to_owned();
    match next.pop() {
        Some('z') => next.push_str("zA"),
        Some('Z') => next.push('a'),
        last => next.extend(last.and_then(|c| char::from_u32(u32::from(c) + 1))),
    }
    push_word(key, &next);
}
