//! The `specs` of a manifest, as groups of roots.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use spkg_config::{Config, Node, Sourced};
use spkg_spec::{Name, Spec};

use crate::Result;
use crate::spec_lists::SpecLists;

/// The group of the specs that name none.
pub const DEFAULT_GROUP: &str = "default";

/// Roots that are solved with the same configuration.
#[derive(Clone, Debug)]
pub struct Group {
    /// Its name.
    pub name: Name,
    /// Its roots, without repeats, with lists, matrices and toolchains expanded.
    pub roots: Vec<Sourced<Spec>>,
    /// The groups whose concrete specs it may reuse, whatever `concretizer:reuse` says.
    pub needs: Vec<Sourced<Name>>,
    /// Whether its roots are marked as explicitly installed.
    pub explicit: bool,
    pub(crate) overrides: Option<Node>,
}

impl Group {
    /// What makes each of its roots the same root as one of a lockfile.
    pub(crate) fn keys(&self) -> impl Iterator<Item = (Name, String)> {
        let roots = self.roots.iter();
        roots.map(|root| (self.name.clone(), root.to_string()))
    }

    fn new(name: &str, node: &Node) -> Self {
        let needs = node.get_items("needs").iter();
        Self {
            name: name.into(),
            roots: Vec::new(),
            needs: needs
                .filter_map(|need| Some(Sourced::new(need.as_str()?.into(), need)))
                .collect(),
            explicit: node.get_bool("explicit").unwrap_or(true),
            overrides: node.get("override").cloned(),
        }
    }

    fn finish(&mut self, config: &Config) -> Result<()> {
        let overridden = self
            .overrides
            .clone()
            .map(|node| config.with_scope(&self.name, node))
            .transpose()?;
        let toolchains = overridden.as_ref().unwrap_or(config).toolchains()?;
        for Sourced { value, origin } in &mut self.roots {
            toolchains.expand(value, origin)?;
            if value.name.is_none() && value.hash.is_none() {
                return Err(origin
                    .remark(format!("the root `{value}` does not name a package"))
                    .into());
            }
        }
        let mut seen = FxHashSet::default();
        self.roots.retain(|root| seen.insert(root.to_string()));
        Ok(())
    }
}

/// The manifest's groups, as they would be with the items `added` to its `specs`.
pub(crate) fn read<'a>(config: &'a Config, added: &'a [Node]) -> Result<Vec<Group>> {
    let mut lists = SpecLists::new(config)?;
    let mut groups = IndexMap::from([(DEFAULT_GROUP, Group::new(DEFAULT_GROUP, &Node::default()))]);
    for item in config
        .manifest()
        .map_or(&[][..], |manifest| manifest.get_items("specs"))
        .iter()
        .chain(added)
    {
        let name = item.get_str("group").unwrap_or(DEFAULT_GROUP);
        check_item(item, name, groups.contains_key(name))?;
        let group = groups.entry(name).or_insert_with(|| Group::new(name, item));
        let is_list = item.as_map().is_some() && item.get("matrix").is_none();
        let items = if is_list {
            item.get_items("specs")
        } else {
            item.items()
        };
        group.roots.extend(lists.expand(items)?);
    }
    for group in groups.values_mut() {
        group.finish(config)?;
    }
    in_order_of_need(groups.into_values().collect())
}

fn check_item(item: &Node, name: &str, is_known: bool) -> Result<()> {
    let has = |key: &&str| item.get(key).is_some();
    let message = if is_known && name != DEFAULT_GROUP {
        format!("the group `{name}` is defined twice")
    } else if let Some(key) = ["needs", "override", "explicit"]
        .into_iter()
        .find(has)
        .filter(|_| is_known)
    {
        format!("`{key}` applies only to a named `group`")
    } else if has(&"matrix") && has(&"specs") {
        "an entry takes `matrix` or `specs`, not both".to_owned()
    } else if has(&"exclude") && !has(&"matrix") {
        "`exclude` applies only to a `matrix`".to_owned()
    } else {
        return Ok(());
    };
    Err(item.origin.remark(message).into())
}

fn in_order_of_need(mut waiting: Vec<Group>) -> Result<Vec<Group>> {
    let names: Vec<Name> = waiting.iter().map(|group| group.name.clone()).collect();
    if let Some(need) = waiting
        .iter()
        .flat_map(|group| &group.needs)
        .find(|need| !names.contains(need))
    {
        let remark = need
            .origin
            .remark(format!("there is no group `{}`", need.value));
        return Err(remark
            .near_match(need, names.iter().map(Name::as_str))
            .into());
    }
    let (mut ordered, mut done) = (Vec::new(), FxHashSet::default());
    while let Some(next) = waiting
        .iter()
        .position(|group| group.needs.iter().all(|need| done.contains(&need.value)))
    {
        let group = waiting.remove(next);
        done.insert(group.name.clone());
        ordered.push(group);
    }
    match waiting.first().and_then(|group| group.needs.first()) {
        Some(need) => {
            let stuck: Vec<_> = waiting.iter().map(|group| group.name.as_str()).collect();
            let message = format!(
                "the needs of these groups form a cycle: {}",
                stuck.join(", ")
            );
            Err(need.origin.remark(message).into())
        }
        None => Ok(ordered),
    }
}
