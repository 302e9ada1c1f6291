//! The `concretizer` section.

use std::collections::BTreeMap;
use std::time::Duration;

use spkg_spec::{Name, Spec};

use super::{Sourced, parse_all};
use crate::{Node, Paths, Result};

/// The `concretizer` section. A field has the name of its key.
#[derive(Clone, Debug)]
pub struct Concretizer {
    /// Whether `concretize` solves again what is locked.
    pub force: bool,
    /// Which concrete specs may be used again.
    pub reuse: Reuse,
    /// `targets:granularity` is `generic`, and not `microarchitectures`.
    pub generic_targets: bool,
    /// `targets:host_compatible`: only targets that this machine can run.
    pub host_compatible: bool,
    /// Whether the roots are solved together.
    pub unify: Unify,
    /// Where a graph may have several compilers for a language.
    pub compiler_mixing: CompilerMixing,
    /// `duplicates:strategy`.
    pub duplicates: Duplicates,
    /// `duplicates:max_dupes`, with the key `default`. See [`Self::max_dupes`].
    pub max_dupes: BTreeMap<Name, usize>,
    /// How long a solve may take; `None` is no limit.
    pub timeout: Option<Duration>,
    /// `externals:completion` is `default_variants`, and not `architecture_only`.
    pub complete_external_variants: bool,
    /// `splice:explicit`, in the order in which they are made.
    pub explicit_splices: Vec<Sourced<ExplicitSplice>>,
    /// `splice:automatic`: whether `can_splice` directives count.
    pub automatic_splices: bool,
}

/// One entry of `splice:explicit`.
#[derive(Clone, Debug)]
pub struct ExplicitSplice {
    /// What a solved graph must contain for the splice to be made.
    pub target: Spec,
    /// What to splice in. It has a hash.
    pub replacement: Spec,
    /// Whether the replacement's dependencies replace those of the graph, and not the reverse.
    pub transitive: bool,
}

/// `concretizer:reuse`, in all its forms.
#[derive(Clone, Debug)]
pub struct Reuse {
    /// False for `reuse: false`, which leaves only the externals.
    pub enabled: bool,
    /// Whether the roots may be reused, and not only their dependencies.
    pub roots: bool,
    /// Where concrete specs come from. Each has the general filters, unless it gave its own.
    /// The externals are always among them.
    pub sources: Vec<ReuseSource>,
}

/// One entry of `reuse:from`.
#[derive(Clone, Debug)]
pub struct ReuseSource {
    /// Where to look.
    pub kind: ReuseKind,
    /// If there are any, a spec must satisfy one.
    pub include: Vec<Spec>,
    /// A spec must satisfy none.
    pub exclude: Vec<Spec>,
}

/// A place to find concrete specs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReuseKind {
    /// The store and its upstreams.
    Local,
    /// The binary caches.
    BuildCache,
    /// The externals of `packages`.
    External,
    /// The lockfile of the environment with this name or folder; with none, of the active one.
    Environment(Option<String>),
}

/// `concretizer:unify`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unify {
    /// `true`: one solve.
    Together,
    /// `when_possible`: as few solves as will do.
    WhenPossible,
    /// `false`: a solve for each root.
    Separately,
}

/// `concretizer:compiler_mixing`.
#[derive(Clone, Debug)]
pub enum CompilerMixing {
    /// `true`.
    Allowed,
    /// Only these packages may differ from the rest; none for `false`.
    Only(Vec<Name>),
}

/// `duplicates:strategy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duplicates {
    /// One node for each package.
    None,
    /// More than one only of build tools.
    Minimal,
    /// More than one of any build dependency.
    Full,
}

impl Concretizer {
    /// How many nodes of a package or virtual a graph may have.
    pub fn max_dupes(&self, name: &str) -> usize {
        let given = self
            .max_dupes
            .get(name)
            .or_else(|| self.max_dupes.get("default"));
        given.copied().unwrap_or(1)
    }

