//! Pictures of graphs: lanes of text, and Graphviz's DOT language.

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::FxHashSet;

use crate::{ConcreteSpec, DepTypes, Order, traverse};

/// One row for each node, dependents first, beside vertical lanes that each end at a node's `o`.
/// A node depends on each lane that has a `+` in its row.
pub fn lanes(root: &ConcreteSpec, deptypes: DepTypes) -> String {
    let mut lanes: Vec<Option<&ConcreteSpec>> = vec![Some(root)];
    let mut rows = Vec::new();
    for spec in root.traverse(Order::Topological, deptypes) {
        let own = lane_for(&mut lanes, spec);
        let joined: Vec<usize> = spec
            .dependencies_of(deptypes)
            .map(|edge| lane_for(&mut lanes, &edge.spec))
            .collect();
        let left = joined.iter().fold(own, |left, lane| left.min(*lane));
        let right = joined.iter().fold(own, |right, lane| right.max(*lane));
        let mut row = String::new();
        for (lane, occupant) in lanes.iter().enumerate() {
            let gap = if (left..right).contains(&lane) {
                '-'
            } else {
                ' '
            };
            let mark = match occupant {
                _ if lane == own => 'o',
                _ if joined.contains(&lane) => '+',
                Some(_) => '|',
                None => gap,
            };
            row.extend([mark, gap]);
        }
        rows.push(format!("{}  {}\n", row.trim_end(), spec.label()));
        lanes[own] = None;
    }
    rows.concat()
}

/// The lane that leads to `spec`: the one that already does, or the first free one.
fn lane_for<'a>(lanes: &mut Vec<Option<&'a ConcreteSpec>>, spec: &'a ConcreteSpec) -> usize {
    let existing = lanes.iter().position(|lane| *lane == Some(spec));
    let free = || lanes.iter().position(Option::is_none);
    let lane = existing.or_else(free).unwrap_or(lanes.len());
    lanes.resize(lanes.len().max(lane + 1), None);
    lanes[lane] = Some(spec);
    lane
}

/// A graph for Graphviz. It prints as DOT, in an order that depends only on its contents.
#[derive(Clone, Debug, Default)]
pub struct Dot {
    nodes: BTreeSet<String>,
    edges: BTreeSet<String>,
}

impl Dot {
    /// Concrete graphs. With `color`, edges show their types and build-only nodes stand out.
    pub fn of_specs(roots: &[ConcreteSpec], deptypes: DepTypes, color: bool) -> Self {
        let at_run_time: FxHashSet<_> = traverse(roots, Order::Pre, DepTypes::LINK_RUN)
            .into_iter()
            .collect();
        let mut dot = Self::default();
        for spec in traverse(roots, Order::Pre, deptypes) {
            let compiler = spec
                .compiler()
                .map(|compiler| format!("%{}@{}", compiler.name, compiler.version));
            let style = match (color, at_run_time.contains(spec)) {
                (false, _) => "",
                (true, true) => r#", group="main_psid""#,
                (true, false) => r#", group="build_dependencies", fillcolor="coral""#,
            };
            dot.add_node(
                spec.dag_hash(),
                &(spec.label() + &compiler.unwrap_or_default()),
                style,
            );
            for edge in spec.dependencies_of(deptypes) {
                let colors: Vec<&str> = edge.deptypes.names().map(edge_color).collect();
                let virtuals = (!edge.virtuals.is_empty()).then(|| {
                    format!(
                        " xlabel={:?}",
                        format!("virtuals={}", edge.virtuals.join(","))
                    )
                });
                let style = format!(
                    " [color={:?}{}]",
                    colors.join(":"),
                    virtuals.unwrap_or_default()
                );
                dot.add_edge(
                    spec.dag_hash(),
                    edge.spec.dag_hash(),
                    if color { &style } else { "" },
                );
            }
        }
        dot
    }

    /// A graph of package names, from pairs of dependent and dependency.
    pub fn of_names<'a>(
        roots: impl IntoIterator<Item = &'a str>,
        edges: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        let mut dot = Self::default();
        roots
            .into_iter()
            .for_each(|name| dot.add_node(name, name, ""));
        for (parent, child) in edges {
            dot.add_node(parent, parent, "");
            dot.add_node(child, child, "");
            dot.add_edge(parent, child, "");
        }
        dot
    }

    fn add_node(&mut self, id: &str, label: &str, style: &str) {
        self.nodes
            .insert(format!("{id:?} [label={label:?}{style}]"));
    }

    fn add_edge(&mut self, parent: &str, child: &str, style: &str) {
        self.edges.insert(format!("{parent:?} -> {child:?}{style}"));
    }
}

fn edge_color(deptype: &str) -> &'static str {
    match deptype {
        "build" => "dodgerblue",
        "link" => "crimson",
        "run" => "goldenrod",
        _ => "gray",
    }
}

impl fmt::Display for Dot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "digraph G {{")?;
        writeln!(
            f,
            r#"  node [shape=box, style="rounded,filled", fillcolor=lightblue, fontname=monospace]"#
        )?;
        self.nodes
            .iter()
            .chain(&self.edges)
            .try_for_each(|line| writeln!(f, "  {line}"))?;
        writeln!(f, "}}")
    }
}
