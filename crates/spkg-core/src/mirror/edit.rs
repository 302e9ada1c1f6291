//! Changes to the `mirrors` section.

use serde_json::{Map, Value, json};
use spkg_config::{Config, Document, Position, Section};

use crate::workspace::Direction;
use crate::{Error, Result, Workspace};

const SCHEMES: [&str; 7] = ["file", "ftp", "http", "https", "oci", "oci+http", "s3"];

/// One mirror of the configuration.
#[derive(Debug, Clone, Default)]
pub struct Entry {
    pub name: String,
    /// By default, the highest scope that has the mirror, or for a new one the usual scope.
    pub scope: Option<String>,
}

/// The keys of a mirror to set. `None` leaves one as it is.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub binary: Option<bool>,
    pub source: Option<bool>,
    pub autopush: Option<bool>,
    pub signed: Option<bool>,
    /// The name of the index through which binaries are read.
    pub view: Option<String>,
    pub connection: Connection,
}

/// How to reach a bucket or a registry. Each direction of a mirror can have its own.
#[derive(Debug, Clone, Default)]
pub struct Connection {
    /// A user, or the id of an access key.
    pub id: Option<String>,
    pub id_variable: Option<String>,
    pub secret_variable: Option<String>,
    pub token_variable: Option<String>,
    pub profile: Option<String>,
    pub endpoint_url: Option<String>,
}

impl Entry {
    /// Scripts add mirrors to Spack's `defaults`, which are a folder of its checkout. Where the
    /// defaults are inside the program, such a mirror goes to the other scope of the installation.
    fn scope_in(&self, config: &Config) -> Result<Option<&str>> {
        Ok(match self.scope.as_deref() {
            Some("defaults") if !config.scope("defaults")?.is_writable() => Some("spack"),
            scope => scope,
        })
    }
}

