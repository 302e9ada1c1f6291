//! What a clause says, and who said it.

use spkg_config::Origin;
use spkg_recipe::{AllowedValue, Conflict, Dependency, Place, Recipe, VariantDefinition};
use spkg_spec::{ConcreteSpec, Spec};

use super::ids::Candidate;
use super::rule::Rule;
use crate::encode::Encoder;

/// A statement that can take part in a refusal.
pub(crate) enum Fact<'a> {
    Request(RequestPart<'a>),
    /// A `^` of a request must really be a dependency. `ways` are the directives that could lead
    /// to it from the rest of the graph.
    Needed {
        request: usize,
        name: &'a str,
        ways: Vec<(&'a Recipe, &'a Dependency)>,
        /// Whether it is in the graph all the same, below some build dependency.
        helps_build: bool,
    },
    Dependency(&'a Recipe, &'a Dependency),
    /// What a compiler adds to each package that it builds.
    Runtime {
        dependency: &'a Dependency,
        at: Option<&'a Place>,
    },
    Conflict(&'a Recipe, &'a Conflict),
    /// A requirement, preference or conflict for a package or virtual.
    Rule(&'a str, &'a Rule),
    Unbuildable {
        name: &'a str,
        origin: &'a Origin,
        candidates: &'a [ConcreteSpec],
    },
    Variant {
        recipe: &'a Recipe,
        definitions: &'a [VariantDefinition],
        limit: VariantLimit<'a>,
    },
    /// The conditions under which a package provides a virtual, and at which versions.
    Provides(&'a Recipe, &'a str),
    /// A root that provides a virtual is its provider.
    RootProvides(&'a str, &'a str),
    /// The compilers that there are for a language.
    Compilers(&'a str, Vec<&'a ConcreteSpec>),
    /// What `parent` needs to build, or else to run, has one copy of `package`.
    OneCopy {
        package: &'a str,
        parent: &'a str,
        child: &'a str,
        to_build: bool,
    },
    /// A rule, already in words, that rests on the edges between these parents and children.
    Edges(String, Vec<(&'a str, &'a str)>),
    /// A rule of Spack's own, already in words.
    Other(String),
}

impl<'a> Encoder<'a> {
    /// The recipes of the nodes that the working graph builds.
    pub(crate) fn built_recipes(&self) -> impl Iterator<Item = &'a Recipe> {
        let nodes = self.graph.working.top_down.iter();
        let built = nodes.filter(|&&node| matches!(self.candidate(node), Candidate::Built(_)));
        built.map(|&node| self.package_of(node).recipe)
    }
}

impl<'a> Fact<'a> {
    pub(crate) fn request_part(&self) -> Option<RequestPart<'a>> {
        match self {
            Self::Request(part) => Some(*part),
            _ => None,
        }
    }
}

/// One thing that a request asks, such as a version or a variant.
#[derive(Clone, Copy)]
pub(crate) struct RequestPart<'a> {
    pub(crate) request: usize,
    /// The index of the `^` dependency that it is about; none for the root.
    pub(crate) edge: Option<usize>,
    /// The name of the package with this part alone.
    pub(crate) spec: &'a Spec,
}

#[derive(Clone, Copy)]
pub(crate) enum VariantLimit<'a> {
    /// When the variant exists, and with which values.
    Definition,
    /// A value that is only allowed under a condition.
    Conditional(&'a AllowedValue),
    /// Values that exclude each other.
    Exclusive,
    Sticky,
}
