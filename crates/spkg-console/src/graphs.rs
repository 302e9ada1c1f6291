//! Prints concrete specs with all their dependencies: as trees, or for another program.

use spkg_core::{Error, Result, Workspace, installed, packages};
use spkg_spec::{
    ConcreteSpec, Cover, DISPLAY_FORMAT, Format, FormatContext, InstallStatus, Tree, Variant,
};

use crate::listing::{SHORT_HASH, format_context};

/// What a tree shows. The default is short hashes and install marks.
#[derive(Clone, Copy)]
pub struct TreeStyle {
    pub hash_length: Option<usize>,
    pub namespaces: bool,
    /// Mark what is installed, upstream, external or cached.
    pub install_status: bool,
    /// Show the types of dependencies.
    pub types: bool,
    pub cover: Cover,
    /// Highlight the versions and variants that are not the recipe's defaults.
    pub non_defaults: bool,
}

impl Default for TreeStyle {
    fn default() -> Self {
        Self {
            hash_length: Some(SHORT_HASH),
            namespaces: false,
            install_status: true,
            types: false,
            cover: Cover::Nodes,
            non_defaults: false,
        }
    }
}

impl TreeStyle {
    pub fn print(&self, workspace: &Workspace, roots: &[ConcreteSpec]) -> Result<()> {
        let installs = self
            .install_status
            .then(|| Ok::<_, Error>(workspace.store()?.installs()?))
            .transpose()?;
        let status = installs.as_ref().map(|installs| {
            |spec: &ConcreteSpec| installed::status_or_cached(workspace, installs, spec)
        });
        let format = format!(
            "{}{DISPLAY_FORMAT}",
            if self.namespaces { "{namespace}." } else { "" }
        );
        let recipes = self.non_defaults.then(|| workspace.recipes()).transpose()?;
        let is_unusual = |spec: &ConcreteSpec, variant: Option<&Variant>| {
            recipes.is_some_and(|recipes| match variant {
                Some(variant) => !packages::has_default_value(recipes, spec, variant),
                None => !packages::has_preferred_version(recipes, spec),
            })
        };
        let tree = Tree {
            format: &format,
            context: FormatContext {
                highlights: self.non_defaults.then_some(&is_unusual),
                ..format_context()
            },
            cover: self.cover,
            hash_length: self.hash_length,
            show_types: self.types,
            status: status
                .as_ref()
                .map(|it| it as &dyn Fn(&ConcreteSpec) -> InstallStatus),
            ..Tree::default()
        };
        outln!("{}", tree.render(roots)?);
        Ok(())
    }
}

/// A form that another program reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form<'a> {
    Json,
    Yaml,
    /// Only each root, by this format string.
    Format(&'a str),
}

pub fn print(workspace: &Workspace, roots: &[ConcreteSpec], form: Form) -> Result<()> {
    let format = match form {
        Form::Format(text) => Some(Format::parse(text)?),
        _ => None,
    };
    let installs = workspace.store()?.installs()?;
    let prefix = |spec: &ConcreteSpec| installs.prefix(spec).unwrap_or_default();
    let facts = spkg_core::workspace::RecipeFacts::new(workspace);
    let context = FormatContext {
        prefix: Some(&prefix),
        package: Some(&|spec, path| facts.attribute(spec, path)),
        ..FormatContext::default()
    };
    for root in roots {
        match &format {
            Some(format) => outln!("{}", format.render(root, &context)?),
            None if form == Form::Yaml => {
                let tree = serde_json::to_value(root)?.into();
                outln!("{}", spkg_config::yaml::block_text(&tree, 0));
            }
            None => outln!("{}", root.to_json()),
        }
    }
    Ok(())
}