impl Connection {
    /// The keys to set. Half of an `access_pair` is completed from the `old` one.
    fn given(&self, old: &Value) -> Result<Vec<(&'static str, Value)>> {
        let texts = [
            ("access_token_variable", &self.token_variable),
            ("profile", &self.profile),
            ("endpoint_url", &self.endpoint_url),
        ];
        let entry =
            |(key, text): (&'static str, &Option<String>)| Some((key, json!(text.as_ref()?)));
        let mut given: Vec<_> = texts.into_iter().filter_map(entry).collect();
        let id = entry(("id", &self.id)).or(entry(("id_variable", &self.id_variable)));
        let secret = entry(("secret_variable", &self.secret_variable));
        if id.is_some() || secret.is_some() {
            let kept = |key: &'static str| Some((key, old.get(key)?.clone()));
            let id = id.or(kept("id")).or(kept("id_variable"));
            let Some((id, secret)) = id.zip(secret.or(kept("secret_variable"))) else {
                let reason =
                    "a login needs both a user or key id, and the variable with its secret";
                return Err(Error::usage(reason));
            };
            given.push(("access_pair", json!({id.0: id.1, secret.0: secret.1})));
        }
        Ok(given)
    }
}

impl Settings {
    fn given(&self) -> impl Iterator<Item = (&'static str, Value)> {
        let flags = [
            ("binary", self.binary),
            ("source", self.source),
            ("autopush", self.autopush),
            ("signed", self.signed),
        ];
        let flags = flags
            .into_iter()
            .filter_map(|(key, value)| Some((key, json!(value?))));
        flags.chain(self.view.as_ref().map(|view| ("view", json!(view))))
    }
}

/// Adds a mirror at a URL or folder, to be tried before the others of its scope.
pub fn add(workspace: &Workspace, mirror: &Entry, url: &str, settings: &Settings) -> Result<()> {
    let config = workspace.config()?;
    let url = location(url, config)?;
    let mut entry = Map::from_iter([("url".to_owned(), json!(url))]);
    let given = settings
        .given()
        .chain(settings.connection.given(&Value::Null)?);
    entry.extend(given.map(|(key, value)| (key.to_owned(), value)));
    let entry = if entry.len() == 1 {
        json!(url)
    } else {
        Value::Object(entry)
    };
    let name = mirror.name.as_str();
    config.edit(mirror.scope_in(config)?, Section::Mirrors, |document| {
        if document.get(&[name]).is_some() {
            return Err(
                Error::refused(format!("there is a mirror `{name}` already"))
                    .hint(format!("change it with `spkg mirror set-url {name} URL`")),
            );
        }
        Ok(document.set_at(&[name], entry, Position::First)?)
    })
}

/// Removes a mirror from one scope, or from all, and returns their names.
pub fn remove(workspace: &Workspace, mirror: &Entry, all_scopes: bool) -> Result<Vec<String>> {
    let config = workspace.config()?;
    let mut scopes = scopes_of(&mirror.name, mirror.scope_in(config)?, config)?;
    if !all_scopes {
        scopes.truncate(1);
    }
    for scope in &scopes {
        config.edit(Some(scope), Section::Mirrors, |document| {
            document.remove(&[&mirror.name])
        })?;
    }
    Ok(scopes)
}

/// Changes a mirror's settings, and perhaps its URL: for one `direction`, or else for both.
pub fn change(
    workspace: &Workspace,
    mirror: &Entry,
    url: Option<&str>,
    direction: Option<Direction>,
    settings: &Settings,
) -> Result<()> {
    let (config, name) = (workspace.config()?, mirror.name.as_str());
    let url = url.map(|url| location(url, config)).transpose()?;
    let scopes = scopes_of(name, mirror.scope_in(config)?, config)?;
    let scope = scopes.first().map(String::as_str);
    config.edit(scope, Section::Mirrors, |document| {
        if let Some(url) = &url {
            set_url(name, url, direction, document)?;
        }
        for (key, value) in settings.given() {
            spell_out(&[name], document)?;
            document.set(&[name, key], value)?;
        }
        let mut place = vec![name];
        place.extend(direction.map(|direction| match direction {
            Direction::Fetch => "fetch",
            Direction::Push => "push",
        }));
        let pair_in =
            |place: &[&str]| Some(document.get(&[place, &["access_pair"]].concat())?.to_json());
        let old = pair_in(&place).or(pair_in(&[name])).unwrap_or_default();
        for (key, value) in settings.connection.given(&old)? {
            spell_out(&[name], document)?;
            spell_out(&place, document)?;
            document.set(&[&place[..], &[key]].concat(), value)?;
        }
        Ok(())
    })
}

fn set_url(
    name: &str,
    url: &str,
    direction: Option<Direction>,
    document: &mut Document,
) -> Result<()> {
    let places = match direction {
        Some(Direction::Fetch) => vec![vec![name, "fetch"]],
        Some(Direction::Push) => vec![vec![name, "push"]],
        // A direction with a URL of its own would otherwise keep the old one.
        None => {
            let own = [vec![name, "fetch"], vec![name, "push"]].into_iter();
            let own = own.filter(|keys| document.get(keys).is_some());
            own.chain([vec![name]]).collect()
        }
    };
    if direction.is_some() {
        spell_out(&[name], document)?;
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
fn spell_out(keys: &[&str], document: &mut Document) -> Result<()> {
    if let Some(url) = document.get(keys).and_then(|entry| entry.as_str()) {
        document.set(keys, json!({ "url": url }))?;
    }
    Ok(())
}

/// What to record for a URL or folder. A relative path in a file would count from that file.
fn location(given: &str, config: &Config) -> Result<String> {
    match given.split_once("://") {
        Some((scheme, _)) if !SCHEMES.contains(&scheme) => Err(Error::refused(format!(
            "`{scheme}://` mirrors are not supported"
        ))
        .hint("use the mirror's `https://` address, or a folder")),
        Some(("oci" | "oci+http", _)) if spkg_fetch::ImageName::parse(given).is_none() => Err(
            Error::usage("a registry's address has the form `oci://HOST/REPOSITORY`"),
        ),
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
