//! Says where in a repository's history a version last was.
//!
//! A refusal must be quick, so this reads the text of recipes and runs none, and fetches nothing.

use std::path::{Path, PathBuf};

use regex_lite::Regex;
use spkg_fetch::GitHistory;
use spkg_recipe::Repository;
use spkg_shell::Shell;
use spkg_spec::{Spec, Version};

use super::clones::{Clones, packages_in, short};
use crate::workspace::repositories::USUAL_PLACES;
use crate::{Error, Result, Workspace};

/// A history up to this long is read whole. Of a longer one, a sample is read first.
const MOST_COMMITS: usize = 1000;
const SAMPLES: usize = 48;

/// Advice for a request of a version, or of a package, that today's recipes lack.
pub(crate) fn hint(workspace: &Workspace, spec: &Spec) -> Result<Option<String>> {
    let (clones, recipes, name) = (
        Clones::of(workspace)?,
        workspace.recipes()?,
        spec.name_or_empty(),
    );
    let known = recipes.get(name).ok();
    let mut listed = known.iter().flat_map(|recipe| &recipe.versions);
    if known.is_some()
        && (spec.versions.is_any() || listed.any(|it| spec.versions.contains(&it.version)))
    {
        return Ok(None);
    }
    let wanted = Spec {
        versions: spec.versions.clone(),
        ..Spec::named(name)
    };
    let mut advice = None;
    for (repository, git) in clones.all() {
        let finder = Finder::new(repository, git, &wanted)?;
        let command = |option: &str, revision: &str| match clones.entry_of(git) {
            Some(repo) => format!(
                "spkg repo update {} {option} {}",
                quoted(&repo.name),
                quoted(revision)
            ),
            None => format!(
                "git -C {} checkout {}",
                quoted(&git.top.to_string_lossy()),
                quoted(revision)
            ),
        };
        let found = match finder.last_release()? {
            Some(tag) => Some((command("--tag", &tag), tag)),
            // An unknown name is most often a slip of the keyboard.
            None if known.is_none() && spec.versions.is_any() => None,
            None => finder.last_commit()?.map(|id| {
                (
                    command("--commit", short(&id)),
                    format!("commit {}", short(&id)),
                )
            }),
        };
        if let Some((command, place)) = found {
            let namespace = &repository.namespace;
            return Ok(Some(format!(
                "{wanted} is last in {place} of {namespace}; to use those recipes, run `{command}`"
            )));
        }
        if known
            .as_ref()
            .is_some_and(|it| it.namespace == repository.namespace)
            && git.is_shallow()
        {
            let top = quoted(&git.top.to_string_lossy());
            advice = Some(format!(
                "to learn whether earlier recipes have {wanted}, run `git -C {top} fetch --unshallow --tags` and ask again"
            ));
        }
    }
    Ok(advice)
}

fn quoted(word: &str) -> String {
    Shell::Sh.quote(word).to_string()
}

struct Finder<'a> {
    git: &'a GitHistory,
    wanted: &'a Spec,
    /// Where the recipe is now, and where it may have been.
    files: Vec<PathBuf>,
    directive: Regex,
}

impl<'a> Finder<'a> {
    fn new(repository: &Repository, git: &'a GitHistory, wanted: &'a Spec) -> Result<Self> {
        let name = wanted.name_or_empty();
        let mut folders = vec![packages_in(repository, git).join(repository.folder_name(name))];
        if repository.namespace == "builtin" {
            folders.extend(USUAL_PLACES.map(|place| Path::new(place).join("packages").join(name)));
        }
        Ok(Self {
            git,
            wanted,
            files: folders
                .iter()
                .map(|folder| folder.join("package.py"))
                .collect(),
            directive: Regex::new(r#"^\s*["']([^"']+)["']"#).map_err(Error::other)?,
        })
    }

    /// A release is a tag such as `v2025.07.0` or `1.2`.
    fn last_release(&self) -> Result<Option<String>> {
        let mut tags = self.git.tags()?;
        tags.retain(|(name, _)| {
            name.trim_start_matches('v')
                .starts_with(|c: char| c.is_ascii_digit())
        });
        let found = self.first_of(tags.iter().map(|(_, commit)| commit))?;
        Ok(found.map(|at| tags.swap_remove(at).0))
    }

    fn last_commit(&self) -> Result<Option<String>> {
        let all = self.git.main_line()?;
        let step = if all.len() > MOST_COMMITS {
            all.len() / SAMPLES
        } else {
            1
        };
        let Some(at) = self.first_of(all.iter().step_by(step))? else {
            return Ok(None);
        };
        // The version was dropped between this sample and the one before, so halve that stretch.
        let (mut start, mut hit) = ((at * step + 1).saturating_sub(step), at * step);
        while start < hit {
            let middle = start.midpoint(hit);
            match self.first_of([&all[middle]].into_iter())? {
                Some(_) => hit = middle,
                None => start = middle + 1,
            }
        }
        Ok(all.get(hit).cloned())
    }

    /// The position of the first commit at which the recipe lists a wanted version.
    fn first_of<'c>(&self, commits: impl Iterator<Item = &'c String>) -> Result<Option<usize>> {
        let places = commits.flat_map(|commit| {
            self.files
                .iter()
                .map(move |file| (commit.as_str(), &**file))
        });
        let texts = self.git.read(&Vec::from_iter(places))?;
        let found = texts
            .iter()
            .position(|text| text.as_ref().is_some_and(|it| self.lists(it)));
        Ok(found.map(|at| at / self.files.len()))
    }

    fn lists(&self, recipe: &[u8]) -> bool {
        let text = String::from_utf8_lossy(recipe);
        let code: Vec<_> = text
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'))
            .collect();
        let version = |rest: &str| self.directive.captures(rest)?[1].parse::<Version>().ok();
        let code = code.join("\n");
        let mut versions = code.split(" version(").skip(1).filter_map(version);
        versions.any(|version| self.wanted.versions.contains(&version))
    }
}
