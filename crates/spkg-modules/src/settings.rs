//! The `modules` section of the configuration.

use std::path::PathBuf;

use indexmap::IndexMap;
use spkg_config::yaml::Merge;
use spkg_config::{Config, Node, Origin, Section, Sourced};
use spkg_shell::{Change, Op};
use spkg_spec::{ConcreteSpec, Format, Provides, Spec};

use crate::run::Inspections;
use crate::{Error, Kind, Result};

/// Each level doubles the folders that a provider may unlock.
const MAX_LEVELS: usize = 10;
pub(crate) const COMPILER: &str = "compiler";

/// The keys of `tcl` and `lmod` that are not specs.
const SETTINGS: [&str; 14] = [
    "all",
    "core_compilers",
    "core_specs",
    "defaults",
    "exclude",
    "exclude_implicits",
    "filter_hierarchy_specs",
    "hash_length",
    "hide_implicits",
    "hierarchy",
    "include",
    "naming_scheme",
    "projections",
    "verbose",
];

/// Which dependencies a module loads or requires.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    None,
    Run,
    Direct,
    All,
}

/// A format string, and the place to blame if it does not fit a spec.
pub(crate) type Pattern = Sourced<Format>;

/// One entry of `environment`.
#[derive(Clone, Debug)]
pub(crate) struct ChangePattern {
    pub(crate) op: Op,
    pub(crate) name: Sourced<String>,
    pub(crate) value: Pattern,
}

/// What `all`, or one spec's key, says. Several are merged into the rule of one module.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rule {
    pub(crate) autoload: Option<Reach>,
    pub(crate) prerequisites: Option<Reach>,
    pub(crate) template: Option<String>,
    pub(crate) conflicts: Vec<Pattern>,
    pub(crate) load: Vec<String>,
    pub(crate) suffixes: IndexMap<Spec, Pattern>,
    pub(crate) environment: Vec<ChangePattern>,
    pub(crate) excluded_variables: Vec<String>,
}

/// The configuration of one kind of module in one named set.
#[derive(Clone, Debug)]
pub struct ModuleSet {
    /// The set's name.
    pub name: String,
    /// The language of its files.
    pub kind: Kind,
    /// The folder of the tree.
    pub root: PathBuf,
    /// The view of the active environment that paths point into.
    pub use_view: Option<String>,
    pub(crate) arch_folder: bool,
    pub(crate) inspections: Inspections,
    pub(crate) template_dirs: Vec<PathBuf>,
    /// The root of each upstream's tree of this kind, where one is configured.
    pub(crate) upstream_roots: Vec<Option<PathBuf>>,
    pub(crate) hash_length: usize,
    pub(crate) verbose: bool,
    pub(crate) include: Vec<Spec>,
    pub(crate) exclude: Vec<Spec>,
    pub(crate) exclude_implicits: bool,
    pub(crate) hide_implicits: bool,
    pub(crate) defaults: Vec<Spec>,
    pub(crate) core_compilers: Vec<Spec>,
    pub(crate) core_specs: Vec<Spec>,
    /// The levels, `compiler` among them, in the order in which they appear in a path.
    pub(crate) hierarchy: Vec<String>,
    pub(crate) hierarchy_filters: Vec<(Spec, Vec<String>)>,
    projections: Vec<(Spec, Pattern)>,
    fallback_projection: Pattern,
    all: Rule,
    /// With whether the key ends in `::`, which discards what came before.
    rules: Vec<(Spec, bool, Rule)>,
}

impl ModuleSet {
    /// The sets and kinds that `enable` asks to be kept current.
    pub fn enabled(config: &Config) -> Result<Vec<Self>> {
        let mut sets = Vec::new();
        for (name, set) in named_sets(config.section(Section::Modules)?) {
            for kind in [Kind::Tcl, Kind::Lmod] {
                if set
                    .get_strings("enable")
                    .iter()
                    .any(|enabled| enabled == kind.name())
                {
                    sets.push(Self::read(config, name, kind)?);
                }
            }
        }
        Ok(sets)
    }

