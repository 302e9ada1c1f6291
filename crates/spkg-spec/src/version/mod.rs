//! Versions in Spack's order, and sets of them.

mod key;
mod list;
mod range;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Name;
pub use key::Component;
use key::Parts;
pub use list::{VersionItem, VersionList};
pub use range::VersionRange;

/// Text that is not a version or a range of versions.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum VersionError {
    #[error("`{0}` is not a version: use only letters, digits, `.`, `-` and `_`")]
    Invalid(String),
    #[error("`{0}` is an empty range: the lower version comes first")]
    EmptyRange(String),
}

/// One version: `1.2.3`, `2021-03`, `develop`, or a git reference such as `git.main=1.2`.
///
/// Separators and leading zeros are printed but not compared, so `1.02` equals `1_2`.
#[derive(Clone)]
pub struct Version {
    text: Name,
    /// Compares bytewise as the version does.
    key: Name,
}

impl Version {
    /// Reads a plain or git version.
    pub fn parse(text: &str) -> Result<Self, VersionError> {
        let Some((reference, assigned)) = split_git(text) else {
            return Self::plain(text);
        };
        let stands_for = assigned.unwrap_or(UNASSIGNED_GIT_VERSION);
        if reference.is_empty() || !is_plain_text(stands_for) {
            return Err(VersionError::Invalid(text.to_owned()));
        }
        let key = Parts::of(stands_for).git_key(reference);
        let text = text.into();
        Ok(Self { text, key })
    }

    /// Reads a version that is never taken for a git reference, as the ends of a range are.
    fn plain(text: &str) -> Result<Self, VersionError> {
        if !is_plain_text(text) {
            return Err(VersionError::Invalid(text.to_owned()));
        }
        Ok(Self::from_plain_text(text))
    }

    fn from_plain_text(text: &str) -> Self {
        let key = Parts::of(text).key();
        let text = text.into();
        Self { text, key }
    }

    /// The version as it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether this names a git commit, tag or branch.
    pub fn is_git(&self) -> bool {
        self.git_ref().is_some()
    }

    /// The commit, tag or branch of a git version, without `git.`.
    pub fn git_ref(&self) -> Option<&str> {
        split_git(&self.text).map(|(reference, _)| reference)
    }

    /// The commit, if this is a git version that names one in full.
    pub fn git_commit(&self) -> Option<&str> {
        self.git_ref().filter(|reference| is_commit(reference))
    }

    /// The plain version that this one compares as: itself, or what follows a git version's `=`.
    ///
    /// A git version with no `=` has none until [`Self::with_ref_version`], and sorts as `develop`.
    pub fn ref_version(&self) -> Option<Version> {
        match split_git(&self.text) {
            None => Some(self.clone()),
            Some((_, assigned)) => assigned.map(Self::from_plain_text),
        }
    }

    /// This git reference, standing for `version`. A plain version is returned unchanged.
    #[must_use]
    pub fn with_ref_version(&self, version: &Version) -> Version {
        let Some(reference) = self.git_ref() else {
            return self.clone();
        };
        let written = self.text.split('=').next().unwrap_or(reference);
        Self {
            text: smol_str::format_smolstr!("{written}={}", version.plain_text()),
            key: Parts::of(version.plain_text()).git_key(reference),
        }
    }

    /// The numbers and words of the release, without a pre-release suffix such as `rc1`.
    pub fn components(&self) -> Vec<Component<'_>> {
        Parts::of(self.plain_text()).release.into_vec()
    }

    /// Whether a component is a branch name that outranks all numbers, such as `develop`.
    pub fn is_develop(&self) -> bool {
        key::has_branch(&self.key)
    }

    /// Whether the version ends in `alpha`, `beta` or `rc`, with or without a number.
    pub fn is_prerelease(&self) -> bool {
        key::is_prerelease(&self.key)
    }

    /// The first `count` components, or all but the last `-count`.
    #[must_use]
    pub fn up_to(&self, count: isize) -> Version {
        let text = self.plain_text();
        let length = Parts::of(text).release.len();
        let count = match usize::try_from(count) {
            Ok(count) => count.min(length),
            Err(_) => length.saturating_sub(count.unsigned_abs()),
        };
        let end = key::segments(text).take(count).last();
        Self::from_plain_text(&text[..end.map_or(0, |span| span.end)])
    }

    /// The version with each `.`, `-` and `_` replaced by `separator`.
    #[must_use]
    pub fn with_separator(&self, separator: &str) -> Version {
        Self::from_plain_text(&self.plain_text().replace(SEPARATORS, separator))
    }

    /// Digits and dots only: words become 0, and `1.2rc3` becomes `1.2.0.3`.
    pub fn dotted_numeric(&self) -> String {
        Parts::of(self.plain_text()).dotted_numeric()
    }

    /// The same version without leading zeros.
    fn unpadded(&self) -> Version {
        let (mut text, mut copied) = (String::new(), 0);
        for span in key::segments(&self.text) {
            text += &format!(
                "{}{}",
                &self.text[copied..span.start],
                key::component(&self.text[span.clone()])
            );
            copied = span.end;
        }
        Self {
            text: text.into(),
            key: self.key.clone(),
        }
    }

    /// Equality, except that a git reference with no `=` matches that reference at any version.
    fn matches(&self, other: &Version) -> bool {
        self == other || other.is_unassigned(self) || self.is_unassigned(other)
    }

    fn is_unassigned(&self, assigned: &Version) -> bool {
        matches!(split_git(&self.text), Some((reference, None)) if assigned.git_ref() == Some(reference))
    }

    fn plain_text(&self) -> &str {
        match split_git(&self.text) {
            Some((_, assigned)) => assigned.unwrap_or(UNASSIGNED_GIT_VERSION),
            None => &self.text,
        }
    }
}

pub(crate) const COMMIT_LENGTH: usize = 40;
const SEPARATORS: [char; 3] = ['.', '-', '_'];
const UNASSIGNED_GIT_VERSION: &str = "develop";

fn is_plain_text(text: &str) -> bool {
    let allowed = |b: u8| b.is_ascii_alphanumeric() || matches!(b, b'.' | b'-' | b'_');
    text.bytes().all(allowed)
}

fn is_commit(text: &str) -> bool {
    text.len() == COMMIT_LENGTH && text.bytes().all(|b| b.is_ascii_hexdigit())
}

/// The reference and the assigned version, if `text` is a git version.
fn split_git(text: &str) -> Option<(&str, Option<&str>)> {
    let unprefixed = text.strip_prefix("git.");
    let rest = unprefixed.unwrap_or(text);
    match rest.bytes().position(|b| b == b'=') {
        Some(at) => Some((&rest[..at], Some(&rest[at + 1..]))),
        None => (unprefixed.is_some() || is_commit(rest)).then_some((rest, None)),
    }
}

impl FromStr for Version {
    type Err = VersionError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text.trim())
    }
}

impl PartialEq for Version {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for Version {}

impl Ord for Version {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.key.cmp(&other.key)
    }
}

impl PartialOrd for Version {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Version {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}

impl AsRef<str> for Version {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&Name::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
