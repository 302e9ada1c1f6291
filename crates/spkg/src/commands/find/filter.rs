//! The flags of `find` that narrow what is found.

use std::time::{SystemTime, UNIX_EPOCH};

use spkg_core::installed::{Selector, specs_of};
use spkg_core::{Context, Result, WithHint, Workspace};
use spkg_spec::{ConcreteSpec, Spec};
use spkg_store::{Install, State};

use crate::commands::load::loaded_hashes;

#[derive(Debug, clap::Args)]
pub(super) struct Filter {
    /// Only packages whose recipes have this tag (repeatable)
    #[arg(short, long = "tag", value_name = "TAG")]
    tags: Vec<String>,

    /// Only what was asked for
    #[arg(short = 'x', long, conflicts_with = "implicit")]
    explicit: bool,

    /// Only what was installed as a dependency
    #[arg(short = 'X', long)]
    implicit: bool,

    /// Only externals
    #[arg(short, long)]
    external: bool,

    /// Only packages that have no recipe
    #[arg(short, long)]
    unknown: bool,

    /// Also dependencies that are recorded but not installed
    #[arg(short, long)]
    missing: bool,

    /// Only those missing dependencies
    #[arg(short = 'M', long, conflicts_with_all = ["missing", "deprecated", "only_deprecated"])]
    only_missing: bool,

    /// Also deprecated packages
    #[arg(long)]
    deprecated: bool,

    /// Only deprecated packages
    #[arg(long, conflicts_with_all = ["missing", "deprecated"])]
    only_deprecated: bool,

    /// Only what `spkg load` has loaded in this shell
    #[arg(long)]
    pub(super) loaded: bool,

    /// Where to look: `all` (the default), `local`, `upstream`, or an upstream's name or path
    #[arg(long, value_name = "TREE")]
    install_tree: Option<String>,

    /// Only what was installed after a date, such as `2026-06-30` or `3 weeks ago`
    #[arg(long, value_name = "DATE", value_parser = date)]
    start_date: Option<f64>,

    /// Only what was installed before a date
    #[arg(long, value_name = "DATE", value_parser = date)]
    end_date: Option<f64>,
}

/// Which stores to look in.
#[derive(Clone, Copy)]
enum Trees {
    All,
    Upstreams,
    /// An upstream by position, or with `None` our own.
    One(Option<usize>),
}

fn date(text: &str) -> Result<f64, &'static str> {
    let now = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
        .as_secs_f64();
    spkg_store::parse_time(text, now)
        .ok_or("write it as `2026-06-30`, `2026-06-30 14:05` or `3 weeks ago`")
}

impl Filter {
    /// The specs that match, in order. That a query matches nothing is an error, unless `may_be_empty`.
    pub(super) fn select(
        &self,
        queries: &[Spec],
        may_be_empty: bool,
        workspace: &Workspace,
    ) -> Result<Vec<ConcreteSpec>> {
        let trees = self.trees(workspace)?;
        let recipes = self.unknown.then(|| workspace.recipes()).transpose()?;
        let installs = workspace.store()?.installs()?;
        let selector = Selector::new(workspace)?.accepting(|install| {
            let is_in = |upstream| installs.records(upstream, install.spec.dag_hash());
            let upstreams = workspace
                .store()
                .map_or(0, |store| store.settings().upstreams.len());
            let is_in_tree = match trees {
                Trees::All => true,
                Trees::Upstreams => (0..upstreams).any(|position| is_in(Some(position))),
                Trees::One(None) => install.upstream.is_none(),
                Trees::One(upstream) => is_in(upstream),
            };
            is_in_tree
                && self.accepts(install)
                && recipes.is_none_or(|r| !r.contains(&install.spec.name))
        });
        let mut found = specs_of(selector.any(queries)?);
        if let Some(query) = queries
            .first()
            .filter(|_| found.is_empty() && !may_be_empty)
        {
            selector.some(query)?;
        }
        if self.loaded {
            let loaded = loaded_hashes(workspace)?;
            found.retain(|spec| loaded.contains(&spec.dag_hash()));
        }
        self.tagged(found, workspace)
    }

    pub(super) fn tagged(
        &self,
        mut specs: Vec<ConcreteSpec>,
        workspace: &Workspace,
    ) -> Result<Vec<ConcreteSpec>> {
        for tag in &self.tags {
            let names = workspace.recipes()?.with_tag(tag);
            specs.retain(|spec| names.contains(&spec.name));
        }
        Ok(specs)
    }

    fn accepts(&self, install: &Install) -> bool {
        let is_state_wanted = match install.state {
            State::Installed => !self.only_missing && !self.only_deprecated,
            State::Missing => self.missing || self.only_missing,
            State::Deprecated => self.deprecated || self.only_deprecated,
        };
        let is_kind_unwanted = if install.explicit {
            self.implicit
        } else {
            self.explicit
        };
        is_state_wanted
            && !is_kind_unwanted
            && (!self.external || install.spec.is_external())
            && self.start_date.is_none_or(|start| install.time > start)
            && self.end_date.is_none_or(|end| install.time < end)
    }

    fn trees(&self, workspace: &Workspace) -> Result<Trees> {
        let (tree, store) = (
            self.install_tree.as_deref().unwrap_or("all"),
            workspace.store()?,
        );
        let path = || std::path::absolute(tree).unwrap_or_default();
        Ok(match tree {
            "all" => Trees::All,
            "upstream" => Trees::Upstreams,
            _ if tree == "local" || path() == store.root() || path() == store.unpadded_root() => {
                Trees::One(None)
            }
            _ => {
                let upstreams = workspace.config()?.upstreams()?;
                let position = upstreams
                    .iter()
                    .position(|u| u.name == tree || u.install_tree == path());
                Trees::One(Some(
                    position
                        .with_context(|| format!("there is no install tree `{tree}`"))
                        .hint(
                            "use `local`, `upstream`, or a name from `spkg config get upstreams`",
                        )?,
                ))
            }
        })
    }
}
