//! ROCm's runtime and compiler work only with parts of the same release. Recipes say so to the
//! solver, but an external has no dependencies through which it could, and may be misdeclared.

use spkg_host::RocmTree;
use spkg_spec::{ConcreteSpec, Version};

use crate::{Error, Plan, Result};

/// The parts that call each other's private interfaces.
const MATCHED_PARTS: [&str; 8] = [
    "comgr",
    "hip",
    "hip-rocclr",
    "hsa-rocr-dev",
    "hsakmt-roct",
    "llvm-amdgpu",
    "rocm-device-libs",
    "rocminfo",
];

/// Fails if a build would use an external part of ROCm with a part of another release.
pub(crate) fn check_releases(plan: &Plan) -> Result<()> {
    for step in plan.builds() {
        let mut parts = step.inputs();
        parts.push(&step.spec);
        parts.retain(|spec| MATCHED_PARTS.contains(&spec.name.as_str()));
        let parts: Vec<Part> = parts.into_iter().map(Part::new).collect();
        let externals = || parts.iter().filter(|part| part.spec.is_external());
        externals().try_for_each(Part::check_declaration)?;
        // The one that differs from most others is the one to blame.
        let strangers = |part: &Part| parts.iter().filter(|other| !other.matches(part)).count();
        if let Some(odd) = externals().max_by_key(|part| strangers(part))
            && let Some(other) = parts.iter().find(|other| !other.matches(odd))
        {
            return Err(odd.wrong(
                format!(
                    "it is from ROCm {}, but {} would also use {} from ROCm {}",
                    odd.release, step.spec.name, other.spec.name, other.release
                ),
                format!(
                    "declare the {} of ROCm {} in its place",
                    odd.spec.name, other.release
                ),
            ));
        }
    }
    Ok(())
}

struct Part<'a> {
    spec: &'a ConcreteSpec,
    /// What the installation says of itself, or else the spec's version.
    release: Version,
}

impl<'a> Part<'a> {
    fn new(spec: &'a ConcreteSpec) -> Self {
        let prefix = spec
            .external
            .as_ref()
            .and_then(|external| external.path.as_deref());
        let release = prefix
            .and_then(RocmTree::around)
            .and_then(|tree| tree.release.parse().ok())
            .unwrap_or_else(|| spec.version.clone());
        Self { spec, release }
    }

    /// `6.1` matches `6.1.2`. What is built can only have a version that the recipes list, so it is
    /// compared with what an external is declared as.
    fn matches(&self, other: &Self) -> bool {
        let both_external = self.spec.is_external() && other.spec.is_external();
        let [ours, theirs] = [self, other].map(|part| {
            numbers(if both_external {
                &part.release
            } else {
                &part.spec.version
            })
        });
        ours.into_iter().zip(theirs).all(|(a, b)| a == b)
    }

    /// Sites declare a neighbouring patch release when the recipes lack theirs, so only the first
    /// two numbers count.
    fn check_declaration(&self) -> Result<()> {
        let mut pairs = numbers(&self.release)
            .into_iter()
            .zip(numbers(&self.spec.version))
            .take(2);
        if pairs.all(|(real, declared)| real == declared) {
            return Ok(());
        }
        Err(self.wrong(
            format!("its prefix holds ROCm {}", self.release),
            "correct its version or its `prefix`".to_owned(),
        ))
    }

    fn wrong(&self, problem: String, remedy: String) -> Error {
        let spec = format!("{}@{}", self.spec.name, self.spec.version);
        Error::WrongExternal {
            spec,
            problem,
            remedy,
        }
    }
}

/// The leading numbers of a version, without a build number after `-`.
fn numbers(version: &Version) -> Vec<u32> {
    let text = version.to_string();
    text.split(['.', '-'])
        .map_while(|number| number.parse().ok())
        .take(3)
        .collect()
}
