//! Surveys of the addresses in all recipes: what can be read from them, and what kinds they are.

use std::collections::BTreeMap;
use std::fmt;

use spkg_core::{Result, Workspace};
use spkg_fetch::{Algorithm, Source};
use spkg_host::parallel::map_in_order;
use spkg_recipe::{Recipe, Recipes};
use spkg_spec::{Name, Version};

use crate::create::guess;

/// An address that a recipe spells out.
#[derive(Debug)]
pub struct Address {
    pub url: String,
    /// Whether the name that can be read from it is the package's, but for a prefix such as `py-`.
    pub tells_name: bool,
    /// Whether the version that can be read from it is one of the recipe's, but for its separators.
    pub tells_version: bool,
}

/// The addresses of all recipes, in order. One that several recipes have is there once for each.
pub fn all(workspace: &Workspace) -> Result<Vec<Address>> {
    let bare = |version: &Version| version.as_str().replace(['.', '-', '_'], "");
    let found = of_each_recipe(workspace, |recipes, recipe| {
        let judge = |(url, version): (String, Option<Version>)| {
            let name = guess::simplified(&guess::name(&url, version.as_ref()));
            let short = recipe.name.split_once('-').map(|(_, rest)| rest);
            let mut known = recipe.versions.iter().map(|it| bare(&it.version));
            Address {
                tells_name: name.is_some_and(|it| recipe.name == it || short == Some(&it)),
                tells_version: version
                    .map(|it| bare(&it))
                    .is_some_and(|read| known.any(|it| it == read)),
                url,
            }
        };
        Ok(Vec::from_iter(
            recipes.addresses(&recipe.name)?.into_iter().map(judge),
        ))
    })?;
    let mut addresses: Vec<_> = found.into_iter().flatten().collect();
    addresses.sort_by(|a, b| a.url.cmp(&b.url));
    Ok(addresses)
}

/// How many sources there are of each kind. It prints as a table.
#[derive(Debug, Default)]
pub struct Statistics {
    pub packages: usize,
    /// For versions and for resources, by a path of headings such as `url`, `schemes`, `https`.
    counts: BTreeMap<Vec<String>, [usize; 2]>,
    /// The addresses that have `http urls` or `md5 hashes`, by that and then by package.
    pub issues: BTreeMap<&'static str, BTreeMap<Name, Vec<String>>>,
}

/// Counts the sources of all versions and resources.
pub fn statistics(workspace: &Workspace) -> Result<Statistics> {
    let found = of_each_recipe(workspace, |recipes, recipe| {
        let (name, declared) = (&recipe.name, recipe.versions.iter());
        let versions: Vec<_> = declared.map(|it| it.version.clone()).collect();
        let mains = recipes.main_sources::<Source>(name, &versions)?;
        let resources = recipes.resource_sources::<Source>(name)?;
        let columns: [Vec<_>; 2] = [
            mains.into_iter().flatten().collect(),
            resources.into_iter().map(Some).collect(),
        ];
        Ok((name.clone(), columns))
    })?;
    let mut statistics = Statistics::default();
    for (package, columns) in found {
        statistics.packages += 1;
        for (column, sources) in columns.iter().enumerate() {
            for source in sources {
                statistics.add(&package, column, source.as_ref());
            }
        }
    }
    Ok(statistics)
}

impl Statistics {
    fn add(&mut self, package: &Name, column: usize, source: Option<&Source>) {
        let mut count = |path: &[&str]| {
            let path = path.iter().map(|&word| word.to_owned()).collect();
            self.counts.entry(path).or_default()[column] += 1;
        };
        count(&[]);
        match source {
            None => count(&["no code"]),
            Some(Source::Vcs(checkout)) => count(&[&format!("{:?}", checkout.tool).to_lowercase()]),
            Some(Source::Git(git)) => {
                let kinds = [
                    ("commit", &git.commit),
                    ("branch", &git.branch),
                    ("tag", &git.tag),
                ];
                let kind = kinds.iter().find(|(_, value)| value.is_some());
                count(&["git"]);
                count(&["git", kind.map_or("no ref", |(name, _)| name)]);
            }
            Some(Source::Url(file)) => {
                let scheme = file.url.split_once(':').map_or("", |(scheme, _)| scheme);
                let sum = file.checksum.as_deref().map(Algorithm::of_checksum);
                let sum = sum
                    .and_then(std::result::Result::ok)
                    .map_or("no checksum", |it| it.name());
                count(&["url"]);
                for (heading, kind) in [("schemes", scheme), ("checksums", sum)] {
                    count(&["url", heading]);
                    count(&["url", heading, kind]);
                }
                for (issue, is_so) in [
                    ("http urls", scheme == "http"),
                    ("md5 hashes", sum == "md5"),
                ] {
                    if is_so {
                        let known = self.issues.entry(issue).or_default();
                        known
                            .entry(package.clone())
                            .or_default()
                            .push(file.url.clone());
                    }
                }
            }
        }
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rule, totals) = ("-".repeat(62), self.counts.get(&Vec::new()));
        writeln!(f, "{rule}")?;
        writeln!(
            f,
            "{:20}{:>12}{:>9}{:>12}{:>9}",
            "stat", "versions", "%", "resources", "%"
        )?;
        for (path, counts) in &self.counts {
            let Some((name, above)) = path.split_last() else {
                continue;
            };
            if above.is_empty() {
                writeln!(f, "{rule}")?;
            }
            write!(f, "{:20}", "    ".repeat(above.len()) + name)?;
            // The two headings below `url` have no figures of their own.
            if above != ["url"] {
                for (&count, &total) in counts.iter().zip(totals.into_iter().flatten()) {
                    write!(f, "{count:12}{:8.1}%", percent(count, total))?;
                }
            }
            writeln!(f)?;
        }
        write!(f, "{rule}")
    }
}

/// `part` of `whole` in hundredths, or 0 of nothing.
pub fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}

/// A recipe that cannot answer is left out, with a warning.
fn of_each_recipe<T: Send>(
    workspace: &Workspace,
    ask: impl Fn(&Recipes, &Recipe) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let recipes = workspace.recipes()?;
    let one = |(): &mut (), name: &Name| ask(recipes, &*recipes.get(name)?);
    let answers = map_in_order(&recipes.names(), workspace.default_jobs()?, || (), one);
    let warn = |error| workspace.reporter().warn_of("a recipe is left out", error);
    Ok(answers
        .into_iter()
        .filter_map(|it| it.map_err(warn).ok())
        .collect())
}
