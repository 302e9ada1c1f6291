//! `spkg create`

mod guess;
mod templates;

use std::path::Path;

use clap::builder::PossibleValuesParser;
use spkg_core::{Context, Error, Result, WithHint, Workspace, bail};
use spkg_fetch::UrlSource;
use spkg_fetch::address::{archive_extension, file_url, redact};
use spkg_recipe::{Generation, ReleaseSearch, Repository};
use spkg_spec::Version;

use self::guess::Contents;
use self::templates::{Draft, Template};
use crate::editing::RepositoryArgs;
use crate::editor;
use crate::releases::{self, Found, Stage};

/// Write a new recipe, from the address of a release if you give one
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The URL or file of an archive, or only a name
    #[arg(required_unless_present = "name")]
    url: Option<String>,
    /// The package's name, if the address does not tell
    #[arg(short, long)]
    name: Option<String>,
    /// The build system, if the archive does not tell
    #[arg(short, long, value_parser = PossibleValuesParser::new(Template::names()))]
    template: Option<String>,
    /// Replace a recipe of the same name
    #[arg(short, long)]
    force: bool,
    /// Do not open the recipe in your editor
    #[arg(long)]
    skip_editor: bool,
    /// Do not ask which versions to take
    #[arg(short, long)]
    batch: bool,
    /// Keep the downloads
    #[arg(long)]
    keep_stage: bool,
    #[command(flatten)]
    repository: RepositoryArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let repository = args.repository.to_write(workspace)?;
    let url = args.address()?;
    let version = url
        .as_deref()
        .map(|url| version_in(url, workspace))
        .transpose()?
        .flatten();
    let name = match (args.name.as_ref(), &url) {
        (None, Some(url)) => guess::name(url, version.as_ref()),
        (given, _) => given.or(args.url.as_ref()).cloned().unwrap_or_default(),
    };
    let name = guess::simplified(&name)
        .with_context(|| format!("`{name}` cannot be a package's name"))
        .hint("give one of letters, digits and `-` with `--name`")?;
    let forced = args.template.as_deref().map(Template::named);
    let check_vacant = |template: &Template| {
        let file = repository.recipe_file(&template.package_name(&name));
        if file.exists() && !args.force {
            let refusal = Error::refused(format!("{} exists", file.display()));
            return Err(refusal.hint("change it with `spkg edit`, or replace it with `--force`"));
        }
        Ok(file)
    };
    forced.map(check_vacant).transpose()?;

    let (directives, contents) = match &url {
        Some(url) if forced.is_none_or(Template::has_code) => {
            args.inspect(&name, url, version.as_ref(), workspace)?
        }
        _ => Default::default(),
    };
    let template =
        forced.unwrap_or_else(|| Template::named(contents.build_system.unwrap_or("generic")));
    if forced.is_none() && url.is_some() {
        match contents.build_system {
            Some(guessed) => status!("Its build system seems to be {guessed}"),
            None => warning!("no build system is recognised, so `install` is yours to write"),
        }
    }
    let file = check_vacant(template)?;
    let draft = Draft {
        name: &template.package_name(&name),
        url: url.as_deref(),
        directives: &directives,
        languages: &contents.languages,
        namespace: home_of(template, &repository, workspace)?,
    };
    spkg_host::write_atomic(&file, template.render(&draft))?;
    status!("Created {}", file.display());
    if !args.skip_editor {
        editor::open(&file)?;
    }
    Ok(())
}

impl Args {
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
            warning!("{} shows no version, so the recipe calls it 0", redact(url));
        }
        if releases::is_interactive(self.batch) {
            found = releases::choose(found, |_| false)?;
        }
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
        status!(
            "Downloading {} of {name}",
            spkg_core::words::counted(wanted.len(), "version")
        );
        let stage = Stage::new(name, self.keep_stage, workspace)?;
        let downloads = stage.download_all(&wanted, releases::DOWNLOADS_AT_ONCE);
        let (mut summed, mut contents) = (Vec::new(), Contents::default());
        for ((version, _), download) in wanted.iter().zip(downloads) {
            match download {
                Ok(download) if version == given => {
                    contents = Contents::of(&download.file, url)?;
                    summed.push((version, download));
                }
                Ok(download) => summed.push((version, download)),
                Err(error) if version == given => return Err(error),
                Err(error) => warning!("{error}"),
            }
        }
        let directives = summed.iter().map(|(version, download)| {
            let needs_url = download.url != url.replace(given.as_str(), version.as_str());
            releases::directive(version, download, needs_url, contents.is_archive)
        });
        Ok((directives.collect(), contents))
    }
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
            warning!(
                "no repository in use has the build system `{}`; Spack's `builtin` does",
                template.module
            );
            "builtin".to_owned()
        });
    Ok(Some(namespace))
}
