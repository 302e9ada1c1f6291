//! An interval of versions.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::key::Parts;
use super::{Version, VersionError};
use crate::Name;

/// Sorts after the key of every version.
const UNBOUNDED: Name = Name::new_inline("\u{10FFFF}");

/// `low:high`, where either end may be open. The upper end takes in its own sub-versions, so
/// `1.2:1.4` holds `1.4.9`, and `1.2` alone is the range `1.2:1.2`.
#[derive(Clone)]
pub struct VersionRange {
    low: Option<Version>,
    high: Option<Version>,
    /// The key of the first version above the range.
    end: Name,
}

impl VersionRange {
    pub(super) const ANY: Self = Self {
        low: None,
        high: None,
        end: UNBOUNDED,
    };

    /// The range between two versions, both included.
    pub fn new(low: Option<Version>, high: Option<Version>) -> Result<Self, VersionError> {
        let successor = |high: &Version| Parts::of(high.plain_text()).successor_key();
        let end = high.as_ref().map_or(UNBOUNDED, successor);
        let range = Self { low, high, end };
        if range.end() < range.start() {
            return Err(VersionError::EmptyRange(range.to_string()));
        }
        Ok(range)
    }

    /// The lower end, unless it is open.
    pub fn low(&self) -> Option<&Version> {
        self.low.as_ref()
    }

    /// The upper end, unless it is open.
    pub fn high(&self) -> Option<&Version> {
        self.high.as_ref()
    }

    /// Whether `version` lies in the range.
    #[inline]
    pub fn contains(&self, version: &Version) -> bool {
        let key = version.key.as_str();
        self.start() <= key && key < self.end()
    }

    /// The version `v`, if this is the range `v:v`.
    pub fn as_version(&self) -> Option<&Version> {
        self.low().filter(|_| self.low == self.high)
    }

    #[inline]
    pub(super) fn start(&self) -> &str {
        self.low.as_ref().map_or("", |low| &low.key)
    }

    #[inline]
    pub(super) fn end(&self) -> &str {
        &self.end
    }

    pub(super) fn is_within(&self, other: &Self) -> bool {
        other.start() <= self.start() && self.end() <= other.end()
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        // A range such as `1:0` holds no version, though it lies inside others.
        self.start().max(other.start()) < self.end().min(other.end())
    }

    pub(super) fn intersection(&self, other: &Self) -> Option<Self> {
        let lower = if other.start() > self.start() {
            other
        } else {
            self
        };
        let upper = if other.end() < self.end() {
            other
        } else {
            self
        };
        (lower.start() < upper.end()).then(|| Self::spanning(lower, upper))
    }

    /// The union, if the two overlap or touch.
    pub(super) fn joined(&self, other: &Self) -> Option<Self> {
        let lower = if other.start() < self.start() {
            other
        } else {
            self
        };
        let upper = if other.end() > self.end() {
            other
        } else {
            self
        };
        let touch = self.start() <= other.end() && other.start() <= self.end();
        touch.then(|| Self::spanning(lower, upper))
    }

    pub(super) fn with_unpadded_high(&self) -> Self {
        Self {
            high: self.high().map(Version::unpadded),
            ..self.clone()
        }
    }

    fn spanning(lower: &Self, upper: &Self) -> Self {
        Self {
            low: lower.low.clone(),
            high: upper.high.clone(),
            end: upper.end.clone(),
        }
    }
}

impl PartialEq for VersionRange {
    fn eq(&self, other: &Self) -> bool {
        self.low == other.low && self.end == other.end
    }
}

impl Eq for VersionRange {}

impl Hash for VersionRange {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.start(), self.end()).hash(state);
    }
}

impl fmt::Display for VersionRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(version) = self.as_version().filter(|version| !version.is_git()) {
            return write!(f, "{version}");
        }
        let [low, high] = [self.low(), self.high()].map(|end| end.map_or("", Version::as_str));
        write!(f, "{low}:{high}")
    }
}

impl fmt::Debug for VersionRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
