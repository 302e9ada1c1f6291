//! Graphs as indented trees, as `spack spec` and `spack find -d` print them.

use anstyle::{AnsiColor, Style};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::concrete::{ConcreteSpec, Dependency, Order, traverse};
use crate::format::{HASH_STYLE, paint};
use crate::{DISPLAY_FORMAT, DepTypes, Format, FormatContext, FormatError};

/// How often a shared node appears.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cover {
    /// Once, under the parent that is nearest to a root.
    #[default]
    Nodes,
    /// Under every parent, with its own dependencies shown once.
    Edges,
    /// Under every parent, with its dependencies each time.
    Paths,
}

/// The mark before a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstallStatus {
    Installed,
    Upstream,
    External,
    /// Not installed, but in a build cache.
    Cached,
    Absent,
    /// Recorded as a dependency of something installed, but gone.
    Missing,
}

impl InstallStatus {
    /// Three columns, such as `[+]`, in colour if `color`.
    pub fn mark(self, color: bool) -> String {
        let (mark, style): (_, Style) = match self {
            Self::Installed => ("[+]", AnsiColor::Green.on_default()),
            Self::Upstream => ("[^]", AnsiColor::Green.on_default()),
            Self::External => ("[e]", AnsiColor::BrightMagenta.on_default()),
            Self::Cached => ("[b]", AnsiColor::Green.on_default()),
            Self::Absent => (" - ", HASH_STYLE),
            Self::Missing => ("[-]", AnsiColor::Red.on_default()),
        };
        paint(mark, style, color)
    }
}

/// How to print a tree. Start from `Tree::default()`, which is `spack spec` without marks.
#[derive(Clone, Copy)]
pub struct Tree<'a> {
    /// The format string of each node.
    pub format: &'a str,
    pub context: FormatContext<'a>,
    pub cover: Cover,
    /// The edges to follow.
    pub deptypes: DepTypes,
    /// How much of each hash to show before the node.
    pub hash_length: Option<usize>,
    /// Whether to show dependency types, as `[bl  ]`.
    pub show_types: bool,
    pub status: Option<&'a dyn Fn(&ConcreteSpec) -> InstallStatus>,
    /// Spaces before every line.
    pub indent: usize,
}

impl Default for Tree<'_> {
    fn default() -> Self {
        Self {
            format: DISPLAY_FORMAT,
            context: FormatContext::default(),
            cover: Cover::Nodes,
            deptypes: DepTypes::ALL,
            hash_length: None,
            show_types: false,
            status: None,
            indent: 0,
        }
    }
}

impl Tree<'_> {
    /// The trees of `roots`, in the order of their names, with a newline after each line.
    pub fn render<'s>(
        &self,
        roots: impl IntoIterator<Item = &'s ConcreteSpec>,
    ) -> Result<String, FormatError> {
        let format = Format::parse(self.format)?;
        let color = self.context.color;
        let mut roots: Vec<&ConcreteSpec> = roots.into_iter().collect();
        roots.sort();
        let mut text = String::new();
        for (depth, spec, deptypes) in self.rows(&roots) {
            text += &" ".repeat(self.indent);
            if let Some(status) = self.status {
                text += &(status(spec).mark(color) + "  ");
            }
            if let Some(length) = self.hash_length {
                text += &(paint(spec.hash_prefix(length), HASH_STYLE, color) + "  ");
            }
            if self.show_types {
                text += &format!("[{}]  ", deptypes.initials());
            }
            let caret = if depth > 0 { "^" } else { "" };
            text += &format!(
                "{}{caret}{}\n",
                "    ".repeat(depth),
                format.render(spec, &self.context)?
            );
        }
        Ok(text)
    }

    /// Each line's depth, node and dependency types, for callers that lay lines out themselves.
    pub fn rows<'s>(&self, roots: &[&'s ConcreteSpec]) -> Vec<(usize, &'s ConcreteSpec, DepTypes)> {
        let mut placed: FxHashSet<&ConcreteSpec> = roots.iter().copied().collect();
        let mut first_edges: FxHashSet<*const Dependency> = FxHashSet::default();
        let mut all_types: FxHashMap<&ConcreteSpec, DepTypes> = FxHashMap::default();
        for parent in traverse(roots.iter().copied(), Order::Breadth, self.deptypes) {
            for edge in parent.dependencies_of(self.deptypes) {
                *all_types.entry(&edge.spec).or_default() |= edge.deptypes;
                if placed.insert(&edge.spec) {
                    first_edges.insert(edge);
                }
            }
        }

        let mut rows = Vec::new();
        let mut pending: Vec<_> = roots
            .iter()
            .rev()
            .map(|root| (0, *root, DepTypes::empty(), true))
            .collect();
        while let Some((depth, spec, edge_types, expand)) = pending.pop() {
            let merged = all_types.get(spec).filter(|_| self.cover == Cover::Nodes);
            rows.push((depth, spec, merged.copied().unwrap_or(edge_types)));
            for edge in spec.dependencies_of(self.deptypes).rev().filter(|_| expand) {
                let is_first = first_edges.contains(&std::ptr::from_ref(edge));
                if is_first || self.cover != Cover::Nodes {
                    pending.push((
                        depth + 1,
                        &edge.spec,
                        edge.deptypes,
                        is_first || self.cover == Cover::Paths,
                    ));
                }
            }
        }
        rows
    }
}
