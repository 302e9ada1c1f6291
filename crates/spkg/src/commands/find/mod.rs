//! `spkg find`.

mod filter;
mod requests;

use spkg_core::query::{self, Found, Pending};
use spkg_core::words::counted;
use spkg_core::{Error, Result, Workspace, installed};
use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};

use crate::listing::Listing;
use crate::output;
use crate::specs::{HashArgs, SpecArgs};

/// List and search installed packages
#[derive(Debug, clap::Args)]
#[command(group(clap::ArgGroup::new("output").args(["format", "hashes", "json"])))]
pub(crate) struct Args {
    /// Print each spec by a format string, such as `{name}-{version}-{hash:7}`
    #[arg(long, allow_hyphen_values = true)]
    format: Option<String>,

    /// Print only `/hash`, for use with `xargs` or `$(...)`
    #[arg(short = 'H', long)]
    hashes: bool,

    /// Print the specs as JSON
    #[arg(long)]
    json: bool,

    /// Mark each spec as installed, upstream, external or absent
    #[arg(short = 'I', long)]
    install_status: bool,

    /// Show the version of the format that each spec was written in
    #[arg(long)]
    specfile_format: bool,

    /// Show dependencies
    #[arg(short, long)]
    deps: bool,

    /// Show prefixes
    #[arg(short, long)]
    paths: bool,

    /// Group by architecture and compilers (the default without `--format`)
    #[arg(long, overrides_with = "no_groups")]
    groups: bool,

    /// Do not group
    #[arg(long)]
    no_groups: bool,

    #[command(flatten)]
    lengths: HashArgs,

    /// Show the namespace of each package
    #[arg(short = 'N', long)]
    namespaces: bool,

    /// Show compiler flags
    #[arg(short = 'f', long)]
    show_flags: bool,

    /// Spack accepts it, and does nothing either.
    #[arg(long, hide = true)]
    show_full_compiler: bool,

    /// Show variants
    #[arg(short, long)]
    variants: bool,

    /// In an environment, show only its roots
    #[arg(short = 'r', long)]
    only_roots: bool,

    /// In an environment, also show what is concretized but not installed
    #[arg(short = 'c', long)]
    show_concretized: bool,

    /// Show the externals of `packages.yaml` instead
    #[arg(long, conflicts_with_all = ["show_concretized", "json", "hashes", "Filter"])]
    show_configured_externals: bool,

    #[command(flatten)]
    filter: filter::Filter,

    #[command(flatten)]
    specs: SpecArgs,
}

impl Args {
    fn custom_format(&self) -> Option<&str> {
        self.format.as_deref().or(self.hashes.then_some("{/hash}"))
    }

    fn line_format(&self) -> String {
        let when = |wanted: bool, text| if wanted { text } else { "" };
        let usual = [
            if self.namespaces {
                "{fullname}{@version}"
            } else {
                "{name}{@version}"
            },
            when(self.variants, "{variants}"),
            when(self.show_flags, " {compiler_flags}"),
        ];
        let format = self
            .custom_format()
            .map_or_else(|| usual.concat(), str::to_owned);
        when(self.specfile_format, "[{specfile_version}] ").to_owned() + &format
    }

    fn is_grouped(&self) -> bool {
        self.groups || (!self.no_groups && self.custom_format().is_none())
    }
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    if workspace.environment()?.is_none() && (args.only_roots || args.show_concretized) {
        let flag = if args.only_roots {
            "--only-roots"
        } else {
            "--show-concretized"
        };
        return Err(Error::usage(format!("`{flag}` needs an environment")));
    }
    let queries = args.specs.parse(workspace)?;
    if args.show_configured_externals {
        return requests::print_externals(&args, &queries, workspace);
    }
    let is_watched = output::is_terminal();
    let pending = match (args.show_concretized, is_watched) {
        (true, _) => Pending::Listed,
        (_, true) => Pending::Counted,
        _ => Pending::Ignored,
    };
    let found = query::find(workspace, &queries, &args.filter.options(), pending)?;
    if args.json {
        return print_json(&found.specs, args.deps);
    }
    print_list(&args, &found.specs, workspace)?;
    if is_watched && args.is_grouped() {
        print_counts(&args, &found, workspace.environment()?.is_some());
    }
    Ok(())
}

fn print_json(specs: &[ConcreteSpec], dependencies: bool) -> Result<()> {
    let types = if dependencies {
        DepTypes::ALL
    } else {
        DepTypes::empty()
    };
    let nodes: Vec<_> = traverse(specs, Order::Pre, types)
        .into_iter()
        .map(|s| s.node_json())
        .collect();
    outln!("{}", serde_json::to_string(&nodes)?);
    Ok(())
}

fn print_list(args: &Args, specs: &[ConcreteSpec], workspace: &Workspace) -> Result<()> {
    let installs = workspace.store()?.installs()?;
    let mut roots = Vec::new();
    if let Some(environment) = workspace.environment()? {
        if args.custom_format().is_none() {
            requests::print_roots(args, environment, &installs)?;
        }
        roots = query::roots_among(environment, specs)?;
    }
    let status = |spec: &ConcreteSpec| installed::status_or_cached(workspace, &installs, spec);
    let facts = spkg_core::workspace::RecipeFacts::new(workspace);
    let listing = Listing {
        package: Some(&|spec, path| facts.attribute(spec, path)),
        format: &args.line_format(),
        hash_length: args.lengths.length(),
        paths: args.paths,
        dependencies: args.deps,
        groups: args.is_grouped(),
        status: (args.install_status || args.show_concretized).then_some(&status),
        roots: if args.custom_format().is_none() {
            &roots
        } else {
            &[]
        },
    };
    match (args.only_roots, args.custom_format()) {
        (false, _) => listing.print(specs, workspace.store()?),
        (true, None) => Ok(()),
        (true, Some(_)) => listing.print(&roots, workspace.store()?),
    }
}

fn print_counts(args: &Args, found: &Found, in_environment: bool) {
    let kind = if args.filter.loaded {
        "loaded package"
    } else {
        "installed package"
    };
    let hidden = if args.only_roots { " (not shown)" } else { "" };
    status!("{}{hidden}", counted(found.recorded, kind));
    if in_environment {
        let is_shown = args.only_roots || args.show_concretized;
        let how = if is_shown {
            hidden
        } else {
            " (show with `spkg find -c`)"
        };
        status!(
            "{} to be installed{how}",
            counted(found.pending, "concretized package")
        );
    }
}
