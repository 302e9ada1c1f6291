//! Who the user is to registries and buckets: by a mirror's settings, or else by the variables
//! and files that other clients read. No metadata service is ever asked.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use spkg_host::secrets::Address;

/// What a mirror's settings say about reaching it.
#[derive(Clone, Default)]
pub struct Account {
    /// It applies to this address and to all below it.
    pub url: String,
    /// A user and a password, or the id and the secret of an access key.
    pub login: Option<(String, String)>,
    /// The session token that goes with a temporary access key.
    pub token: Option<String>,
    /// A section of the AWS files.
    pub profile: Option<String>,
    /// The server that has the bucket, if that is not Amazon's.
    pub endpoint: Option<String>,
}

/// All that is known about the user's accounts.
#[derive(Clone, Default)]
pub struct Accounts {
    /// Of two for one address, the first counts.
    pub configured: Vec<Account>,
    /// The user's environment variables.
    pub variables: BTreeMap<String, String>,
}

/// How to reach one bucket.
pub(crate) struct BucketAccess {
    /// Without a key, requests are anonymous.
    pub(crate) key: Option<AccessKey>,
    pub(crate) region: Option<String>,
    pub(crate) endpoint: Option<String>,
}

pub(crate) struct AccessKey {
    pub(crate) id: String,
    pub(crate) secret: String,
    pub(crate) token: Option<String>,
}

impl fmt::Debug for Account {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Account({})", Address::new(&self.url))
    }
}

impl fmt::Debug for Accounts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.configured.fmt(f)
    }
}

impl Accounts {
    /// The account with the longest address that `url` is at or below.
    pub(crate) fn of(&self, url: &str) -> Option<&Account> {
        let covers = |account: &&Account| {
            let rest = url.strip_prefix(account.url.trim_end_matches('/'));
            !account.url.is_empty() && rest.is_some_and(|it| it.is_empty() || it.starts_with('/'))
        };
        let covering = self.configured.iter().filter(covers);
        covering.min_by_key(|account| std::cmp::Reverse(account.url.trim_end_matches('/').len()))
    }

    /// The key is the mirror's, or its profile's, or the variables', or the usual profile's.
    pub(crate) fn for_bucket(&self, url: &str) -> Result<BucketAccess, String> {
        let account = self.of(url).cloned().unwrap_or_default();
        let usual = || self.variable(&["AWS_PROFILE"]).unwrap_or("default".into());
        let name = account.profile.clone().unwrap_or_else(usual);
        let profile = self.profile(&name);
        if account.profile.is_some() && profile.is_empty() {
            return Err(format!("the AWS files have no profile `{name}`"));
        }
        let setting = |key: &str| profile.get(key).cloned();
        let key_in = |value: &dyn Fn(&str) -> Option<String>| {
            Some(AccessKey {
                id: value("aws_access_key_id")?,
                secret: value("aws_secret_access_key")?,
                token: value("aws_session_token"),
            })
        };
        let token = account.token;
        let own = account.login;
        let own = own.map(|(id, secret)| AccessKey { id, secret, token });
        let in_variables = key_in(&|key| self.variable(&[&key.to_uppercase()]));
        let in_variables = in_variables.filter(|_| account.profile.is_none());
        let endpoints = ["S3_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"];
        Ok(BucketAccess {
            key: own.or(in_variables).or_else(|| key_in(&setting)),
            region: (self.variable(&["AWS_REGION", "AWS_DEFAULT_REGION"]))
                .or_else(|| setting("region")),
            endpoint: (account.endpoint.or_else(|| self.variable(&endpoints)))
                .or_else(|| setting("endpoint_url")),
        })
    }

    /// The settings of a profile. The file of credentials outranks the general one.
    fn profile(&self, name: &str) -> BTreeMap<String, String> {
        let text = |variable, usual| {
            let file = self.path(variable, "").or_else(|| self.path("HOME", usual));
            file.and_then(|file| std::fs::read_to_string(file).ok())
        };
        let general = text("AWS_CONFIG_FILE", ".aws/config").unwrap_or_default();
        let secret = text("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials").unwrap_or_default();
        let mut settings = section(&general, &format!("profile {name}"));
        if name == "default" {
            settings.extend(section(&general, name));
        }
        settings.extend(section(&secret, name));
        settings
    }

    /// The value of the first of these variables that has one.
    fn variable(&self, names: &[&str]) -> Option<String> {
        let mut values = names.iter().filter_map(|name| self.variables.get(*name));
        values.find(|value| !value.is_empty()).cloned()
    }

    /// The path in a variable, or a file below it.
    pub(crate) fn path(&self, variable: &str, below: &str) -> Option<PathBuf> {
        let path = PathBuf::from(self.variable(&[variable])?);
        Some(path.join(below).components().collect())
    }
}

/// The `key = value` lines under `[name]`, without those that are indented below a bare `key =`.
fn section(text: &str, name: &str) -> BTreeMap<String, String> {
    let (mut settings, mut is_inside, mut nested_below) = (BTreeMap::new(), false, None);
    for line in text.trim_start_matches('\u{feff}').lines() {
        let indent = line.len() - line.trim_start().len();
        let line = line.trim();
        if let Some((heading, _)) = line.strip_prefix('[').and_then(|it| it.split_once(']')) {
            (is_inside, nested_below) = (heading.trim() == name, None);
        } else if let Some((key, value)) = line.split_once('=')
            && is_inside
            && !line.starts_with(['#', ';'])
            && nested_below.is_none_or(|outer| indent <= outer)
        {
            nested_below = value.is_empty().then_some(indent);
            if !value.is_empty() {
                settings.insert(key.trim().to_lowercase(), value.trim().to_owned());
            }
        }
    }
    settings
}
