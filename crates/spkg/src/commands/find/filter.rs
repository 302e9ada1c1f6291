//! The flags of `find` that narrow what is found.

use spkg_core::query;
use spkg_store::State;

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

fn date(text: &str) -> Result<f64, &'static str> {
    spkg_host::time::parse_time(text, spkg_host::time::now())
        .ok_or("write it as `2026-06-30`, `2026-06-30 14:05` or `3 weeks ago`")
}

impl Filter {
    pub(super) fn options(&self) -> query::Filter {
        let states = [
            (
                State::Installed,
                !self.only_missing && !self.only_deprecated,
            ),
            (State::Missing, self.missing || self.only_missing),
            (State::Deprecated, self.deprecated || self.only_deprecated),
        ];
        let wanted = states.into_iter().filter(|(_, is_wanted)| *is_wanted);
        query::Filter {
            states: wanted.map(|(state, _)| state).collect(),
            explicit: (self.explicit || self.implicit).then_some(self.explicit),
            tags: self.tags.clone(),
            external: self.external,
            unknown: self.unknown,
            loaded: self.loaded,
            install_tree: self.install_tree.clone(),
            start_date: self.start_date,
            end_date: self.end_date,
        }
    }
}
