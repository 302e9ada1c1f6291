//! The set of versions that follows `@` in a spec.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{COMMIT_LENGTH, Version, VersionError, VersionRange, is_commit, split_git};

/// One member of a [`VersionList`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum VersionItem {
    /// `=1.2`, or a git version: that version and no other.
    Exact(Version),
    Range(VersionRange),
}

impl VersionItem {
    fn parse(text: &str) -> Result<Self, VersionError> {
        let end = |text: &str| (!text.is_empty()).then(|| Version::plain(text)).transpose();
        if let Some(at) = text.bytes().position(|b| b == b':') {
            VersionRange::new(end(&text[..at])?, end(&text[at + 1..])?).map(Self::Range)
        } else if let Some(exact) = text.strip_prefix('=') {
            Version::parse(exact).map(Self::Exact)
        } else if split_git(text).is_some() {
            Version::parse(text).map(Self::Exact)
        } else {
            let version = end(text)?.ok_or_else(|| VersionError::Invalid(String::new()))?;
            VersionRange::new(Some(version.clone()), Some(version)).map(Self::Range)
        }
    }

    /// Whether `version` is this version or lies in this range.
    #[inline]
    pub fn contains(&self, version: &Version) -> bool {
        match self {
            Self::Exact(exact) => exact == version || exact.is_unassigned(version),
            Self::Range(range) => range.contains(version),
        }
    }

    fn is_within(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Exact(version), _) => other.contains(version),
            (Self::Range(_), Self::Exact(_)) => false,
            (Self::Range(range), Self::Range(other)) => range.is_within(other),
        }
    }

    fn overlaps(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Exact(a), Self::Exact(b)) => a.matches(b),
            (Self::Exact(version), Self::Range(range))
            | (Self::Range(range), Self::Exact(version)) => range.contains(version),
            (Self::Range(a), Self::Range(b)) => a.overlaps(b),
        }
    }

    fn intersection(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Range(a), Self::Range(b)) => a.intersection(b).map(Self::Range),
            _ if self.is_within(other) => Some(self.clone()),
            _ => other.is_within(self).then(|| other.clone()),
        }
    }

    /// The one item that stands for both, if there is one.
    fn joined(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Range(a), Self::Range(b)) => a.joined(b).map(Self::Range),
            _ if other.is_within(self) => Some(self.clone()),
            _ => self.is_within(other).then(|| other.clone()),
        }
    }

    fn start(&self) -> &str {
        match self {
            Self::Exact(version) => &version.key,
            Self::Range(range) => range.start(),
        }
    }
}

impl fmt::Display for VersionItem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(version) if version.is_git() => write!(f, "{version}"),
            Self::Exact(version) => write!(f, "={version}"),
            Self::Range(range) => write!(f, "{range}"),
        }
    }
}

/// Ranges and exact versions, sorted and disjoint: `1.2:1.4,=2.0`. The default holds every version.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct VersionList {
    /// `None` for every version, which most specs allow.
    items: Option<Arc<[VersionItem]>>,
}

static ANY: [VersionItem; 1] = [VersionItem::Range(VersionRange::ANY)];

impl VersionList {
    /// Every version: `:`.
    pub const fn any() -> Self {
        Self { items: None }
    }

    /// Just `version`: `=1.2`.
    pub fn exactly(version: Version) -> Self {
        VersionItem::Exact(version).into()
    }

    /// Whether the list holds every version.
    #[inline]
    pub fn is_any(&self) -> bool {
        self.items.is_none()
    }

    /// Whether the list holds no version, as an intersection may.
    pub fn is_empty(&self) -> bool {
        self.items().is_empty()
    }

    /// The members, ascending.
    pub fn items(&self) -> &[VersionItem] {
        self.items.as_deref().unwrap_or(&ANY)
    }

    /// Whether `version` is in the list.
    #[inline]
    pub fn contains(&self, version: &Version) -> bool {
        let items = self.items.as_deref();
        items.is_none_or(|items| items.iter().any(|item| item.contains(version)))
    }

    /// The version, if the list is one exact or git version.
    pub fn exact(&self) -> Option<&Version> {
        match self.items() {
            [VersionItem::Exact(version)] => Some(version),
            _ => None,
        }
    }

