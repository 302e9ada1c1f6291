//! Requests to one repository of an OCI registry, with the login that it asks for.

use std::sync::{LazyLock, Mutex, PoisonError};

use reqwest::blocking::{Client, Response};
use reqwest::header::{ACCEPT, WWW_AUTHENTICATE};
use reqwest::{Method, StatusCode, Url};
use serde_json::Value;
use spkg_host::secrets::{Address, Login};

use super::DownloadError;
use super::http::{self, Prepare};
use crate::address::is_registry;
use crate::{Accounts, ImageName, saved_login};

/// A registry hides a manifest whose type the client does not list.
const ACCEPTED: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, */*";

pub(crate) struct Repository {
    /// As in `https://host/v2/name/`.
    base: Url,
    /// It is looked for only when the registry asks, since that may run a program.
    login: LazyLock<Option<Login>, FindLogin>,
    /// What the registry last accepted.
    proof: Mutex<Proof>,
}

type FindLogin = Box<dyn FnOnce() -> Option<Login> + Send>;

#[derive(Clone)]
enum Proof {
    None,
    Password,
    Token(String),
}

impl Repository {
    pub(super) fn new(url: &str, accounts: &Accounts) -> Result<Self, DownloadError> {
        let invalid = || DownloadError::Failed("not of the form `oci://HOST/REPOSITORY`".into());
        let name = ImageName::parse(url).ok_or_else(invalid)?;
        let scheme = if name.is_plain { "http" } else { "https" };
        let base = format!("{scheme}://{}/v2/{}/", name.host, name.repository);
        let neighbours = accounts.configured.iter().filter(|account| {
            let is_same = |it: ImageName| it.host == name.host && it.is_plain == name.is_plain;
            is_registry(&account.url) && ImageName::parse(&account.url).is_some_and(is_same)
        });
        let mut configured = accounts.of(url).into_iter().chain(neighbours);
        let configured = configured.find_map(|account| account.login.clone());
        let login = (Address::new(url).split_login().1)
            .or(configured.map(|(user, password)| Login { user, password }));
        let accounts = accounts.clone();
        let find = move || login.or_else(|| saved_login::find(&accounts, &name.host_names()));
        Ok(Self {
            base: base.parse().map_err(|_| invalid())?,
            login: LazyLock::new(Box::new(find)),
            proof: Mutex::new(Proof::None),
        })
    }

    /// The URL of `manifests/TAG`, `blobs/DIGEST` or the like.
    pub(crate) fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path()));
        url
    }

    /// Sends a request, and again with a new proof if the registry wants one. `url` may be one that
    /// the registry has named; on another host it gets no credentials.
    pub(crate) fn send(
        &self,
        client: &Client,
        method: &Method,
        url: &Url,
        prepare: Prepare,
    ) -> Result<Response, DownloadError> {
        let is_own = |url: &Url| url.origin() == self.base.origin();
        let attempt = |proof: &Proof| {
            let request = prepare(client.request(method.clone(), url.clone()));
            let request = request.header(ACCEPT, ACCEPTED);
            http::send(match proof {
                _ if !is_own(url) => request,
                Proof::Token(token) => request.bearer_auth(token),
                Proof::Password if let Some(it) = &*self.login => {
                    request.basic_auth(&it.user, Some(&it.password))
                }
                Proof::Password | Proof::None => request,
            })
        };
        let wants_proof =
            |answer: &Response| answer.status() == StatusCode::UNAUTHORIZED && is_own(answer.url());
        let last = || self.proof.lock().unwrap_or_else(PoisonError::into_inner);
        let known = last().clone();
        let mut response = attempt(&known)?;
        if wants_proof(&response) {
            let proof = self.prove(client, &response)?;
            response = attempt(&proof)?;
            if wants_proof(&response) {
                return Err(self.refusal());
            }
            *last() = proof;
        }
        http::accepted(response, |error, body| {
            let body: Value = serde_json::from_str(body).unwrap_or_default();
            let error = error.with_detail(body["errors"][0]["message"].as_str());
            match error {
                DownloadError::Denied(reason) => DownloadError::Login(reason),
                other => other,
            }
        })
    }

    fn prove(&self, client: &Client, refusal: &Response) -> Result<Proof, DownloadError> {
        let headers = refusal.headers().get_all(WWW_AUTHENTICATE).iter();
        let challenges: Vec<_> = headers.filter_map(|it| it.to_str().ok()).collect();
        let parameters = bearer_parameters(&challenges.join(","));
        let Some((_, realm)) = parameters.iter().find(|(name, _)| name == "realm") else {
            return self
                .login
                .as_ref()
                .map(|_| Proof::Password)
                .ok_or_else(|| self.refusal());
        };
        let is_safe = |realm: &Url| {
            realm.scheme() == "https"
                || self.base.scheme() == "http" && realm.host() == self.base.host()
        };
        let mut realm = realm.parse().ok().filter(is_safe).ok_or_else(|| {
            DownloadError::Failed("the registry's login service has no `https://` address".into())
        })?;
        for (name, value) in &parameters {
            let mut query = realm.query_pairs_mut();
            match name.as_str() {
                "service" => query.append_pair(name, value),
                "scope" => query.extend_pairs(value.split(' ').map(|scope| (name, scope))),
                _ => continue,
            };
        }
        let mut request = client.get(realm);
        if let Some(login) = &*self.login {
            request = request.basic_auth(&login.user, Some(&login.password));
        }
        let response = http::accepted(http::send(request)?, |error, _| match error {
            DownloadError::Denied(_) => self.refusal(),
            DownloadError::Missing => DownloadError::Failed("the login service is gone".into()),
            other => other,
        })?;
        let reply: Value = serde_json::from_str(&http::text(response)?).unwrap_or_default();
        let token = reply["token"].as_str().or(reply["access_token"].as_str());
        let token = token.map(|token| Proof::Token(token.to_owned()));
        token.ok_or_else(|| DownloadError::Failed("the login service gave no token".into()))
    }

    fn refusal(&self) -> DownloadError {
        DownloadError::Login(match *self.login {
            Some(_) => "the registry refused the login".to_owned(),
            None => "the registry wants a login, and there is none for it".to_owned(),
        })
    }
}

/// The parameters of the `Bearer` challenge among those of a `WWW-Authenticate` header.
fn bearer_parameters(header: &str) -> Vec<(String, String)> {
    let (mut parameters, mut is_bearer, mut is_quoted) = (Vec::new(), false, false);
    let items = header.split(|c| {
        is_quoted ^= c == '"';
        c == ',' && !is_quoted
    });
    for item in items {
        let (start, value) = item.split_once('=').unwrap_or((item, ""));
        let name = match start.split_whitespace().collect::<Vec<_>>()[..] {
            [scheme, name] => {
                is_bearer = scheme.eq_ignore_ascii_case("bearer");
                name
            }
            [name] => name,
            _ => continue,
        };
        if is_bearer {
            parameters.push((
                name.to_lowercase(),
                value.trim().trim_matches('"').to_owned(),
            ));
        }
    }
    parameters
}
