//! Which repository a command that writes recipes means.

use std::path::PathBuf;

use spkg_author::editing::RepositoryChoice;

/// Names a repository; use it with `#[command(flatten)]`.
#[derive(Debug, clap::Args)]
pub(crate) struct RepositoryArgs {
    /// The folder of the repository
    #[arg(short, long, value_name = "FOLDER")]
    repo: Option<PathBuf>,
    /// The namespace of the repository
    #[arg(short = 'N', long)]
    namespace: Option<String>,
}

impl RepositoryArgs {
    pub(crate) fn choice(self) -> RepositoryChoice {
        RepositoryChoice {
            folder: self.repo,
            namespace: self.namespace,
        }
    }
}