    /// The version, if the list is `=v` or `v`. This is how an external's version is read.
    pub fn as_version(&self) -> Option<&Version> {
        match self.items() {
            [VersionItem::Range(range)] => range.as_version(),
            _ => self.exact(),
        }
    }

    /// Whether the list is no git version, though its text begins as that of one does.
    pub(crate) fn starts_like_git(&self) -> bool {
        let first = match self.items() {
            [VersionItem::Exact(version), _, ..] if version.is_git() => Some(version),
            [VersionItem::Range(range), ..] => range.low(),
            _ => None,
        };
        first.map(Version::as_str).is_some_and(|text| {
            text.starts_with("git.") || text.get(..COMMIT_LENGTH).is_some_and(is_commit)
        })
    }

    /// Whether every version of this list is in `other`.
    pub fn satisfies(&self, other: &Self) -> bool {
        let covered = |item: &VersionItem| other.items().iter().any(|o| item.is_within(o));
        other.is_any() || self.items().iter().all(covered)
    }

    /// Whether some version is in both lists.
    pub fn intersects(&self, other: &Self) -> bool {
        let shared = |item: &VersionItem| other.items().iter().any(|o| item.overlaps(o));
        self.items().iter().any(shared)
    }

    /// The versions that are in both lists.
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        match (&self.items, &other.items) {
            (_, None) => self.clone(),
            (None, _) => other.clone(),
            (Some(ours), Some(theirs)) => ours
                .iter()
                .flat_map(|item| theirs.iter().filter_map(|o| item.intersection(o)))
                .collect(),
        }
    }

    /// The same versions, spelt as Spack spells a range that it has narrowed: `22.06:23.1`.
    pub(crate) fn with_unpadded_upper_ends(&self) -> Self {
        let respell = |item: &VersionItem| match item {
            VersionItem::Range(range) => VersionItem::Range(range.with_unpadded_high()),
            exact => exact.clone(),
        };
        Self {
            items: self
                .items
                .as_ref()
                .map(|items| items.iter().map(respell).collect()),
        }
    }

    /// The versions that are in either list.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        self.items().iter().chain(other.items()).cloned().collect()
    }
}

impl From<VersionItem> for VersionList {
    fn from(item: VersionItem) -> Self {
        Self {
            items: (item != ANY[0]).then(|| Arc::from([item])),
        }
    }
}

impl FromIterator<VersionItem> for VersionList {
    fn from_iter<I: IntoIterator<Item = VersionItem>>(items: I) -> Self {
        let mut items: Vec<VersionItem> = items.into_iter().collect();
        items.sort_by(|a, b| a.start().cmp(b.start()));
        let mut merged: Vec<VersionItem> = Vec::with_capacity(items.len());
        for mut item in items {
            while let Some(joined) = merged.last().and_then(|last| last.joined(&item)) {
                merged.pop();
                item = joined;
            }
            merged.push(item);
        }
        Self {
            items: (merged != ANY).then(|| merged.into()),
        }
    }
}

impl FromStr for VersionList {
    type Err = VersionError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.bytes().any(|b| b == b',' || b.is_ascii_whitespace()) {
            let compact: String = text.split_ascii_whitespace().collect();
            return compact.split(',').map(VersionItem::parse).collect();
        }
        VersionItem::parse(text).map(Self::from)
    }
}

impl fmt::Display for VersionList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, item) in self.items().iter().enumerate() {
            write!(f, "{}{item}", if index == 0 { "" } else { "," })?;
        }
        Ok(())
    }
}

impl fmt::Debug for VersionList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for VersionList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_string())
    }
}

impl<'de> Deserialize<'de> for VersionList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Text;

        impl serde::de::Visitor<'_> for Text {
            type Value = VersionList;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a list of versions")
            }

            fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<VersionList, E> {
                match text {
                    ":" => Ok(VersionList::any()),
                    "" => Ok(std::iter::empty().collect()),
                    _ => text.parse().map_err(E::custom),
                }
            }
        }

        deserializer.deserialize_str(Text)
    }
}
