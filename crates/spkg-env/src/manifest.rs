//! Changes to the lists of specs in `spack.yaml`.

use rustc_hash::{FxHashMap, FxHashSet};
use spkg_config::{Document, Node, Origin, Position, Section, Transaction, holds};
use spkg_spec::Spec;

use crate::{Environment, Error, Result};

/// The name of the list of roots, as against a definition.
pub const ROOTS: &str = "specs";

impl Environment {
    /// Appends specs to a list, and gives those that it did not have.
    pub fn add<'a>(
        &self,
        transaction: &Transaction,
        list: &str,
        specs: &'a [Spec],
    ) -> Result<Vec<&'a Spec>> {
        let nameless = specs
            .iter()
            .find(|spec| spec.name.is_none() && spec.hash.is_none());
        if let Some(spec) = nameless.filter(|_| list == ROOTS) {
            return Err(Origin::default()
                .remark(format!("`{spec}` does not name a package"))
                .into());
        }
        self.config().edit_manifest(transaction, |document| {
            let places = self.places_of(list, document)?;
            let mut known: FxHashSet<_> = literals(document, &places)
                .map(|(_, spec)| spec.to_string())
                .collect();
            let is_new = |spec: &&Spec| known.insert(spec.to_string());
            let added: Vec<_> = specs.iter().filter(is_new).collect();
            let items = added.iter().map(|spec| spec.to_string().as_str().into());
            document.extend(&keys(&places[0]), items.collect(), Position::Last)?;
            Ok(added)
        })
    }

    /// Removes the items of a list that satisfy any of `queries`, and gives them. Each query must
    /// match. A hash picks the root that is locked to it.
    pub fn remove(
        &self,
        transaction: &Transaction,
        list: &str,
        queries: &[Spec],
    ) -> Result<Vec<String>> {
        let mut locked: FxHashMap<String, Vec<_>> = FxHashMap::default();
        if queries.iter().any(|query| query.hash.is_some()) {
            for root in &self.lockfile()?.roots {
                let answers = locked.entry(root.spec.to_string()).or_default();
                answers.push(&root.concrete);
            }
        }
        let matches = |spec: &Spec, query: &Spec| {
            let answers = || locked.get(&spec.to_string()).into_iter().flatten();
            spec.satisfies(query) || query.hash.is_some() && answers().any(|it| it.satisfies(query))
        };
        self.config().edit_manifest(transaction, |document| {
            let places = self.places_of(list, document)?;
            let items: Vec<_> = literals(document, &places).collect();
            let (wanted, present) = (Index::of(queries), Index::of(items.iter().map(|it| &it.1)));
            let is_vain = |query: &&Spec| !present.any(query, |spec| matches(spec, query));
            if let Some(query) = queries.iter().find(is_vain) {
                return Err(self.not_in_list(query, list, |spec| matches(spec, query)));
            }
            let unwanted: FxHashSet<String> = (items.iter())
                .filter(|(_, spec)| wanted.any(spec, |query| matches(spec, query)))
                .map(|&(text, _)| text.to_owned())
                .collect();
            remove_from(document, &places, |item| {
                item.as_str().is_some_and(|text| unwanted.contains(text))
            })
        })
    }

    /// Changes the items of a list that satisfy `selector`, of which there must be some. Gives each
    /// before and after.
    pub fn change(
        &self,
        transaction: &Transaction,
        list: &str,
        selector: &Spec,
        change: &Spec,
    ) -> Result<Vec<(Spec, Spec)>> {
        self.config().edit_manifest(transaction, |document| {
            let mut changed = Vec::new();
            for place in self.places_of(list, document)? {
                for (index, item) in items_at(document, &place).to_vec().iter().enumerate() {
                    let spec = item.as_str().and_then(|text| text.parse::<Spec>().ok());
                    if let Some(old) = spec.filter(|spec| spec.satisfies(selector)) {
                        let new = old.changed(change);
                        let item = [&place[..], &[index.to_string()]].concat();
                        document.set(&keys(&item), new.to_string().trim())?;
                        changed.push((old, new));
                    }
                }
            }
            match changed.is_empty() {
                true => Err(self.not_in_list(selector, list, |spec| spec.satisfies(selector))),
                false => Ok(changed),
            }
        })
    }

    /// Empties a list, and gives what it had.
    pub fn clear(&self, transaction: &Transaction, list: &str) -> Result<Vec<String>> {
        self.config().edit_manifest(transaction, |document| {
            let places = self.places_of(list, document)?;
            remove_from(document, &places, |_| true)
        })
    }

    /// The keys of each part of a list that applies here. There is at least one.
    fn places_of(&self, list: &str, document: &Document) -> Result<Vec<Vec<String>>> {
        if list == ROOTS {
            return Ok(vec![vec![ROOTS.to_owned()]]);
        }
        let section = Section::Definitions.name();
        let definitions = document.get(&[section]).map_or(&[][..], Node::items);
        let mut places = Vec::new();
        for (index, definition) in definitions.iter().enumerate() {
            let applies = |when| holds(when, self.config().context());
            if definition.get(list).is_some() && definition.get("when").map_or(Ok(true), applies)? {
                places.push(vec![section.to_owned(), index.to_string(), list.to_owned()]);
            }
        }
        if places.is_empty() {
            let message = format!("the manifest has no definition `{list}` that applies here");
            let names = definitions
                .iter()
                .flat_map(Node::entries)
                .map(|(name, _)| name);
            let remark = Origin::new(self.manifest_path()).remark(message);
            return Err(remark
                .near_match(list, names.filter(|name| *name != list))
                .into());
        }
        Ok(places)
    }

    fn not_in_list(&self, query: &Spec, list: &str, matches: impl Fn(&Spec) -> bool) -> Error {
        let mut roots = self
            .groups()
            .into_iter()
            .flatten()
            .flat_map(|group| &group.roots);
        let remark = match roots.find(|root| matches(root)).filter(|_| list == ROOTS) {
            Some(root) => {
                let message = format!("`{}` comes from a matrix, definition or group", root.value);
                root.origin
                    .remark(message)
                    .hint("change it there; for a definition, pass `-l NAME`")
            }
            None => Origin::new(self.manifest_path())
                .remark(format!("nothing in `{list}` matches `{query}`")),
        };
        remark.into()
    }
}