    /// The set called `name`, enabled or not.
    pub fn read(config: &Config, name: &str, kind: Kind) -> Result<Self> {
        let section = config.section(Section::Modules)?;
        let Some((_, set)) = named_sets(section).find(|(known, _)| *known == name) else {
            let known: Vec<_> = named_sets(section)
                .map(|(name, _)| format!("`{name}`"))
                .collect();
            return Err(Error::UnknownSet {
                name: name.to_owned(),
                known: known.join(", "),
            });
        };
        let empty = Node::default();
        let node = set.get(kind.name()).unwrap_or(&empty);
        let flag = |key| node.get_bool(key) == Some(true);
        let (projections, fallback_projection) = projections(node, kind, config)?;
        let upstreams = config.upstreams()?.into_iter();
        Ok(Self {
            name: name.to_owned(),
            kind,
            root: root(set, kind, config),
            use_view: set.get("use_view").and_then(|view| match view.as_bool() {
                Some(used) => used.then(|| "default".to_owned()),
                None => view.as_str().map(str::to_owned),
            }),
            arch_folder: set.get_bool("arch_folder") != Some(false),
            inspections: Inspections::read(config)?.overlaid_with(set),
            template_dirs: config.settings()?.template_dirs.clone(),
            upstream_roots: upstreams
                .map(|u| if kind == Kind::Tcl { u.tcl } else { u.lmod })
                .collect(),
            hash_length: node
                .get_u64("hash_length")
                .map_or(7, |length| length as usize),
            verbose: flag("verbose"),
            include: node.get_parsed("include")?,
            exclude: node.get_parsed("exclude")?,
            exclude_implicits: flag("exclude_implicits"),
            hide_implicits: flag("hide_implicits"),
            defaults: node.get_parsed("defaults")?,
            core_compilers: core_compilers(node)?,
            core_specs: node.get_parsed("core_specs")?,
            hierarchy: hierarchy(node)?,
            hierarchy_filters: by_spec(node.get("filter_hierarchy_specs"), &[], |levels| {
                Ok(levels.strings())
            })?,
            projections,
            fallback_projection,
            all: Rule::read(node.get("all").unwrap_or(&empty))?,
            rules: rules(node)?,
        })
    }

    /// `all`, with every rule that `spec` satisfies laid over it in order.
    pub(crate) fn rule_for(&self, spec: &ConcreteSpec, provides: Provides<'_>) -> Rule {
        let mut merged = self.all.clone();
        let matching = self
            .rules
            .iter()
            .filter(|(when, ..)| spec.satisfies_with(when, provides));
        for (_, discards, rule) in matching {
            if *discards {
                merged = Rule::default();
            }
            merged.extend(rule);
        }
        merged
    }

    pub(crate) fn projection_for(&self, spec: &ConcreteSpec, provides: Provides<'_>) -> &Pattern {
        let matching = self
            .projections
            .iter()
            .find(|(when, _)| spec.satisfies_with(when, provides));
        matching.map_or(&self.fallback_projection, |(_, pattern)| pattern)
    }
}

fn named_sets(section: &Node) -> impl Iterator<Item = (&str, &Node)> {
    section
        .entries()
        .filter(|(name, _)| *name != "prefix_inspections")
}

fn root(set: &Node, kind: Kind, config: &Config) -> PathBuf {
    let folder = if kind == Kind::Tcl { "modules" } else { "lmod" };
    let default = Node::from(format!("$spkg/share/spack/{folder}").as_str());
    config
        .paths()
        .resolve(set.at(&["roots", kind.name()]).unwrap_or(&default))
}

/// Reads a mapping whose keys, apart from `skipped`, are specs.
fn by_spec<T>(
    node: Option<&Node>,
    skipped: &[&str],
    read: impl Fn(&Node) -> Result<T>,
) -> Result<Vec<(Spec, T)>> {
    let entries = node.and_then(Node::as_map).into_iter().flatten();
    entries
        .filter(|(key, _)| !skipped.contains(&key.as_str()))
        .map(|(key, entry)| {
            Ok((
                Node::text(key.clone(), &entry.origin).parse()?,
                read(&entry.node)?,
            ))
        })
        .collect()
}

pub(crate) fn pattern(text: &str, origin: &Origin) -> Result<Pattern> {
    let refusal = |error: spkg_spec::FormatError| origin.remark(error.to_string());
    let value = Format::parse(text)
        .map_err(refusal)
        .map_err(spkg_config::Error::from)?;
    Ok(Sourced {
        value,
        origin: origin.clone(),
    })
}

fn pattern_of(node: &Node) -> Result<Pattern> {
    pattern(node.as_str().unwrap_or_default(), &node.origin)
}

