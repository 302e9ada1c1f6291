//! The `mirrors` section.

use spkg_host::secrets::Address;

use super::owned;
use crate::{Node, Origin, Paths, Result};

/// A place that holds sources, binaries or both.
#[derive(Clone, Debug)]
pub struct Mirror {
    /// Its key.
    pub name: String,
    /// How to read from it.
    pub fetch: MirrorAccess,
    /// How to write to it.
    pub push: MirrorAccess,
    /// Whether it holds sources.
    pub source: bool,
    /// Whether it holds binaries.
    pub binary: bool,
    /// Whether its binaries must be signed.
    pub signed: bool,
    /// Whether each new build is pushed to it.
    pub autopush: bool,
    /// Where it was written.
    pub origin: Origin,
}

/// One direction of a mirror. What the direction does not say comes from the mirror.
#[derive(Clone, Debug, Default)]
pub struct MirrorAccess {
    /// Its address. A path has become a `file://` URL.
    pub url: Address,
    /// The user and the password, or the id and the secret of an access key.
    pub access_pair: Option<(Credential, Credential)>,
    /// The session token of a temporary access key.
    pub access_token: Option<Credential>,
    /// A section of the AWS files.
    pub profile: Option<String>,
    /// The server of its bucket.
    pub endpoint_url: Option<String>,
    /// The name of an index that lists part of its binaries.
    pub view: Option<String>,
    /// Specs whose binaries are used even if excluded.
    pub include_binary: Vec<String>,
    /// Specs whose binaries are not used.
    pub exclude_binary: Vec<String>,
}

/// A part of a login.
#[derive(Clone)]
pub enum Credential {
    Given(String),
    /// The name of the environment variable that holds it.
    Variable(String),
}

impl std::fmt::Debug for Credential {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(spkg_host::secrets::HIDDEN)
    }
}

impl Credential {
    fn pair(node: &Node) -> Option<(Self, Self)> {
        let given = |node: &Node| node.as_str().map(|text| Self::Given(text.to_owned()));
        if let [id, secret] = node.items() {
            return given(id).zip(given(secret));
        }
        let id = Self::variable(node, "id_variable").or_else(|| given(node.get("id")?));
        id.zip(Self::variable(node, "secret_variable"))
    }

    fn variable(node: &Node, key: &str) -> Option<Self> {
        owned(node, key).map(Self::Variable)
    }
}

pub(crate) fn mirrors(node: &Node, paths: &Paths) -> Result<Vec<Mirror>> {
    let given = node.entries().filter(|(_, entry)| !entry.is_null());
    given
        .map(|(name, entry)| Mirror::read(name, entry, paths))
        .collect()
}

impl Mirror {
    fn read(name: &str, node: &Node, paths: &Paths) -> Result<Self> {
        let fetch = MirrorAccess::read(node, "fetch", paths);
        let push = MirrorAccess::read(node, "push", paths);
        let (Some(fetch), Some(push)) = (fetch.clone().or(push.clone()), push.or(fetch)) else {
            let message = format!("the mirror `{name}` has no `url`");
            return Err(node.origin.remark(message).into());
        };
        // Spack signs nothing in a registry.
        let is_registry = fetch.url.reveal().split([':', '+']).next() == Some("oci");
        Ok(Self {
            name: name.to_owned(),
            fetch,
            push,
            source: node.get_bool("source").unwrap_or(true),
            binary: node.get_bool("binary").unwrap_or(true),
            signed: node.get_bool("signed").unwrap_or(!is_registry),
            autopush: node.get_bool("autopush").unwrap_or(false),
            origin: node.origin.clone(),
        })
    }
}

impl MirrorAccess {
    fn read(mirror: &Node, direction: &str, paths: &Paths) -> Option<Self> {
        let own = mirror.get(direction).unwrap_or(mirror);
        let holder = |key| if own.get(key).is_some() { own } else { mirror };
        let url = own.as_str().map(|_| own).or(holder("url").get("url"))?;
        Some(Self {
            url: Address::new(paths.url(url)),
            access_pair: holder("access_pair")
                .get("access_pair")
                .and_then(Credential::pair),
            access_token: Credential::variable(
                holder("access_token_variable"),
                "access_token_variable",
            ),
            profile: owned(holder("profile"), "profile"),
            endpoint_url: owned(holder("endpoint_url"), "endpoint_url"),
            view: owned(holder("view"), "view"),
            include_binary: holder("include_binary").get_strings("include_binary"),
            exclude_binary: holder("exclude_binary").get_strings("exclude_binary"),
        })
    }
}
