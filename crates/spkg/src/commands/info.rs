//! `spkg info`.

use std::collections::BTreeSet;
use std::fmt::Display;

use spkg_core::query::{Declaration, Declarations};
use spkg_core::{Error, Result, Workspace};
use spkg_recipe::About;

use crate::output::{ACCENT, DIM, paint, wrap};
use crate::specs::SpecArgs;

const INDENT: &str = "    ";
/// A wider first column would leave the second too little room.
const WIDEST_LABEL: usize = 44;

/// Show what a package's recipe declares; a spec narrows that to what can apply to it
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Show every section
    #[arg(short, long)]
    all: bool,
    /// Order variants and dependencies by name, as by default
    #[arg(long, alias = "variants-by-name", conflicts_with = "by_when")]
    by_name: bool,
    /// Order variants and dependencies by their conditions
    #[arg(long)]
    by_when: bool,
    /// Show how `spkg external find` detects the package
    #[arg(long)]
    detectable: bool,
    /// Show who looks after the recipe
    #[arg(long)]
    maintainers: bool,
    /// Show the recipe's repository
    #[arg(long)]
    namespace: bool,
    /// Leave out the dependencies
    #[arg(long)]
    no_dependencies: bool,
    /// Leave out the variants
    #[arg(long)]
    no_variants: bool,
    /// Leave out the versions
    #[arg(long)]
    no_versions: bool,
    /// Show the phases of its build
    #[arg(long)]
    phases: bool,
    /// Show the tags
    #[arg(long)]
    tags: bool,
    /// Show the methods that test it
    #[arg(long)]
    tests: bool,
    /// Show the virtual packages that it provides
    #[arg(long)]
    virtuals: bool,

    #[command(flatten)]
    spec: SpecArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let spec = match &args.spec.parse(workspace)?[..] {
        [spec] if spec.name.is_some() => spec.clone(),
        _ => return Err(Error::usage("`spkg info` takes the name of one package")),
    };
    let declared = Declarations::of(workspace, spec)?;
    let (recipe, about) = (&declared.recipe, &declared.details.about);
    let conditional = |title, mut rows: Vec<Declaration>| {
        if args.by_when {
            rows.sort_by_cached_key(|row| row.when.to_string());
        }
        table(title, rows);
    };

    introduction(&recipe.name, about);
    let shows = |asked: bool| asked || args.all;
    if shows(args.maintainers) {
        let names = about.maintainers.iter();
        line("Maintainers", names.map(|name| format!("@{name}")));
    }
    if shows(args.namespace) {
        line("Namespace", [&recipe.namespace]);
    }
    if shows(args.detectable) {
        detection(about);
    }
    if shows(args.tags) {
        line("Tags", &recipe.tags);
    }
    if shows(!args.no_versions) {
        let versions = declared.versions()?;
        table("Preferred version", versions.preferred);
        table("Safe versions", versions.safe);
        table("Deprecated versions", versions.deprecated);
    }
    if shows(!args.no_variants) {
        conditional("Variants", declared.variants());
    }
    if args.phases {
        heading("Installation Phases");
        outln!("{INDENT}{}", declared.phases()?.join(INDENT));
    }
    if shows(!args.no_dependencies) {
        conditional("Dependencies", declared.dependencies());
    }
    if shows(args.virtuals) {
        conditional("Virtual Packages", declared.virtuals());
    }
    if args.tests {
        let tests = declared.tests()?;
        for (title, names) in [
            ("Available Build Phase Test Methods", tests.build),
            ("Available Install Phase Test Methods", tests.install),
            ("Stand-Alone/Smoke Test Methods", tests.standalone),
        ] {
            heading(title);
            wrap(
                INDENT,
                INDENT.len(),
                Some(names.join(" "))
                    .filter(|it| !it.is_empty())
                    .as_deref()
                    .unwrap_or("None"),
            );
        }
    }
    conditional("Licenses", declared.licenses());
    Ok(())
}

fn introduction(name: &str, about: &About) {
    let class = format!("{}:", about.build_system_class);
    outln!("{}   {name}", paint(ACCENT, class));
    heading("Description");
    let description = Some(about.description.as_str()).filter(|text| !text.is_empty());
    wrap(INDENT, INDENT.len(), description.unwrap_or("None"));
    line("Homepage", &about.homepage);
}

fn detection(about: &About) {
    let mut kinds = vec![
        ("executables", &about.executables),
        ("libraries", &about.libraries),
    ];
    kinds.retain(|(_, patterns)| !patterns.is_empty());
    let answer = if kinds.is_empty() { "False" } else { "True" };
    line("Externally Detectable", [answer]);
    for (kind, patterns) in kinds {
        outln!("{INDENT}{kind}: {}", patterns.join(" "));
    }
}

fn heading(title: &str) {
    outln!("\n{}", paint(ACCENT, format_args!("{title}:")));
}

/// A section that fits on the line of its title.
fn line(title: &str, items: impl IntoIterator<Item = impl Display>) {
    let items: BTreeSet<String> = items.into_iter().map(|item| item.to_string()).collect();
    let text = if items.is_empty() {
        "None".to_owned()
    } else {
        Vec::from_iter(items).join(" ")
    };
    outln!("\n{} {text}", paint(ACCENT, format_args!("{title}:")));
}

/// Two columns, and under each row its condition and description.
fn table(title: &str, rows: Vec<Declaration>) {
    heading(title);
    if rows.is_empty() {
        outln!("{INDENT}None");
    }
    let labels = rows.iter().map(|row| row.label.chars().count());
    let width = labels
        .filter(|width| *width <= WIDEST_LABEL)
        .max()
        .unwrap_or(0);
    for row in rows {
        let start = format!("{INDENT}{:width$}{INDENT}", row.label);
        if row.value.contains("://") {
            outln!("{start}{}", row.value);
        } else {
            wrap(&start, width + 2 * INDENT.len(), &row.value);
        }
        if !row.when.is_empty() {
            outln!("{INDENT}  {} {}", paint(DIM, "when"), row.when);
        }
        if !row.description.is_empty() {
            wrap(&INDENT.repeat(2), 2 * INDENT.len(), &row.description);
        }
    }
}
