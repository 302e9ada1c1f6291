//! What two graphs have in common and where they differ, as Spack's `diff` lists it.

use std::collections::BTreeSet;

use super::{ConcreteSpec, Dependency, reachable};

/// One thing that is true of a graph: its kind, such as `version`, and its subject and value.
pub type Fact = (&'static str, String);

/// The facts of two graphs, each list sorted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub common: Vec<Fact>,
    pub only_first: Vec<Fact>,
    pub only_second: Vec<Fact>,
}

impl Difference {
    /// The kinds of fact.
    pub const KINDS: [&'static str; 15] = [
        "depends_on",
        "external",
        "hash",
        "namespace",
        "node",
        "node_flag",
        "node_os",
        "node_platform",
        "node_target",
        "package_hash",
        "variant_value",
        "version",
        "virtual_node",
        "virtual_on_edge",
        "virtual_on_incoming_edges",
    ];

    /// Compares two graphs, without the dependencies that are called, or provide, any of `ignored`.
    pub fn between<S: AsRef<str>>(
        first: &ConcreteSpec,
        second: &ConcreteSpec,
        ignored: &[S],
    ) -> Self {
        let is_kept =
            |edge: &&Dependency| !ignored.iter().any(|name| edge.answers_to(name.as_ref()));
        let (first, second) = (facts(first, &is_kept), facts(second, &is_kept));
        Self {
            common: first.intersection(&second).cloned().collect(),
            only_first: first.difference(&second).cloned().collect(),
            only_second: second.difference(&first).cloned().collect(),
        }
    }

    /// Keeps only the facts of some kinds.
    pub fn retain_kinds(&mut self, is_kept: impl Fn(&'static str) -> bool) {
        for facts in [
            &mut self.common,
            &mut self.only_first,
            &mut self.only_second,
        ] {
            facts.retain(|(kind, _)| is_kept(kind));
        }
    }
}

fn facts<'a>(root: &'a ConcreteSpec, is_kept: &impl Fn(&&Dependency) -> bool) -> BTreeSet<Fact> {
    let edges = |spec: &'a ConcreteSpec| spec.dependencies.iter().filter(is_kept);
    let mut facts = BTreeSet::new();
    for spec in reachable([root], |spec| edges(spec).map(|edge| &edge.spec)) {
        facts.extend(node_facts(spec));
        facts.extend(edges(spec).flat_map(|edge| edge_facts(&spec.name, edge)));
    }
    facts
}

fn node_facts(spec: &ConcreteSpec) -> Vec<Fact> {
    let (name, arch) = (&spec.name, &spec.arch);
    let mut facts = vec![
        ("node", name.to_string()),
        ("namespace", format!("{name} {}", spec.namespace)),
        ("version", format!("{name} {}", spec.version)),
        ("node_platform", format!("{name} {}", arch.platform)),
        ("node_os", format!("{name} {}", arch.os)),
        ("node_target", format!("{name} {}", arch.target)),
        ("hash", format!("{name} {}", spec.dag_hash())),
    ];
    facts.extend(
        spec.package_hash
            .iter()
            .map(|hash| ("package_hash", format!("{name} {hash}"))),
    );
    facts.extend(spec.external.iter().map(|_| ("external", name.to_string())));
    facts.extend(
        spec.flags
            .iter()
            .map(|flag| ("node_flag", format!("{name} {} {}", flag.kind, flag.value))),
    );
    for variant in &spec.variants {
        let values = variant.value.values().iter();
        facts.extend(
            values.map(|value| ("variant_value", format!("{name} {} {value}", variant.name))),
        );
    }
    facts
}

fn edge_facts(parent: &str, edge: &Dependency) -> Vec<Fact> {
    let child = &edge.spec.name;
    let mut facts: Vec<Fact> = edge
        .deptypes
        .names()
        .map(|kind| ("depends_on", format!("{parent} {child} {kind}")))
        .collect();
    for name in &edge.virtuals {
        facts.push(("virtual_node", name.to_string()));
        facts.push(("virtual_on_edge", format!("{parent} {child} {name}")));
        facts.push(("virtual_on_incoming_edges", format!("{child} {name}")));
    }
    facts
}
