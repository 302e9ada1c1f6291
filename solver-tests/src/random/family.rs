//! The kinds of random scenario, each of which makes one part of the solver's work common.

/// A kind of random scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Family {
    /// A little of everything.
    Mixed,
    /// Build tools that may come twice, and requests that name one with `^`.
    Duplicates,
    /// Requests whose `^` dependencies lie behind variants, providers and build edges.
    Carets,
    /// Sticky variants whose defaults are ruled out, and optional packages that set them.
    Sticky,
    /// Variants that are forced off their defaults, and optional packages that set them.
    Setters,
    /// `^` dependencies on whose ways lie cycles, and switches that need a sticky variant set.
    Cycles,
    /// All of these in up to 26 packages, which is too many for an exhaustive search.
    Large,
}

/// What a family's scenarios are like. A number is a percentage, and from a list one entry is drawn.
pub(super) struct Odds {
    /// How many packages there are, apart from build tools.
    pub(super) libraries: &'static [usize],
    pub(super) tools: &'static [usize],
    pub(super) versions: &'static [usize],
    pub(super) tool_versions: &'static [usize],
    pub(super) variants: &'static [usize],
    pub(super) tool_variants: &'static [usize],
    /// That a variant is a switch, where otherwise it is of any kind.
    pub(super) switch: usize,
    pub(super) sticky: usize,
    /// That a recipe rules out the default of a variant.
    pub(super) default_ruled_out: usize,
    /// That a constraint is on the version, if it could be on a variant.
    pub(super) on_version: usize,
    /// How many directives lead to the next package.
    pub(super) edges_to_next: &'static [usize],
    /// That a package depends on a given later one.
    pub(super) far_edge: usize,
    /// That a library depends on a given earlier one.
    pub(super) back_edge: usize,
    /// That a recipe rules out a sticky default, but only while a switch is thrown.
    pub(super) tied_sticky: usize,
    pub(super) tool_edge: usize,
    pub(super) conditional_edge: usize,
    /// That only the oldest version has an edge, which makes it cheap to add but not the default.
    pub(super) edge_of_old_version: usize,
    /// That the condition of an edge is about another dependency. The search cannot follow those.
    pub(super) edge_behind_caret: usize,
    /// That an edge asks something of a library, and of a tool.
    pub(super) constrained_edge: usize,
    pub(super) constrained_tool_edge: usize,
    pub(super) has_virtual: usize,
    pub(super) virtual_edge: usize,
    pub(super) conflict: usize,
    pub(super) requirement: usize,
    /// That a package has an entry in the configuration.
    pub(super) configured: usize,
    pub(super) installed: &'static [usize],
    pub(super) roots: &'static [usize],
    /// How many `^` dependencies a root has.
    pub(super) carets: &'static [usize],
    /// That a `^` names a build tool, if there is one.
    pub(super) caret_on_tool: usize,
}

const MIXED: Odds = Odds {
    libraries: &[3, 4, 5],
    tools: &[0, 0, 1],
    versions: &[1, 2, 2, 3],
    tool_versions: &[2],
    variants: &[0, 0, 1, 1, 1, 2],
    tool_variants: &[0],
    switch: 0,
    sticky: 10,
    default_ruled_out: 0,
    on_version: 45,
    edges_to_next: &[0, 1, 1, 2, 2],
    far_edge: 40,
    back_edge: 0,
    tied_sticky: 0,
    tool_edge: 65,
    conditional_edge: 55,
    edge_of_old_version: 0,
    edge_behind_caret: 0,
    constrained_edge: 65,
    constrained_tool_edge: 65,
    has_virtual: 50,
    virtual_edge: 60,
    conflict: 25,
    requirement: 15,
    configured: 33,
    installed: &[0, 0, 0, 1, 2, 3],
    roots: &[1, 1, 1, 1, 1, 1, 1, 1, 1, 2],
    carets: &[0, 0, 0, 0, 1],
    caret_on_tool: 0,
};

