//! Drafts a recipe from the address of a release.

pub(crate) mod guess;
mod pyproject;
mod templates;

use std::path::{Path, PathBuf};

use spkg_core::workspace::DOWNLOADS_AT_ONCE;
use spkg_core::{Context, Error, Result, WithHint, Workspace, bail};
use spkg_fetch::UrlSource;
use spkg_fetch::address::{archive_extension, file_url, redact};
use spkg_recipe::{Generation, ReleaseSearch, Repository};
use spkg_spec::Version;

use self::guess::Contents;
use self::templates::{Draft, Template};
use crate::download::{self, Stage};
use crate::editing::RepositoryChoice;
use crate::releases::{self, Choose, Found};

/// What to draft. It needs a `url` or a `name`.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The URL or file of an archive, or only a name.
    pub url: Option<String>,
    /// The package's name, if the address does not tell.
    pub name: Option<String>,
    /// One of the [`templates`], if the archive does not tell.
    pub template: Option<String>,
    /// Replace a recipe of the same name.
    pub force: bool,
    /// Keep the downloads.
    pub keep_stage: bool,
    pub repository: RepositoryChoice,
}

/// The names of the build systems that a recipe can be drafted for.
pub fn templates() -> impl Iterator<Item = &'static str> {
    Template::names()
}

/// Writes the recipe, and gives its file.
pub fn recipe(workspace: &Workspace, options: &Options, choose: Choose<'_>) -> Result<PathBuf> {
    let repository = options.repository.to_write(workspace)?;
    let url = options.address()?;
    let version = url
        .as_deref()
        .map(|url| version_in(url, workspace))
        .transpose()?
        .flatten();
    let name = match (options.name.as_ref(), &url) {
        (None, Some(url)) => guess::name(url, version.as_ref()),
        (given, _) => given.or(options.url.as_ref()).cloned().unwrap_or_default(),
    };
    let name = guess::simplified(&name)
        .with_context(|| format!("`{name}` cannot be a package's name"))
        .hint("give one of letters, digits and `-` with `--name`")?;
    let forced = options.template.as_deref().map(Template::named);
    let check_vacant = |template: &Template| {
        let file = repository.recipe_file(&template.package_name(&name));
        if file.exists() && !options.force {
            let refusal = Error::refused(format!("{} exists", file.display()));
            return Err(refusal.hint("change it with `spkg edit`, or replace it with `--force`"));
        }
        Ok(file)
    };
    forced.map(check_vacant).transpose()?;

    let (directives, contents) = match &url {
        Some(url) if forced.is_none_or(Template::has_code) => {
            options.inspect(&name, url, version.as_ref(), choose, workspace)?
        }
        _ => Default::default(),
    };
    let template =
        forced.unwrap_or_else(|| Template::named(contents.build_system.unwrap_or("generic")));
    if forced.is_none() && url.is_some() {
        match contents.build_system {
            Some(guessed) => workspace
                .reporter()
                .status(format_args!("Its build system seems to be {guessed}")),
            None => workspace.reporter().warn(format_args!(
                "no build system is recognised, so `install` is yours to write"
            )),
        }
    }
    let file = check_vacant(template)?;
    let draft = Draft {
        name: &template.package_name(&name),
        url: url.as_deref(),
        directives: &directives,
        languages: &contents.languages,
        python_dependencies: contents
            .pyproject
            .as_deref()
            .and_then(pyproject::directives),
        namespace: home_of(template, &repository, workspace)?,
    };
    spkg_host::write_atomic(&file, template.render(&draft))?;
    Ok(file)
}

impl Options {
    fn address(&self) -> Result<Option<String>> {
        Ok(match &self.url {
            Some(url) if url.contains("://") => Some(url.clone()),
            Some(path) if Path::new(path).is_file() => Some(file_url(&fs_err::canonicalize(path)?)),
            Some(path) if path.contains('/') || archive_extension(path).is_some() => {
                bail!("`{path}` is neither a URL nor a file")
            }
            _ => None,
        })
    }

    /// Downloads the releases. Gives their directives, and what the one at `url` holds.
    fn inspect(
        &self,
        name: &str,
        url: &str,
        version: Option<&Version>,
        choose: Choose<'_>,
        workspace: &Workspace,
    ) -> Result<(Vec<String>, Contents)> {
        let placeholder = Version::parse("0")?;
        let given = version.unwrap_or(&placeholder);
        let mut found = Found::new();
        if version.is_some() {
            let search = ReleaseSearch {
                examples: vec![url.to_owned()],
                ..ReleaseSearch::default()
            };
            found = releases::find(&search, workspace)?;
        } else {
            workspace.reporter().warn(format_args!(
                "{} shows no version, so the recipe calls it 0",
                redact(url)
            ));
        }
        found = choose(found, &|_| false)?;
        found.insert(given.clone(), url.to_owned());

        let expand = !guess::is_used_whole(url);
        let source = |url| UrlSource {
            url,
            expand,
            ..UrlSource::default()
        };
        let wanted: Vec<_> = found
            .into_iter()
            .rev()
            .map(|(it, url)| (it, source(url)))
            .collect();
        let stage = Stage::new(name, self.keep_stage, workspace)?;
        let downloads = stage.download_all(&wanted, DOWNLOADS_AT_ONCE);
        let (mut summed, mut contents) = (Vec::new(), Contents::default());
        for ((version, _), download) in wanted.iter().zip(downloads) {
            match download {
                Ok(download) if version == given => {
                    contents = Contents::of(&download.file, url)?;
                    summed.push((version, download));
                }
                Ok(download) => summed.push((version, download)),
                Err(error) if version == given => return Err(error),
                Err(error) => workspace.reporter().warn(format_args!("{error}")),
            }
        }
        let directives = summed.iter().map(|(version, download)| {
            let needs_url = download.url != url.replace(given.as_str(), version.as_str());
            download::directive(version, download, needs_url, contents.is_archive)
        });
        Ok((directives.collect(), contents))
    }
}

/// The name and the version that a draft takes from the address of a release.
pub fn name_and_version(url: &str, workspace: &Workspace) -> Result<(String, Version)> {
    let version = version_in(url, workspace)?.context("the address holds no version")?;
    Ok((guess::name(url, Some(&version)), version))
}

fn version_in(url: &str, workspace: &Workspace) -> Result<Option<Version>> {
    let only = [url.to_owned()];
    let found = workspace.recipes()?.releases_among(&only, &only)?;
    Ok(found.into_iter().next().map(|(version, _)| version))
}

/// The namespace to import the template's class from. Recipes of the old API import none.
fn home_of(
    template: &Template,
    repository: &Repository,
    workspace: &Workspace,
) -> Result<Option<String>> {
    if repository.generation() == Generation::Legacy {
        return Ok(None);
    }
    let has_it = |it: &&Repository| {
        it.build_systems()
            .join(format!("{}.py", template.module))
            .is_file()
    };
    let home = [repository]
        .into_iter()
        .chain(workspace.recipes()?.repositories())
        .find(has_it);
    if home.is_none() && template.module == "generic" {
        return Ok(None);
    }
    let namespace = home
        .map(|home| home.namespace.to_string())
        .unwrap_or_else(|| {
            workspace.reporter().warn(format_args!(
                "no repository in use has the build system `{}`; Spack's `builtin` does",
                template.module
            ));
            "builtin".to_owned()
        });
    Ok(Some(namespace))
}