fn keys(place: &[String]) -> Vec<&str> {
    place.iter().map(String::as_str).collect()
}

fn items_at<'a>(document: &'a Document, place: &[String]) -> &'a [Node] {
    document.get(&keys(place)).map_or(&[], Node::items)
}

/// The items that are specs, and not references or matrices, each with its text.
fn literals<'a>(
    document: &'a Document,
    places: &'a [Vec<String>],
) -> impl Iterator<Item = (&'a str, Spec)> {
    let items = places.iter().flat_map(|place| items_at(document, place));
    items.filter_map(|item| Some((item.as_str()?, item.as_str()?.parse().ok()?)))
}

/// Specs, arranged so that finding a match for another need not try them all.
struct Index<'a> {
    texts: FxHashSet<String>,
    /// Those that name no package are under the empty name.
    by_name: FxHashMap<&'a str, Vec<&'a Spec>>,
}

impl<'a> Index<'a> {
    fn of(specs: impl IntoIterator<Item = &'a Spec>) -> Self {
        let (mut texts, mut by_name) = (FxHashSet::default(), FxHashMap::<_, Vec<_>>::default());
        for spec in specs {
            texts.insert(spec.to_string());
            by_name.entry(spec.name_or_empty()).or_default().push(spec);
        }
        Self { texts, by_name }
    }

    /// Whether it has `other` itself, or a spec of perhaps the same package that `matches`.
    fn any(&self, other: &Spec, matches: impl Fn(&Spec) -> bool) -> bool {
        let has_match = |specs: &Vec<&Spec>| specs.iter().any(|spec| matches(spec));
        self.texts.contains(&other.to_string())
            || match other.name_or_empty() {
                "" => self.by_name.values().any(has_match),
                name => [name, ""]
                    .iter()
                    .filter_map(|it| self.by_name.get(it))
                    .any(has_match),
            }
    }
}

fn remove_from(
    document: &mut Document,
    places: &[Vec<String>],
    unwanted: impl Fn(&Node) -> bool,
) -> Result<Vec<String>> {
    let mut removed = Vec::new();
    for place in places {
        let items = items_at(document, place)
            .iter()
            .filter(|item| unwanted(item));
        removed.extend(items.map(|item| {
            item.as_str()
                .map_or_else(|| spkg_config::yaml::flow_text(item), str::to_owned)
        }));
        document.remove_items(&keys(place), &unwanted)?;
    }
    Ok(removed)
}
