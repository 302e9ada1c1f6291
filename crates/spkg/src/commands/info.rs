//! `spkg info`.

use std::collections::BTreeSet;
use std::fmt::Display;

use spkg_core::{Error, Result, Workspace};
use spkg_fetch::Source;
use spkg_recipe::{DeclaredVersion, Details, Recipe, Recipes, TRUE, VariantKind};
use spkg_spec::Spec;

use crate::output::{self, ACCENT, DIM, paint};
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
    /// Show the virtual packages that it provides
    #[arg(long)]
    virtuals: bool,

    #[command(flatten)]
    spec: SpecArgs,
}

/// One entry of a section: two columns, then its condition and description on lines of their own.
#[derive(Default)]
struct Row {
    label: String,
    value: String,
    when: Spec,
    description: String,
}

struct Page<'a> {
    spec: &'a Spec,
    name: &'a str,
    recipes: &'a Recipes,
    recipe: &'a Recipe,
    details: Details,
    by_when: bool,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let specs = args.spec.parse(workspace)?;
    let [
        spec @ Spec {
            name: Some(name), ..
        },
    ] = &specs[..]
    else {
        return Err(Error::usage("`spkg info` takes the name of one package"));
    };
    let name = spec
        .namespace
        .as_ref()
        .map_or(name.to_string(), |namespace| format!("{namespace}.{name}"));
    let recipes = workspace.recipes_of([name.as_str()])?;
    let recipe = &recipes.get(&name)?;
    let page = Page {
        spec,
        name: &name,
        recipes,
        recipe,
        details: recipes.details(&name)?,
        by_when: args.by_when,
    };

    page.introduction();
    let shows = |asked: bool| asked || args.all;
    if shows(args.maintainers) {
        let names = page.details.about.maintainers.iter();
        line("Maintainers", names.map(|name| format!("@{name}")));
    }
    if shows(args.namespace) {
        line("Namespace", [&recipe.namespace]);
    }
    if shows(args.detectable) {
        page.detection();
    }
    if shows(args.tags) {
        line("Tags", &recipe.tags);
    }
    if shows(!args.no_versions) {
        page.versions()?;
    }
    if shows(!args.no_variants) {
        page.variants();
    }
    if args.phases {
        heading("Installation Phases");
        outln!("{INDENT}{}", recipes.phases(&name)?.join(INDENT));
    }
    if shows(!args.no_dependencies) {
        page.dependencies();
    }
    if shows(args.virtuals) {
        page.virtuals();
    }
    page.licenses();
    Ok(())
}

impl Page<'_> {
    fn introduction(&self) {
        let about = &self.details.about;
        outln!(
            "{}   {}",
            paint(ACCENT, format_args!("{}:", about.build_system_class)),
            self.recipe.name
        );
        heading("Description");
        wrap(
            INDENT,
            INDENT.len(),
            if about.description.is_empty() {
                "None"
            } else {
                &about.description
            },
        );
        line("Homepage", &about.homepage);
    }

    fn detection(&self) {
        let about = &self.details.about;
        line(
            "Externally Detectable",
            [about
                .executables
                .iter()
                .chain(&about.libraries)
                .next()
                .map_or("False", |_| "True")],
        );
        for (kind, patterns) in [
            ("executables", &about.executables),
            ("libraries", &about.libraries),
        ] {
            if !patterns.is_empty() {
                outln!("{INDENT}{kind}: {}", patterns.join(" "));
            }
        }
    }

    fn versions(&self) -> Result<()> {
        let mut declared: Vec<_> = self
            .recipe
            .versions
            .iter()
            .filter(|it| self.spec.versions.contains(&it.version))
            .collect();
        declared.sort_by(|a, b| b.version.cmp(&a.version));
        let numbers: Vec<_> = declared.iter().map(|it| it.version.clone()).collect();
        let sources = self.recipes.main_sources::<Source>(self.name, &numbers)?;
        let rows = |keep: &dyn Fn(&DeclaredVersion) -> bool| {
            let kept = declared.iter().zip(&sources).filter(|(it, _)| keep(it));
            let row = |(it, source): (&&DeclaredVersion, &Result<Option<Source>, _>)| Row {
                label: it.version.to_string(),
                value: source.iter().flatten().map(Source::to_string).collect(),
                ..Row::default()
            };
            kept.map(row).collect()
        };
        let preferred = DeclaredVersion::preferred(declared.iter().copied());
        table(
            "Preferred version",
            rows(&|it| preferred.is_some_and(|best| best.version == it.version)),
        );
        table("Safe versions", rows(&|it| !it.deprecated));
        table("Deprecated versions", rows(&|it| it.deprecated));
        Ok(())
    }

    fn variants(&self) {
        let rows =
            self.recipe
                .variants
                .iter()
                .zip(&self.details.variants)
                .map(|(variant, text)| {
                    let mut values: Vec<_> = variant
                        .values
                        .iter()
                        .map(|allowed| allowed.value.as_str())
                        .collect();
                    values.sort_by_key(|value| (*value != "none", *value));
                    let (default, value) = match variant.kind {
                        VariantKind::Bool => (
                            (variant.default == [TRUE]).to_string(),
                            "false, true".to_owned(),
                        ),
                        _ if values.is_empty() && text.rule.is_empty() => {
                            (variant.default.join(","), "*".to_owned())
                        }
                        _ => (variant.default.join(","), values.join(", ") + &text.rule),
                    };
                    let (when, description) = (variant.when.clone(), text.description.clone());
                    Row {
                        label: format!("{} [{default}]", variant.name),
                        value,
                        when,
                        description,
                    }
                });
        self.conditional("Variants", rows.collect());
    }

    fn dependencies(&self) {
        let mut edges: Vec<_> = self.recipe.dependencies.iter().collect();
        edges.sort_by_key(|edge| &edge.spec.name);
        let rows = edges.into_iter().map(|edge| Row {
            label: edge.spec.to_string(),
            value: edge.types.names().collect::<Vec<_>>().join(", "),
            when: edge.when.clone(),
            ..Row::default()
        });
        self.conditional("Dependencies", rows.collect());
    }

    fn virtuals(&self) {
        let rows = self
            .recipe
            .provided
            .iter()
            .map(|it| Row::plain(&it.spec, &it.when));
        self.conditional("Virtual Packages", rows.collect());
    }

    fn licenses(&self) {
        let rows = self
            .details
            .licenses
            .iter()
            .map(|it| Row::plain(&it.identifier, &it.when));
        self.conditional("Licenses", rows.collect());
    }

    /// Prints the rows whose conditions the spec does not rule out.
    fn conditional(&self, title: &str, mut rows: Vec<Row>) {
        rows.retain(|row| row.when.intersects(self.spec));
        if self.by_when {
            rows.sort_by_cached_key(|row| row.when.to_string());
        }
        table(title, rows);
    }
}

impl Row {
    fn plain(label: impl Display, when: &Spec) -> Self {
        Self {
            label: label.to_string(),
            when: when.clone(),
            ..Self::default()
        }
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

fn table(title: &str, rows: Vec<Row>) {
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

/// Prints `start` and then the words of `text`, in lines of which the later have an `indent`.
fn wrap(start: &str, indent: usize, text: &str) {
    let width = output::width();
    let (mut current, mut is_bare) = (start.to_owned(), true);
    for word in text.split_whitespace() {
        if !is_bare && current.chars().count() + word.chars().count() >= width {
            outln!("{}", current.trim_end());
            current = " ".repeat(indent);
        }
        current = current + word + " ";
        is_bare = false;
    }
    outln!("{}", current.trim_end());
}
