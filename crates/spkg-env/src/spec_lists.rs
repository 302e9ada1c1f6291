//! Expands `$name` references and matrices into specs.

use indexmap::IndexMap;
use spkg_config::{Config, Node, Origin, Section, Sourced, holds, limits};
use spkg_spec::{Edge, Spec};

use crate::{Error, Result};

type Specs = Vec<Sourced<Spec>>;

/// The named lists of `definitions`, each expanded when it is first referred to.
pub(crate) struct SpecLists<'a> {
    /// The items of the entries whose conditions hold.
    written: IndexMap<&'a str, Vec<&'a Node>>,
    expanded: IndexMap<&'a str, Specs>,
    /// The references being followed.
    chain: Vec<&'a str>,
    /// How many specs have been made or copied, in all.
    work: usize,
}

impl<'a> SpecLists<'a> {
    pub(crate) fn new(config: &'a Config) -> Result<Self> {
        let mut written: IndexMap<_, Vec<_>> = IndexMap::new();
        for definition in config.section(Section::Definitions)?.items() {
            let applies = definition
                .get("when")
                .map_or(Ok(true), |when| holds(when, config.context()))?;
            for (name, list) in definition.entries().filter(|(key, _)| *key != "when") {
                let items = written.entry(name).or_default();
                items.extend(list.items().iter().filter(|_| applies));
            }
        }
        Ok(Self {
            written,
            expanded: IndexMap::new(),
            chain: Vec::new(),
            work: 0,
        })
    }

    /// The specs that a list's items stand for.
    pub(crate) fn expand(&mut self, items: impl IntoIterator<Item = &'a Node>) -> Result<Specs> {
        let mut specs = Vec::new();
        for item in items {
            let added = match item.as_str().map(|text| text.trim().strip_prefix('$')) {
                Some(Some(reference)) => self.reference(reference, &item.origin)?,
                Some(None) => vec![Sourced::new(item.parse()?, item)],
                None => self.matrix(item)?,
            };
            self.work += added.len();
            specs.extend(added);
            if specs.len() > limits::SPECS || self.work > 10 * limits::SPECS {
                return Err(too_many("the list", &item.origin));
            }
        }
        Ok(specs)
    }

    /// `name` is the list itself, `^name` each as a dependency, and `%name` each as a direct one.
    fn reference(&mut self, reference: &'a str, origin: &Origin) -> Result<Specs> {
        let name = reference.trim_start_matches(['^', '%']);
        let sigil = &reference[..reference.len() - name.len()];
        let mut specs = self.definition(name, origin)?;
        if !sigil.is_empty() {
            for spec in &mut specs {
                spec.value = as_dependency(sigil, spec)?;
            }
        }
        Ok(specs)
    }

    fn definition(&mut self, name: &'a str, origin: &Origin) -> Result<Specs> {
        if let Some(specs) = self.expanded.get(name) {
            return Ok(specs.clone());
        }
        let Some(items) = self.written.get(name).cloned() else {
            let remark = origin.remark(format!("there is no definition `{name}`"));
            return Err(remark.near_match(name, self.written.keys().copied()).into());
        };
        if let Some(start) = self.chain.iter().position(|&above| above == name) {
            let cycle = self.chain[start..].join(" -> ");
            return Err(origin
                .remark(format!("definitions form a cycle: {cycle} -> {name}"))
                .into());
        } else if self.chain.len() >= limits::NESTING {
            let message = format!("definitions are nested more than {} deep", limits::NESTING);
            return Err(origin.remark(message).into());
        }
        self.chain.push(name);
        let specs = self.expand(items)?;
        self.chain.pop();
        self.expanded.insert(name, specs.clone());
        Ok(specs)
    }

    /// One spec for each way to take an item from every row; the last row varies fastest.
    fn matrix(&mut self, node: &'a Node) -> Result<Specs> {
        let rows = node
            .get_items("matrix")
            .iter()
            .map(|row| self.expand(row.items()));
        let rows: Vec<Specs> = rows.collect::<Result<_>>()?;
        let excluded = self.expand(node.get_items("exclude"))?;
        let size = rows
            .iter()
            .fold(1_usize, |size, row| size.saturating_mul(row.len()));
        if size > limits::SPECS {
            return Err(too_many("the matrix", &node.origin));
        } else if size == 0 {
            return Ok(Vec::new());
        }
        let mut rows = rows.into_iter();
        let mut specs = rows.next().unwrap_or_default();
        for row in rows {
            let pairs = specs
                .iter()
                .flat_map(|spec| row.iter().map(move |part| (spec, part)));
            specs = pairs
                .map(|(spec, part)| combine(spec, part))
                .collect::<Result<_>>()?;
        }
        specs.retain(|spec| !excluded.iter().any(|unwanted| spec.satisfies(unwanted)));
        Ok(specs)
    }
}

fn as_dependency(sigil: &str, spec: &Sourced<Spec>) -> Result<Spec> {
    if sigil == "^" && spec.dependencies.iter().all(|edge| edge.direct) {
        let dependencies = vec![Edge::transitive(spec.value.clone())];
        return Ok(Spec {
            dependencies,
            ..Spec::default()
        });
    }
    // The parser knows which node each further `%` and `^` then binds to, and old compiler names.
    Ok(Node::text(format!("{sigil}{}", spec.value), &spec.origin).parse()?)
}

fn combine(spec: &Sourced<Spec>, part: &Sourced<Spec>) -> Result<Sourced<Spec>> {
    let mut combined = spec.clone();
    match combined.value.constrain(part) {
        Ok(_) => Ok(combined),
        Err(conflict) => {
            let (spec, part_text) = (&spec.value, &part.value);
            let message =
                format!("the matrix cannot combine `{spec}` with `{part_text}`: {conflict}");
            Err(part.origin.remark(message).into())
        }
    }
}

fn too_many(what: &str, origin: &Origin) -> Error {
    origin
        .remark(format!(
            "{what} expands to more than {} specs",
            limits::SPECS
        ))
        .into()
}
