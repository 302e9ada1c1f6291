//! The flags with which `spec` and `solve` choose how to print their answer.

use spkg_console::graphs::{self, Form, TreeStyle};
use spkg_core::{Result, Workspace};
use spkg_spec::{ConcreteSpec, Cover};

use crate::specs::HashArgs;

#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
enum CoverArg {
    #[default]
    Nodes,
    Edges,
    Paths,
}

/// How to show concrete specs; use it with `#[command(flatten)]`.
#[derive(Debug, clap::Args)]
pub(crate) struct DisplayArgs {
    #[command(flatten)]
    lengths: HashArgs,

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
        match &self.format {
            Some(format) => graphs::print(workspace, roots, Form::Format(format)),
            None if self.yaml => graphs::print(workspace, roots, Form::Yaml),
            None if self.json => graphs::print(workspace, roots, Form::Json),
            None => self.tree_style().print(workspace, roots),
        }
    }

    fn tree_style(&self) -> TreeStyle {
        TreeStyle {
            hash_length: self.lengths.length(),
            namespaces: self.namespaces,
            install_status: !self.no_install_status,
            types: self.types,
            cover: match self.cover {
                CoverArg::Nodes => Cover::Nodes,
                CoverArg::Edges => Cover::Edges,
                CoverArg::Paths => Cover::Paths,
            },
            non_defaults: self.non_defaults,
        }
    }
}