    pub(crate) fn read(node: &Node, paths: &Paths) -> Result<Self> {
        let word = |keys: &[&str]| node.at(keys).and_then(Node::as_str);
        let flag =
            |keys: &[&str], default| node.at(keys).and_then(Node::as_bool).unwrap_or(default);
        let max_dupes = node
            .at(&["duplicates", "max_dupes"])
            .into_iter()
            .flat_map(Node::entries);
        let splices = node.get("splice").into_iter();
        let splices = splices.flat_map(|splice| splice.get_items("explicit"));
        Ok(Self {
            force: flag(&["force"], false),
            reuse: Reuse::read(node.get("reuse").unwrap_or(&Node::default()), paths)?,
            generic_targets: word(&["targets", "granularity"]) == Some("generic"),
            host_compatible: flag(&["targets", "host_compatible"], true),
            unify: match word(&["unify"]) {
                Some("true") => Unify::Together,
                Some("when_possible") => Unify::WhenPossible,
                _ => Unify::Separately,
            },
            compiler_mixing: match word(&["compiler_mixing"]) {
                Some("false") => CompilerMixing::Only(Vec::new()),
                None if node.get("compiler_mixing").is_some() => {
                    CompilerMixing::Only(parse_all(node, "compiler_mixing")?)
                }
                _ => CompilerMixing::Allowed,
            },
            duplicates: match word(&["duplicates", "strategy"]) {
                Some("none") => Duplicates::None,
                Some("full") => Duplicates::Full,
                _ => Duplicates::Minimal,
            },
            max_dupes: max_dupes
                .filter_map(|(k, v)| Some((k.into(), v.as_u64()? as usize)))
                .collect(),
            timeout: node
                .get_u64("timeout")
                .filter(|&s| s > 0)
                .map(Duration::from_secs),
            complete_external_variants: word(&["externals", "completion"])
                != Some("architecture_only"),
            explicit_splices: splices.map(ExplicitSplice::read).collect::<Result<_>>()?,
            automatic_splices: flag(&["splice", "automatic"], false),
        })
    }
}

impl ExplicitSplice {
    fn read(node: &Node) -> Result<Sourced<Self>> {
        let spec = |key| node.get(key).unwrap_or(node).parse::<Spec>();
        let splice = Self {
            target: spec("target")?,
            replacement: spec("replacement")?,
            transitive: node.get_bool("transitive").unwrap_or(false),
        };
        if splice.replacement.hash.is_none() {
            let problem = format!("the replacement `{}` has no hash", splice.replacement);
            let hint = "write it as `name/hash`; `spkg spec -l NAME` shows the hash";
            return Err(node.origin.remark(problem).hint(hint).into());
        }
        Ok(Sourced::new(splice, node))
    }
}

impl Reuse {
    fn read(node: &Node, paths: &Paths) -> Result<Self> {
        let source = |kind, entry: &Node| -> Result<ReuseSource> {
            let filter = |key| {
                parse_all(
                    if entry.get(key).is_some() {
                        entry
                    } else {
                        node
                    },
                    key,
                )
            };
            Ok(ReuseSource {
                kind,
                include: filter("include")?,
                exclude: filter("exclude")?,
            })
        };
        let enabled = !node.is_null() && node.as_bool() != Some(false);
        let mut sources = Vec::new();
        for entry in node.get_items("from") {
            let kind = match entry.get_str("type") {
                Some("local") => ReuseKind::Local,
                Some("buildcache") => ReuseKind::BuildCache,
                Some("external") => ReuseKind::External,
                _ => ReuseKind::Environment(entry.get_str("path").map(|p| paths.substitute(p))),
            };
            sources.push(source(kind, entry)?);
        }
        if enabled && node.get("from").is_none() {
            let own = node
                .as_map()
                .is_none()
                .then_some(ReuseKind::Environment(None));
            for kind in [ReuseKind::Local, ReuseKind::BuildCache]
                .into_iter()
                .chain(own)
            {
                sources.push(source(kind, node)?);
            }
        }
        if !sources
            .iter()
            .any(|source| source.kind == ReuseKind::External)
        {
            sources.push(ReuseSource {
                kind: ReuseKind::External,
                include: Vec::new(),
                exclude: Vec::new(),
            });
        }
        let roots = node
            .get_bool("roots")
            .unwrap_or(node.as_str() != Some("dependencies"));
        Ok(Self {
            enabled,
            roots: enabled && roots,
            sources,
        })
    }
}