fn projections(
    node: &Node,
    kind: Kind,
    config: &Config,
) -> Result<(Vec<(Spec, Pattern)>, Pattern)> {
    let read = |node: &Node| {
        pattern(
            &config.paths().substitute(node.as_str().unwrap_or_default()),
            &node.origin,
        )
    };
    let default = Node::from(match kind {
        Kind::Tcl => "{name}/{version}-{compiler.name}-{compiler.version}",
        Kind::Lmod => "{name}/{version}",
    });
    let fallback = read(node.at(&["projections", "all"]).unwrap_or(&default))?;
    Ok((by_spec(node.get("projections"), &["all"], read)?, fallback))
}

/// Read as if after a `%`, where old names such as `clang` stand for their packages.
fn core_compilers(node: &Node) -> Result<Vec<Spec>> {
    let mut compilers = Vec::new();
    for item in node.get_items("core_compilers") {
        let text = item.as_str().unwrap_or_default().trim_start_matches('%');
        let spec: Spec = Node::text(format!("%{text}"), &item.origin).parse()?;
        compilers.extend(spec.dependencies.into_iter().map(|edge| edge.spec));
    }
    Ok(compilers)
}

fn hierarchy(node: &Node) -> Result<Vec<String>> {
    let written = node
        .get_strings("hierarchy")
        .into_iter()
        .chain([COMPILER.to_owned()]);
    let levels: indexmap::IndexSet<String> = written.collect();
    if let Some(list) = node.get("hierarchy").filter(|_| levels.len() > MAX_LEVELS) {
        let remark = list
            .origin
            .remark(format!("a hierarchy has at most {MAX_LEVELS} levels"));
        return Err(Error::Config(remark.into()));
    }
    Ok(levels.into_iter().collect())
}

fn rules(node: &Node) -> Result<Vec<(Spec, bool, Rule)>> {
    let entries = node.as_map().into_iter().flatten();
    let entries = entries.filter(|(key, _)| !SETTINGS.contains(&key.as_str()));
    let rules = by_spec(Some(node), &SETTINGS, Rule::read)?
        .into_iter()
        .zip(entries);
    Ok(rules
        .map(|((when, rule), (_, entry))| (when, entry.merge == Merge::Override, rule))
        .collect())
}

impl Rule {
    fn read(node: &Node) -> Result<Self> {
        let reach = |key| {
            node.get_str(key).map(|word| match word {
                "run" => Reach::Run,
                "direct" => Reach::Direct,
                "all" => Reach::All,
                _ => Reach::None,
            })
        };
        let filter = node.get("filter");
        Ok(Self {
            autoload: reach("autoload"),
            prerequisites: reach("prerequisites"),
            template: node.get_str("template").map(str::to_owned),
            conflicts: node
                .get_items("conflict")
                .iter()
                .map(pattern_of)
                .collect::<Result<_>>()?,
            load: node.get_strings("load"),
            suffixes: by_spec(node.get("suffixes"), &[], pattern_of)?
                .into_iter()
                .collect(),
            environment: node
                .get("environment")
                .map_or(Ok(Vec::new()), ChangePattern::read_all)?,
            excluded_variables: filter
                .map(|f| f.get_strings("exclude_env_vars"))
                .unwrap_or_default(),
        })
    }

    /// Lists grow; a single value, or the entry of one variable or suffix, is replaced.
    fn extend(&mut self, later: &Self) {
        self.autoload = later.autoload.or(self.autoload);
        self.prerequisites = later.prerequisites.or(self.prerequisites);
        self.template = later.template.clone().or(self.template.take());
        self.conflicts.extend(later.conflicts.iter().cloned());
        self.load.extend(later.load.iter().cloned());
        self.suffixes.extend(later.suffixes.clone());
        self.excluded_variables
            .extend(later.excluded_variables.iter().cloned());
        for change in &later.environment {
            let changes = &mut self.environment;
            let same = |own: &&mut ChangePattern| own.op == change.op && *own.name == *change.name;
            if let Some(own) = changes.iter_mut().find(same) {
                *own = change.clone();
            } else {
                // Changes of one kind stay together, as the keys of merged mappings do.
                let last = changes.iter().rposition(|own| own.op == change.op);
                changes.insert(last.map_or(changes.len(), |last| last + 1), change.clone());
            }
        }
    }
}

impl ChangePattern {
    fn read_all(node: &Node) -> Result<Vec<Self>> {
        let read = |Change {
                        op, name, value, ..
                    }| {
            let written = node.entries().find_map(|(_, operands)| operands.get(&name));
            let place = written.unwrap_or(node);
            Ok(Self {
                op,
                value: pattern(&value, &place.origin)?,
                name: Sourced::new(name, place),
            })
        };
        spkg_config::environment_changes(node, str::to_owned)
            .into_iter()
            .map(read)
            .collect()
    }
}
