//! Platform, operating system and target: decided ([`Arch`]) or asked for ([`ArchSpec`]).

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Name, Target};

/// As a platform, operating system or target: any, as long as there is one.
const WILDCARD: &str = "*";
/// Words for the host's own operating system or target, left from Cray systems.
const HOST_ALIASES: [&str; 4] = ["frontend", "fe", "backend", "be"];

/// Where a package runs: `linux-debian12-x86_64_v3`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Arch {
    pub platform: Name,
    pub os: Name,
    pub target: Target,
}

/// Text that is not `platform-os-target`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not of the form platform-os-target, such as `linux-debian12-x86_64_v3`")]
pub struct InvalidArch(pub String);

impl Arch {
    /// Whether `wanted` allows this architecture.
    pub fn satisfies(&self, wanted: &ArchSpec) -> bool {
        field_satisfies(Some(&self.platform), wanted.platform.as_ref())
            && field_satisfies(Some(&self.os), wanted.os.as_ref())
            && wanted
                .target
                .as_ref()
                .is_none_or(|range| range.contains(&self.target))
    }
}

impl FromStr for Arch {
    type Err = InvalidArch;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split('-').collect::<Vec<_>>()[..] {
            [platform, os, target] if ![platform, os, target].contains(&"") => Ok(Self {
                platform: platform.into(),
                os: os.into(),
                target: Target::new(target),
            }),
            _ => Err(InvalidArch(text.to_owned())),
        }
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-{}", self.platform, self.os, self.target)
    }
}

/// What a spec asks of the architecture.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ArchSpec {
    pub platform: Option<Name>,
    pub os: Option<Name>,
    pub target: Option<TargetRange>,
}

impl ArchSpec {
    /// Whether nothing is asked.
    pub fn is_any(&self) -> bool {
        self.platform.is_none() && self.os.is_none() && self.target.is_none()
    }

    /// Whether this says at least what `other` does. As in Spack, overlapping targets suffice.
    pub fn satisfies(&self, other: &Self) -> bool {
        let overlaps = |wanted| {
            self.target
                .as_ref()
                .is_some_and(|own| own.intersects(wanted))
        };
        field_satisfies(self.platform.as_ref(), other.platform.as_ref())
            && field_satisfies(self.os.as_ref(), other.os.as_ref())
            && other.target.as_ref().is_none_or(overlaps)
    }

    /// What both ask, unless no architecture meets both.
    pub fn intersection(&self, other: &Self) -> Option<Self> {
        let target = match (&self.target, &other.target) {
            (Some(ours), Some(theirs)) => Some(ours.intersection(theirs)?),
            (ours, theirs) => ours.as_ref().or(theirs.as_ref()).cloned(),
        };
        Some(Self {
            platform: common_field(self.platform.as_ref(), other.platform.as_ref())?,
            os: common_field(self.os.as_ref(), other.os.as_ref())?,
            target,
        })
    }

    /// Replaces `default_os`, `default_target` and their synonyms by what `host` has.
    pub(crate) fn resolve_host_aliases(&mut self, host: &Arch) {
        let is_alias = |word: &str, default| word == default || HOST_ALIASES.contains(&word);
        let os = self
            .os
            .as_ref()
            .is_some_and(|os| is_alias(os, "default_os"));
        let target = self
            .target
            .as_ref()
            .is_some_and(|t| is_alias(t.as_str(), "default_target"));
        if os {
            self.os = Some(host.os.clone());
        }
        if target {
            self.target = Some(host.target.clone().into());
        }
        if os || target {
            self.platform.get_or_insert_with(|| host.platform.clone());
        }
    }
}

fn field_satisfies(own: Option<&Name>, wanted: Option<&Name>) -> bool {
    wanted.is_none_or(|wanted| own.is_some_and(|own| own == wanted || wanted == WILDCARD))
}

/// The outer `None` means that the two disagree.
fn common_field(ours: Option<&Name>, theirs: Option<&Name>) -> Option<Option<Name>> {
    if field_satisfies(ours, theirs) {
        return Some(ours.cloned());
    }
    field_satisfies(theirs, ours).then(|| theirs.cloned())
}

