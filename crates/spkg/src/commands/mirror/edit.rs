//! The subcommands that change the `mirrors` section.

use serde_json::{Map, Value, json};
use spkg_config::{Config, Document, Position, Section};
use spkg_core::{Error, Result, Workspace};

const SCHEMES: [&str; 4] = ["file", "ftp", "http", "https"];

/// Add a mirror, to be tried before the others of its scope
#[derive(Debug, clap::Args)]
pub(super) struct Add {
    /// What to call it
    name: String,
    /// Its URL or folder
    url: String,
    /// The scope to change
    #[arg(long)]
    scope: Option<String>,
    /// Read the binaries through the index of this name
    #[arg(short = 'n', long = "name", value_name = "VIEW")]
    view: Option<String>,
    #[command(flatten)]
    options: Options,
}

/// Remove a mirror
#[derive(Debug, clap::Args)]
pub(super) struct Remove {
    /// The mirror's name
    name: String,
    /// The scope to change; by default the highest that has the mirror
    #[arg(long)]
    scope: Option<String>,
    /// Remove it from every scope
    #[arg(long, conflicts_with = "scope")]
    all_scopes: bool,
}

/// Change the settings of a mirror
#[derive(Debug, clap::Args)]
pub(super) struct Set {
    #[command(flatten)]
    target: Target,
    /// Its new URL or folder
    #[arg(long)]
    url: Option<String>,
    #[command(flatten)]
    options: Options,
}

/// Change the URL of a mirror
#[derive(Debug, clap::Args)]
pub(super) struct SetUrl {
    #[command(flatten)]
    target: Target,
    /// Its new URL or folder
    url: String,
}

#[derive(Debug, clap::Args)]
struct Target {
    /// The mirror's name
    name: String,
    /// Change only the URL that is read
    #[arg(long, conflicts_with = "push", requires = "url")]
    fetch: bool,
    /// Change only the URL that is written
    #[arg(long, requires = "url")]
    push: bool,
    /// The scope to change; by default the highest that has the mirror
    #[arg(long)]
    scope: Option<String>,
}

#[derive(Debug, Default, clap::Args)]
struct Options {
    /// What it holds; both by default
    #[arg(long = "type", value_name = "TYPE", value_parser = ["binary", "source"])]
    types: Vec<String>,
    /// Push each new build to it
    #[arg(long, conflicts_with = "no_autopush")]
    autopush: bool,
    /// Do not push new builds to it (the default)
    #[arg(long)]
    no_autopush: bool,
    /// Sign what is pushed and verify what is installed (the default)
    #[arg(long, conflicts_with = "unsigned")]
    signed: bool,
    /// Neither sign nor verify its binaries
    #[arg(long)]
    unsigned: bool,
}

impl Add {
    pub(super) fn run(self, workspace: &Workspace) -> Result<()> {
        let config = workspace.config()?;
        let url = location(&self.url, config)?;
        let mut entry = Map::from_iter([("url".to_owned(), json!(url))]);
        entry.extend(
            self.options
                .settings()
                .map(|(key, value)| (key.to_owned(), json!(value))),
        );
        entry.extend(self.view.map(|view| ("view".to_owned(), json!(view))));
        let entry = if entry.len() == 1 {
            json!(url)
        } else {
            Value::Object(entry)
        };
        let name = self.name.as_str();
        config.edit(self.scope.as_deref(), Section::Mirrors, |document| {
            if document.get(&[name]).is_some() {
                return Err(
                    Error::refused(format!("there is a mirror `{name}` already"))
                        .hint(format!("change it with `spkg mirror set-url {name} URL`")),
                );
            }
            Ok(document.set_at(&[name], entry, Position::First)?)
        })
    }
}

impl Remove {
    pub(super) fn run(self, workspace: &Workspace) -> Result<()> {
        let config = workspace.config()?;
        let scopes = scopes_of(&self.name, self.scope.as_deref(), config)?;
        for scope in scopes
            .iter()
            .take(if self.all_scopes { scopes.len() } else { 1 })
        {
            config.edit(Some(scope), Section::Mirrors, |document| {
                document.remove(&[&self.name])
            })?;
            status!("Removed mirror {} from {scope} scope", self.name);
        }
        Ok(())
    }
}

