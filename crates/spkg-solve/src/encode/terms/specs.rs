//! What a spec is used for, and whether a concrete spec meets it.

use spkg_spec::{ConcreteSpec, DepTypes, Dependency, Edge, Spec, Variant};

use super::ids::NodeId;

/// The types of dependency that stay with a package once it is built.
pub(crate) const KEPT: DepTypes = DepTypes::LINK_RUN.union(DepTypes::TEST);

pub(crate) const GCC_RUNTIME: &str = "gcc-runtime";

pub(crate) const LIBC: &str = "libc";

pub(crate) const COMMIT: &str = "commit";

pub(crate) const PATCHES: &str = "patches";

/// Who imposes a spec. Flags stand on the command line in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Source {
    Dependent(NodeId),
    Requirement,
    Request,
}

pub fn is_automatic(variant: &str) -> bool {
    ["dev_path", COMMIT, PATCHES].contains(&variant)
}

pub(crate) fn automatic(spec: &Spec) -> impl Iterator<Item = &Variant> {
    spec.variants
        .iter()
        .filter(|variant| is_automatic(&variant.name))
}

pub(crate) fn has_extras(spec: &Spec) -> bool {
    !spec.flags.is_empty() || automatic(spec).next().is_some()
}

/// What a spec is asked for, which changes a little what it sees.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// A `when`. The build dependencies of a reused spec are out of its sight.
    Trigger,
    /// Something that the user or a recipe wants. Flags appear if it is to hold.
    Goal,
}

/// Whether a concrete spec meets `spec`. As for a node that is built, `^` sees one edge down.
pub(crate) fn concrete_meets(concrete: &ConcreteSpec, spec: &Spec, role: Role) -> bool {
    is_as_wanted(concrete, spec)
        && spec
            .dependencies
            .iter()
            .all(|wanted| concrete_has_edge(concrete, wanted, role))
}

pub(crate) fn concrete_has_edge(concrete: &ConcreteSpec, wanted: &Edge, role: Role) -> bool {
    if wanted
        .when
        .as_ref()
        .is_some_and(|when| !concrete_meets(concrete, when, Role::Goal))
    {
        return true;
    }
    let name = wanted.spec.name_or_empty();
    concrete.dependencies.iter().any(|edge| {
        (binds(edge) || (wanted.direct && role == Role::Goal))
            && wanted.virtuals.iter().all(|it| edge.provides(it))
            && (edge.provides(name) || concrete_meets(&edge.spec, &wanted.spec, role))
    })
}

/// How much of a condition must hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Match {
    Strict,
    /// It would hold with other versions.
    AnyVersion,
}

/// Whether a concrete spec meets `spec`, dependencies aside.
pub(crate) fn is_as_wanted(concrete: &ConcreteSpec, spec: &Spec) -> bool {
    concrete.satisfies_node(spec)
        && spec
            .hash
            .as_ref()
            .is_none_or(|start| concrete.dag_hash().starts_with(start.as_str()))
}

/// Whether an edge of a reused spec is part of the solve. Its build tools are history, and its
/// runtimes may be replaced by newer ones.
pub(crate) fn binds(edge: &Dependency) -> bool {
    edge.deptypes != DepTypes::BUILD && edge.spec.name != GCC_RUNTIME && !edge.provides(LIBC)
}

/// Whether a condition is no more than a few switches. Only such a one is likely to cover others.
pub(crate) fn is_broad(when: &Spec) -> bool {
    when.versions.is_any()
        && when.dependencies.is_empty()
        && when.variants.iter().all(|it| it.value.as_bool().is_some())
}

/// Whether the condition `broad` holds wherever `when` does, and elsewhere too.
pub(crate) fn is_narrower(when: &Spec, broad: &Spec) -> bool {
    when.name == broad.name && when.satisfies(broad) && !broad.satisfies(when)
}