impl From<Arch> for ArchSpec {
    fn from(arch: Arch) -> Self {
        Self {
            platform: Some(arch.platform),
            os: Some(arch.os),
            target: Some(arch.target.into()),
        }
    }
}

/// Each part that is set, after a space.
impl fmt::Display for ArchSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.platform
            .iter()
            .try_for_each(|platform| write!(f, " platform={platform}"))?;
        self.os.iter().try_for_each(|os| write!(f, " os={os}"))?;
        self.target
            .iter()
            .try_for_each(|target| write!(f, " target={target}"))
    }
}

/// What follows `target=`: names and ranges by ancestry, such as `x86_64_v3:,aarch64`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TargetRange(Name);

impl TargetRange {
    /// Any text is a range; names that archspec lacks match only themselves.
    pub fn new(text: impl Into<Name>) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The target, if this is one name.
    pub fn single(&self) -> Option<Target> {
        (!self.0.contains([':', ',', '*'])).then(|| Target::new(self.0.clone()))
    }

    /// Every target that the text names, alone or as the end of a range.
    pub fn named_targets(&self) -> impl Iterator<Item = Target> {
        self.0.split([':', ',']).filter_map(bound)
    }

    /// Whether `target` is in the range.
    pub fn contains(&self, target: &Target) -> bool {
        self.0 == target.name()
            || self.intervals().any(|Interval { oldest, newest }| {
                oldest.is_none_or(|oldest| target.can_run(&oldest))
                    && newest.is_none_or(|newest| newest.can_run(target))
            })
    }

    /// Whether the ranges overlap.
    pub fn intersects(&self, other: &Self) -> bool {
        self.intersection(other).is_some()
    }

    /// The overlap of the ranges, if any.
    pub fn intersection(&self, other: &Self) -> Option<Self> {
        if self == other {
            return Some(self.clone());
        }
        let mut parts = Vec::new();
        for ours in self.intervals() {
            let common = other
                .intervals()
                .filter_map(|theirs| ours.intersection(&theirs));
            parts.extend(common.map(|interval| interval.to_string()));
        }
        (!parts.is_empty()).then(|| Self::new(parts.join(",")))
    }

    fn intervals(&self) -> impl Iterator<Item = Interval> {
        self.0.split(',').map(|part| {
            let (oldest, newest) = part.split_once(':').unwrap_or((part, part));
            Interval {
                oldest: bound(oldest),
                newest: bound(newest),
            }
        })
    }
}

fn bound(name: &str) -> Option<Target> {
    (!name.is_empty() && name != WILDCARD).then(|| Target::new(name))
}

struct Interval {
    oldest: Option<Target>,
    newest: Option<Target>,
}

impl Interval {
    fn intersection(&self, other: &Self) -> Option<Self> {
        let oldest = tighter(&self.oldest, &other.oldest, |a, b| a.can_run(b))?;
        let newest = tighter(&self.newest, &other.newest, |a, b| b.can_run(a))?;
        let is_empty = matches!((&oldest, &newest), (Some(old), Some(new)) if !new.can_run(old));
        (!is_empty).then_some(Self { oldest, newest })
    }
}

/// The bound that implies the other. The outer `None` means that the two are unrelated.
fn tighter(
    a: &Option<Target>,
    b: &Option<Target>,
    implies: impl Fn(&Target, &Target) -> bool,
) -> Option<Option<Target>> {
    match (a, b) {
        (Some(x), Some(y)) if implies(x, y) => Some(a.clone()),
        (Some(x), Some(y)) => implies(y, x).then(|| b.clone()),
        _ => Some(a.as_ref().or(b.as_ref()).cloned()),
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [oldest, newest] =
            [&self.oldest, &self.newest].map(|t| t.as_ref().map_or("", Target::name));
        if oldest == newest && !oldest.is_empty() {
            return f.write_str(oldest);
        }
        write!(f, "{oldest}:{newest}")
    }
}

impl From<Target> for TargetRange {
    fn from(target: Target) -> Self {
        Self::new(target.name())
    }
}

impl fmt::Display for TargetRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
