//! Comparing two concrete specs, with all their dependencies.

use serde_json::{Value, json};
use spkg_spec::{ConcreteSpec, Difference, Fact, Spec};

use crate::concretize::{SolveOptions, concretize_specs};
use crate::installed::Selector;
use crate::{Result, Workspace};

/// The default compares all facts of two installed packages.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Take the first match if a spec matches several installed packages.
    pub first_match: bool,
    /// Solve each spec, in place of looking among those installed.
    pub concretize: bool,
    /// Which of [`Difference::KINDS`] to compare, if not all.
    pub kinds: Vec<String>,
    /// Dependencies to leave out, with all that only they need.
    pub ignored: Vec<String>,
    pub solve: SolveOptions,
}

/// The answer to [`compare`].
pub struct Comparison {
    pub first: ConcreteSpec,
    pub second: ConcreteSpec,
    pub difference: Difference,
}

/// Which of the two specs a fact holds of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    First,
    Second,
}

pub fn compare(
    workspace: &Workspace,
    first: &Spec,
    second: &Spec,
    options: &Options,
) -> Result<Comparison> {
    let first = find(workspace, first, options)?;
    let second = find(workspace, second, options)?;
    let mut difference = Difference::between(&first, &second, &options.ignored);
    if !options.kinds.is_empty() {
        difference.retain_kinds(|kind| options.kinds.iter().any(|wanted| wanted == kind));
    }
    Ok(Comparison {
        first,
        second,
        difference,
    })
}

fn find(workspace: &Workspace, spec: &Spec, options: &Options) -> Result<ConcreteSpec> {
    // A hash needs no solve, and may name what is only locked or in a file.
    if options.concretize || spec.hash.is_some() {
        let specs = std::slice::from_ref(spec);
        return Ok(concretize_specs(workspace, specs, &options.solve)?.remove(0));
    }
    let found = Selector::new(workspace)?.one_or_first(spec, options.first_match)?;
    Ok(found.spec)
}

impl Comparison {
    /// The facts that hold of only one spec, by kind. An old value comes just before its new one.
    pub fn differing_facts(&self) -> Vec<(Side, &Fact)> {
        let (old, new) = (&self.difference.only_first, &self.difference.only_second);
        let mut facts = Vec::from_iter(old.iter().map(|fact| (Side::First, fact)));
        facts.extend(new.iter().map(|fact| (Side::Second, fact)));
        facts.sort_by_key(|&(_, fact)| subject(fact));
        facts
    }

    /// With the keys of `spack diff --json`.
    pub fn to_json(&self) -> Value {
        json!({
            "intersect": self.difference.common,
            "a_not_b": self.difference.only_first,
            "b_not_a": self.difference.only_second,
            "a_name": self.first.to_string(),
            "b_name": self.second.to_string(),
        })
    }
}

/// A fact without its last word, which is its value.
fn subject((kind, text): &Fact) -> (&str, &str) {
    (kind, text.rsplit_once(' ').map_or(text, |(start, _)| start))
}