const DUPLICATES: Odds = Odds {
    libraries: &[2, 3, 3],
    tools: &[1, 1, 2],
    versions: &[1, 1, 2],
    tool_versions: &[2, 2, 3],
    variants: &[0, 0, 0, 1],
    tool_variants: &[0, 0, 1],
    switch: 100,
    on_version: 65,
    edges_to_next: &[1],
    far_edge: 20,
    tool_edge: 80,
    conditional_edge: 15,
    constrained_edge: 20,
    constrained_tool_edge: 80,
    has_virtual: 10,
    conflict: 10,
    requirement: 3,
    configured: 12,
    installed: &[0, 0, 0, 0, 1, 2],
    roots: &[1, 1, 1, 2],
    carets: &[0, 1, 1],
    caret_on_tool: 85,
    ..MIXED
};

const CARETS: Odds = Odds {
    libraries: &[5, 6, 7],
    versions: &[1, 1, 1, 2],
    variants: &[0, 1, 1],
    switch: 90,
    sticky: 5,
    on_version: 30,
    edges_to_next: &[0, 1, 1, 1],
    far_edge: 25,
    tool_edge: 25,
    conditional_edge: 70,
    constrained_edge: 25,
    virtual_edge: 40,
    conflict: 15,
    requirement: 3,
    configured: 10,
    installed: &[0, 0, 0, 0, 1, 2],
    roots: &[1, 1, 1, 2],
    carets: &[1, 1, 2],
    caret_on_tool: 25,
    ..MIXED
};

const CYCLES: Odds = Odds {
    libraries: &[5, 6],
    tools: &[0],
    variants: &[0, 1, 1, 2],
    switch: 100,
    far_edge: 35,
    back_edge: 14,
    tied_sticky: 60,
    constrained_edge: 35,
    installed: &[0],
    ..CARETS
};

const SETTERS: Odds = Odds {
    libraries: &[4, 5, 5],
    tools: &[0, 0, 0, 1],
    versions: &[1, 2, 2],
    variants: &[0, 1, 1, 1, 1, 2],
    tool_variants: &[1],
    switch: 80,
    sticky: 0,
    default_ruled_out: 65,
    on_version: 20,
    edges_to_next: &[1],
    far_edge: 60,
    tool_edge: 40,
    conditional_edge: 15,
    edge_of_old_version: 50,
    constrained_edge: 20,
    has_virtual: 50,
    conflict: 5,
    requirement: 5,
    configured: 10,
    installed: &[0, 0, 0, 0, 0, 1],
    carets: &[0, 0, 0, 0, 0, 0, 1],
    ..MIXED
};

const STICKY: Odds = Odds {
    sticky: 45,
    ..SETTERS
};

const LARGE: Odds = Odds {
    libraries: &[12, 16, 20, 24],
    tools: &[1, 2],
    tool_versions: &[3],
    variants: &[1, 1, 2],
    tool_variants: &[0, 1],
    switch: 60,
    default_ruled_out: 15,
    edges_to_next: &[0, 1, 1],
    far_edge: 12,
    tool_edge: 30,
    conditional_edge: 70,
    edge_of_old_version: 20,
    edge_behind_caret: 10,
    constrained_edge: 35,
    constrained_tool_edge: 45,
    has_virtual: 80,
    virtual_edge: 20,
    conflict: 12,
    requirement: 4,
    configured: 12,
    roots: &[1, 1, 2, 3],
    carets: &[0, 0, 1, 1, 2],
    caret_on_tool: 25,
    ..MIXED
};

impl Family {
    /// Whether an exhaustive search can follow the family's recipes.
    pub fn can_be_searched(self) -> bool {
        self.odds().edge_behind_caret == 0
    }

    pub(super) fn odds(self) -> &'static Odds {
        match self {
            Self::Mixed => &MIXED,
            Self::Duplicates => &DUPLICATES,
            Self::Carets => &CARETS,
            Self::Sticky => &STICKY,
            Self::Setters => &SETTERS,
            Self::Cycles => &CYCLES,
            Self::Large => &LARGE,
        }
    }
}
