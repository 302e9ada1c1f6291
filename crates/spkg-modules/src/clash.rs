//! Several specs with one module name: what tells them apart, and how to name them apart.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use spkg_spec::{ConcreteSpec, DepTypes, Hinted, Name, VariantValue};

/// More differences than this are noise.
const SHOWN: usize = 4;

/// Specs whose modules would be one file.
#[derive(Clone, Debug)]
pub struct Clash {
    /// Relative to the root of the tree.
    pub file: PathBuf,
    /// At least two.
    pub specs: Vec<ConcreteSpec>,
}

/// A way in which specs can differ, the most telling kinds first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Aspect {
    Name,
    Version,
    Variant(Name),
    Compiler,
    Provider(Name),
    Target,
    Os,
    Flags,
    Direct(Name),
    Indirect(Name),
}

/// How each aspect of a spec is written as a condition.
fn aspects(spec: &ConcreteSpec) -> BTreeMap<Aspect, String> {
    let short = |spec: &ConcreteSpec| format!("{}@{}", spec.name, spec.version);
    let mut found = BTreeMap::from([
        (Aspect::Name, spec.name.to_string()),
        (Aspect::Version, format!("@{}", spec.version)),
        (Aspect::Target, format!("target={}", spec.arch.target)),
        (Aspect::Os, format!("os={}", spec.arch.os)),
        (Aspect::Flags, spec.flags.to_string().trim().to_owned()),
    ]);
    found.extend(
        spec.compiler()
            .map(|compiler| (Aspect::Compiler, format!("%{}", short(compiler)))),
    );
    for variant in spec
        .variants
        .iter()
        .filter(|variant| variant.name != "patches")
    {
        let text = match &variant.value {
            VariantValue::Bool(on) => format!("{}{}", if *on { '+' } else { '~' }, variant.name),
            value => format!("{}={}", variant.name, value.values().join(",")),
        };
        found.insert(Aspect::Variant(variant.name.clone()), text);
    }
    for edge in spec.edges(DepTypes::LINK_RUN) {
        let name = edge.spec.name.clone();
        let aspect = match (edge.virtuals.first(), spec.direct_dependency(&name)) {
            (Some(provided), Some(_)) => Aspect::Provider(provided.clone()),
            (_, Some(_)) => Aspect::Direct(name),
            (_, None) => Aspect::Indirect(name),
        };
        found
            .entry(aspect)
            .or_insert_with(|| format!("^{}", short(&edge.spec)));
    }
    found
}

/// For each spec, the conditions that tell it from the others: the most telling, and no more than
/// are needed. The lists are equally long; where a spec lacks a variant or dependency, its entry is empty.
pub fn differences(specs: &[ConcreteSpec]) -> Vec<Vec<String>> {
    let described: Vec<_> = specs.iter().map(aspects).collect();
    let all: BTreeSet<&Aspect> = described.iter().flat_map(BTreeMap::keys).collect();
    let mut rows = vec![Vec::new(); specs.len()];
    for aspect in all {
        let mut longer = rows.clone();
        for (row, own) in longer.iter_mut().zip(&described) {
            row.push(own.get(aspect).cloned().unwrap_or_default());
        }
        if distinct(&longer) > distinct(&rows) && longer[0].len() <= SHOWN {
            rows = longer;
        }
    }
    rows
}

impl Clash {
    /// Configuration that would separate the specs.
    fn advice(&self, rows: &[Vec<String>]) -> String {
        let suffixes =
            |row: &Vec<String>| row.iter().map(|value| suffix(value)).collect::<Vec<_>>();
        if distinct(&rows.iter().map(suffixes).collect::<Vec<_>>()) < rows.len() {
            return "a longer `hash_length`, or `{hash:7}` in a projection, would separate them"
                .into();
        }
        let conditions: indexmap::IndexSet<&String> = rows.iter().flatten().collect();
        let entries = conditions
            .into_iter()
            .filter(|condition| !condition.is_empty());
        let entries: Vec<_> = entries
            .map(|when| format!("'{}': '{}'", when.replace('\'', "''"), suffix(when)))
            .collect();
        let names: BTreeSet<&str> = self.specs.iter().map(|spec| spec.name.as_str()).collect();
        match names.first().filter(|_| names.len() == 1) {
            Some(name) => format!(
                "separate them with `{name}: {{suffixes: {{{}}}}}`",
                entries.join(", ")
            ),
            None => "`{name}` in the projection would separate them".to_owned(),
        }
    }
}

fn distinct(rows: &[Vec<String>]) -> usize {
    rows.iter().collect::<BTreeSet<_>>().len()
}

/// `+mpi` gives `mpi`, `~mpi` gives `nompi`, and `^mpich@4.2` gives `mpich-4.2`.
fn suffix(condition: &str) -> String {
    let text = condition
        .strip_prefix('~')
        .map_or(condition.to_owned(), |name| format!("no{name}"));
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c));
    words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
}

impl fmt::Display for Clash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = differences(&self.specs);
        write!(
            f,
            "{} specs would share the module file `{}`:",
            rows.len(),
            self.file.display()
        )?;
        for (spec, row) in self.specs.iter().zip(&rows) {
            let shown: Vec<&str> = row
                .iter()
                .map(String::as_str)
                .filter(|v| !v.is_empty())
                .collect();
            write!(
                f,
                "\n{}",
                format!("  {}  {}", spec.label(), shown.join(" ")).trim_end()
            )?;
        }
        if distinct(&rows) < rows.len() {
            write!(
                f,
                "\n  where these agree, the builds differ in a recipe, a patch or a dependency"
            )?;
        }
        Ok(())
    }
}

impl Hinted for Clash {
    fn hints(&self) -> Vec<String> {
        vec![self.advice(&differences(&self.specs))]
    }
}