impl Set {
    pub(super) fn run(self, workspace: &Workspace) -> Result<()> {
        self.target
            .change(self.url.as_deref(), &self.options, workspace.config()?)
    }
}

impl SetUrl {
    pub(super) fn run(self, workspace: &Workspace) -> Result<()> {
        self.target
            .change(Some(&self.url), &Options::default(), workspace.config()?)
    }
}

impl Target {
    fn change(&self, url: Option<&str>, options: &Options, config: &Config) -> Result<()> {
        let url = url.map(|url| location(url, config)).transpose()?;
        let scopes = scopes_of(&self.name, self.scope.as_deref(), config)?;
        config.edit(
            scopes.first().map(String::as_str),
            Section::Mirrors,
            |document| {
                if let Some(url) = &url {
                    self.set_url(url, document)?;
                }
                for (key, value) in options.settings() {
                    self.spell_out(document)?;
                    document.set(&[&self.name, key], json!(value))?;
                }
                Ok(())
            },
        )
    }

    fn set_url(&self, url: &str, document: &mut Document) -> Result<()> {
        let name = self.name.as_str();
        let own = |direction| document.get(&[name, direction]).is_some();
        let places = match (self.fetch, self.push) {
            (true, _) => vec![vec![name, "fetch"]],
            (_, true) => vec![vec![name, "push"]],
            // A direction with a URL of its own would otherwise keep the old one.
            _ => {
                let directions = ["fetch", "push"]
                    .into_iter()
                    .filter(|direction| own(direction));
                directions
                    .map(|direction| vec![name, direction])
                    .chain([vec![name]])
                    .collect()
            }
        };
        if self.fetch || self.push {
            self.spell_out(document)?;
        }
        for mut keys in places {
            keys.extend(
                document
                    .get(&keys)
                    .is_some_and(|entry| entry.as_str().is_none())
                    .then_some("url"),
            );
            document.set(&keys, url)?;
        }
        Ok(())
    }

    /// Turns an entry that is only a URL into a mapping.
    fn spell_out(&self, document: &mut Document) -> Result<()> {
        if let Some(url) = document.get(&[&self.name]).and_then(|entry| entry.as_str()) {
            document.set(&[&self.name], json!({ "url": url }))?;
        }
        Ok(())
    }
}

impl Options {
    /// The keys that the flags set.
    fn settings(&self) -> impl Iterator<Item = (&'static str, bool)> {
        let either = |yes: bool, no: bool| (yes || no).then_some(yes);
        let holds =
            |kind| (!self.types.is_empty()).then(|| self.types.iter().any(|given| given == kind));
        let settings = [
            ("binary", holds("binary")),
            ("source", holds("source")),
            ("autopush", either(self.autopush, self.no_autopush)),
            ("signed", either(self.signed, self.unsigned)),
        ];
        settings
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?)))
    }
}

/// What to record for a URL or folder. A relative path in a file would count from that file.
fn location(given: &str, config: &Config) -> Result<String> {
    match given.split_once("://") {
        Some((scheme, _)) if !SCHEMES.contains(&scheme) => Err(Error::refused(format!(
            "`{scheme}://` mirrors are not supported"
        ))
        .hint("use the mirror's `https://` address, or a folder")),
        None if !given.starts_with(['/', '$', '~']) => Ok(config
            .paths()
            .resolve_from(&config.context().current_dir, given)
            .display()
            .to_string()),
        _ => Ok(given.to_owned()),
    }
}

/// The scopes that define a mirror, the highest first; at least one.
fn scopes_of(name: &str, only: Option<&str>, config: &Config) -> Result<Vec<String>> {
    let only = only.map(|scope| config.scope(scope)).transpose()?;
    let scopes = config
        .scopes_with(Section::Mirrors, &[name])?
        .into_iter()
        .map(|scope| scope.name.clone());
    let scopes: Vec<_> = scopes
        .filter(|scope| only.is_none_or(|only| only.name == *scope))
        .collect();
    if scopes.is_empty() {
        let place = only
            .map(|scope| format!(" in the `{}` scope", scope.name))
            .unwrap_or_default();
        return Err(
            Error::refused(format!("there is no mirror `{name}`{place}"))
                .hint("`spkg mirror list` shows the mirrors"),
        );
    }
    Ok(scopes)
}
