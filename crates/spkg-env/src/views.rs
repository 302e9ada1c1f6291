//! The `view` section of an environment.

use std::path::PathBuf;

use spkg_config::{Node, Projections};
use spkg_spec::{ConcreteSpec, Format, Name, Spec};
use spkg_store::view::{LinkType, Reach, View};

use crate::{Environment, Result};

/// The view that `env activate` uses unless told otherwise.
pub const DEFAULT_VIEW: &str = "default";

/// One of an environment's views.
#[derive(Clone, Debug)]
pub struct NamedView {
    /// Its key in the `view` section.
    pub name: Name,
    /// The groups whose roots it shows; all if empty.
    pub groups: Vec<Name>,
    /// Where it is and what it holds.
    pub view: View,
}

impl NamedView {
    /// A view of all groups with the default settings.
    pub fn plain(name: &str, root: PathBuf) -> Self {
        Self {
            name: name.into(),
            groups: Vec::new(),
            view: View::new(root),
        }
    }
}

impl Environment {
    /// Its views. An environment that says nothing has the default one.
    pub fn views(&self) -> Result<Vec<NamedView>> {
        let section = self.view_section()?;
        if section.as_bool() == Some(false) {
            return Ok(Vec::new());
        }
        if section.as_bool().is_none() && section.as_str().is_some() {
            return Ok(vec![NamedView::plain(
                DEFAULT_VIEW,
                self.view_root(section),
            )]);
        }
        let mut views: Vec<NamedView> = Vec::new();
        for (name, node) in section.entries() {
            let named = self.read_view(name, node)?;
            if let Some(other) = views
                .iter()
                .find(|other| other.view.root == named.view.root)
            {
                let remark = node.origin.remark(format!(
                    "the views `{}` and `{name}` have the same root",
                    other.name
                ));
                return Err(remark.hint("give each view a folder of its own").into());
            }
            views.push(named);
        }
        if views.is_empty() {
            views.push(NamedView::plain(DEFAULT_VIEW, self.default_view_root()));
        }
        Ok(views)
    }

    /// The view called `name`, if there is one.
    pub fn view(&self, name: &str) -> Result<Option<NamedView>> {
        Ok(self.views()?.into_iter().find(|view| view.name == name))
    }

    /// Where `view: true` puts the view.
    pub fn default_view_root(&self) -> PathBuf {
        self.state_folder().join("view")
    }

    /// The locked roots that a view starts from.
    pub fn view_roots(&self, view: &NamedView) -> Result<Vec<ConcreteSpec>> {
        Ok(view.roots_in(self.served()?))
    }

    fn read_view(&self, name: &str, node: &Node) -> Result<NamedView> {
        let view = View {
            root: self.view_root(node.get("root").unwrap_or(node)),
            reach: match node.get_str("link") {
                Some("roots") => Reach::Roots,
                Some("run") => Reach::Run,
                _ => Reach::LinkAndRun,
            },
            link_type: match node.get_str("link_type") {
                Some("hardlink") => LinkType::Hardlink,
                Some("copy") => LinkType::Copy,
                _ => LinkType::Symlink,
            },
            link_dirs: node.get_bool("link_dirs").unwrap_or(false),
            select: node.get_parsed("select")?,
            exclude: node.get_parsed("exclude")?,
            projections: self.read_projections(node)?,
        };
        Ok(NamedView {
            name: name.into(),
            groups: self.read_groups(node)?,
            view,
        })
    }

    fn read_projections(&self, view: &Node) -> Result<Vec<(Spec, String)>> {
        let paths = self.config().paths();
        for (_, format) in view.get_entries("projections") {
            let parsed = Format::parse(&paths.substitute(format.as_str().unwrap_or_default()));
            parsed.map_err(|error| format.origin.remark(error.to_string()))?;
        }
        let Projections { mut rules, all } = Projections::read(view.get("projections"), paths)?;
        rules.extend(all.map(|format| (Spec::default(), format)));
        Ok(rules)
    }

    fn read_groups(&self, view: &Node) -> Result<Vec<Name>> {
        let named = match view.get("group") {
            Some(one) if one.as_str().is_some() => std::slice::from_ref(one),
            _ => view.get_items("group"),
        };
        let mut groups = Vec::new();
        for node in named {
            let name = node.as_str().unwrap_or_default();
            if !self.groups()?.iter().any(|group| group.name == name) {
                return Err(node
                    .origin
                    .remark(format!("`specs` has no group `{name}`"))
                    .into());
            }
            groups.push(name.into());
        }
        Ok(groups)
    }

    /// A relative root starts at the environment, whichever file names it.
    fn view_root(&self, node: &Node) -> PathBuf {
        self.config()
            .paths()
            .resolve_from(self.folder(), node.as_str().unwrap_or_default())
    }
}
