//! Changes to the lists of specs in `spack.yaml`.

use spkg_config::{Document, Node, Origin, Position, Section, holds};
use spkg_spec::Spec;

use crate::{Environment, Error, Result};

/// The name of the list of roots, as against a definition.
pub const ROOTS: &str = "specs";

impl Environment {
    /// Appends specs to a list, and gives those that it did not have.
    pub fn add<'a>(&self, list: &str, specs: &'a [Spec]) -> Result<Vec<&'a Spec>> {
        let nameless = specs
            .iter()
            .find(|spec| spec.name.is_none() && spec.hash.is_none());
        if let Some(spec) = nameless.filter(|_| list == ROOTS) {
            return Err(Origin::default()
                .remark(format!("`{spec}` does not name a package"))
                .into());
        }
        self.config().edit_manifest(|document| {
            let places = self.places_of(list, document)?;
            let mut added = Vec::new();
            for spec in specs {
                let text = spec.to_string();
                let mut items = places.iter().flat_map(|place| items_at(document, place));
                if !items.any(|item| literal(item).is_some_and(|other| other.to_string() == text)) {
                    document.push(&keys(&places[0]), text.as_str(), Position::Last)?;
                    added.push(spec);
                }
            }
            Ok(added)
        })
    }

    /// Removes the items of a list that satisfy any of `queries`, and gives them. Each query must
    /// match. A hash picks the root that is locked to it.
    pub fn remove(&self, list: &str, queries: &[Spec]) -> Result<Vec<String>> {
        let by_hash = queries.iter().any(|query| query.hash.is_some());
        let locked = if by_hash {
            &self.lockfile()?.roots[..]
        } else {
            &[]
        };
        let matches = |spec: &Spec, query: &Spec| {
            let mut roots = locked.iter().filter(|_| query.hash.is_some());
            spec.satisfies(query)
                || roots.any(|root| root.spec == *spec && root.concrete.satisfies(query))
        };
        let is_match =
            |item: &Node, query: &Spec| literal(item).is_some_and(|spec| matches(&spec, query));
        self.config().edit_manifest(|document| {
            let places = self.places_of(list, document)?;
            let items = || places.iter().flat_map(|place| items_at(document, place));
            if let Some(query) = queries
                .iter()
                .find(|query| !items().any(|item| is_match(item, query)))
            {
                return Err(self.not_in_list(query, list, |spec| matches(spec, query)));
            }
            remove_from(document, &places, |item| {
                queries.iter().any(|query| is_match(item, query))
            })
        })
    }

    /// Empties a list, and gives what it had.
    pub fn clear(&self, list: &str) -> Result<Vec<String>> {
        self.config().edit_manifest(|document| {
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

/// The spec that an item is, unless it is a reference or a matrix.
fn literal(item: &Node) -> Option<Spec> {
    item.as_str()?.parse().ok()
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
