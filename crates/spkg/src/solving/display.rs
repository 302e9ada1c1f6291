//! Prints concrete specs as `spec`, `solve` and `concretize` do.

use spkg_core::{Error, Result, Workspace, installed, packages};
use spkg_spec::{
    ConcreteSpec, Cover, DISPLAY_FORMAT, Format, FormatContext, InstallStatus, Tree, Variant,
};

use crate::output;

const SHORT_HASH: usize = 7;

#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
enum CoverArg {
    #[default]
    Nodes,
    Edges,
    Paths,
}

/// How to show concrete specs; use it with `#[command(flatten)]`.
#[derive(Debug, Default, clap::Args)]
pub(crate) struct DisplayArgs {
    /// Show the start of each hash
    #[arg(short, long)]
    long: bool,

    /// Show whole hashes
    #[arg(short = 'L', long)]
    very_long: bool,

    /// Show each package's repository
    #[arg(short = 'N', long)]
    namespaces: bool,

    /// Mark what is installed [+], upstream [^], external [e] or cached [b] (the default)
    #[arg(short = 'I', long, overrides_with = "no_install_status")]
    install_status: bool,

    /// Leave out those marks
    #[arg(long)]
    no_install_status: bool,

    /// Show the types of dependencies
    #[arg(short, long)]
    types: bool,

    /// How often to show a dependency that several share
    #[arg(short, long, value_enum, default_value_t)]
    cover: CoverArg,

    /// Highlight the versions and variants that are not the recipe's defaults
    #[arg(long)]
    non_defaults: bool,

    /// Print each spec as YAML
    #[arg(short, long, group = "form")]
    yaml: bool,

    /// Print each spec as JSON
    #[arg(short, long, group = "form")]
    json: bool,

    /// Print each root with this format string
    #[arg(long, group = "form")]
    format: Option<String>,
}

impl DisplayArgs {
    /// Whether the output is meant for another program.
    pub(crate) fn is_data(&self) -> bool {
        self.yaml || self.json || self.format.is_some()
    }

    pub(crate) fn print(&self, workspace: &Workspace, roots: &[ConcreteSpec]) -> Result<()> {
        if !self.is_data() {
            return self.print_tree(workspace, roots);
        }
        let format = self.format.as_deref().map(Format::parse).transpose()?;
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
                None if self.yaml => {
                    let tree = serde_json::to_value(root)?.into();
                    outln!("{}", spkg_config::yaml::block_text(&tree, 0));
                }
                None => outln!("{}", root.to_json()),
            }
        }
        Ok(())
    }

    fn print_tree(&self, workspace: &Workspace, roots: &[ConcreteSpec]) -> Result<()> {
        let installs = (!self.no_install_status)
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
                color: output::color(),
                highlights: self.non_defaults.then_some(&is_unusual),
                ..FormatContext::default()
            },
            cover: match self.cover {
                CoverArg::Nodes => Cover::Nodes,
                CoverArg::Edges => Cover::Edges,
                CoverArg::Paths => Cover::Paths,
            },
            hash_length: self
                .very_long
                .then_some(usize::MAX)
                .or(self.long.then_some(SHORT_HASH)),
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

/// The trees of `roots`, with short hashes and install marks.
pub(crate) fn print_tree(
    workspace: &Workspace,
    roots: &[ConcreteSpec],
    non_defaults: bool,
) -> Result<()> {
    DisplayArgs {
        long: true,
        non_defaults,
        ..DisplayArgs::default()
    }
    .print_tree(workspace, roots)
}
