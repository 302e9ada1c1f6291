//! Signed requests to one S3 bucket.

use std::sync::{Mutex, PoisonError};

use reqwest::blocking::{Client, Response};
use reqwest::{Method, Url};
use rusty_s3::UrlStyle;

use super::DownloadError;
use super::http::{self, Prepare};
use crate::account::BucketAccess;

/// A signature is made for each attempt, so it need only outlast the difference between clocks.
const VALID_SECONDS: u64 = 900;
const FIRST_REGION: &str = "us-east-1";

/// The codes of errors in the key itself. `AccessDenied` may only mean that a file is missing.
const BAD_KEY: [&str; 6] = [
    "AuthorizationQueryParametersError",
    "ExpiredToken",
    "InvalidAccessKeyId",
    "InvalidToken",
    "SignatureDoesNotMatch",
    "TokenRefreshRequired",
];

pub(crate) struct Bucket {
    name: String,
    access: BucketAccess,
    /// The server corrects it if it is wrong.
    region: Mutex<String>,
}

/// The bucket's name and the key in an `s3://` address.
pub(crate) fn name_and_key(url: &str) -> (&str, String) {
    let rest = url.strip_prefix("s3://").unwrap_or(url);
    let (name, key) = rest.split_once('/').unwrap_or((rest, ""));
    let key = percent_encoding::percent_decode_str(key).decode_utf8_lossy();
    (name, key.into_owned())
}

impl Bucket {
    pub(super) fn new(name: &str, access: BucketAccess) -> Self {
        let region = access.region.as_deref().unwrap_or(FIRST_REGION).to_owned();
        Self {
            name: name.to_owned(),
            region: Mutex::new(region),
            access,
        }
    }

    /// Sends a request about the object `key` or, if that is empty, about the bucket.
    pub(crate) fn send(
        &self,
        client: &Client,
        method: &Method,
        (key, query): (&str, &[(&str, &str)]),
        prepare: Prepare,
    ) -> Result<Response, DownloadError> {
        let attempt = |region: &str| {
            let url = self.signed_url(method, key, query, region)?;
            http::send(prepare(client.request(method.clone(), url)))
        };
        let known = || self.region.lock().unwrap_or_else(PoisonError::into_inner);
        let region = known().clone();
        let mut response = attempt(&region)?;
        let named = response.headers().get("x-amz-bucket-region");
        let named = named.and_then(|it| it.to_str().ok()).map(str::to_owned);
        // A region becomes part of a host's name.
        let is_word = |it: &str| it.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        if let Some(right) = named.filter(|it| *it != region && is_word(it))
            && !response.status().is_success()
        {
            response = attempt(&right)?;
            *known() = right;
        }
        http::accepted(response, explain)
    }

    fn signed_url(
        &self,
        method: &Method,
        key: &str,
        query: &[(&str, &str)],
        region: &str,
    ) -> Result<Url, DownloadError> {
        let (endpoint, style) = match &self.access.endpoint {
            Some(given) if given.contains("://") => (given.clone(), UrlStyle::Path),
            Some(host) => (format!("https://{host}"), UrlStyle::Path),
            None => {
                let country = if region.starts_with("cn-") { ".cn" } else { "" };
                // Amazon's certificates cover only one more label.
                let style = match self.name.contains(['.', '_']) {
                    true => UrlStyle::Path,
                    false => UrlStyle::VirtualHost,
                };
                (format!("https://s3.{region}.amazonaws.com{country}"), style)
            }
        };
        let open =
            |url| rusty_s3::Bucket::new(url, style, self.name.clone(), region.to_owned()).ok();
        let bucket = endpoint.parse().ok().and_then(open).ok_or_else(|| {
            DownloadError::Failed("the bucket's name or its endpoint is not valid".to_owned())
        })?;
        let mut url = bucket.object_url(key);
        let Some(access) = &self.access.key else {
            for (name, value) in query {
                url.query_pairs_mut().append_pair(name, value);
            }
            return Ok(url);
        };
        let method = match method.as_str() {
            "HEAD" => rusty_s3::Method::Head,
            "POST" => rusty_s3::Method::Post,
            "PUT" => rusty_s3::Method::Put,
            "DELETE" => rusty_s3::Method::Delete,
            _ => rusty_s3::Method::Get,
        };
        let mut query = query.to_vec();
        query.sort_unstable();
        Ok(rusty_s3::signing::sign(
            &jiff::Timestamp::now(),
            method,
            url,
            &access.id,
            &access.secret,
            access.token.as_deref(),
            region,
            VALID_SECONDS,
            query.into_iter(),
            std::iter::empty(),
        ))
    }
}

/// Adds the code in an error's document. Its other parts may repeat the key.
fn explain(error: DownloadError, body: &str) -> DownloadError {
    let document = roxmltree::Document::parse(body).ok();
    let code = document
        .as_ref()
        .and_then(|it| field(it.root_element(), "Code"));
    match code {
        Some(code) if BAD_KEY.contains(&code) => {
            DownloadError::Login(format!("the server refused the access key ({code})"))
        }
        Some("NoSuchBucket") => DownloadError::Failed("there is no such bucket".to_owned()),
        Some("PreconditionFailed" | "ConditionalRequestConflict") => DownloadError::Changed,
        Some("NotImplemented") => DownloadError::NotImplemented,
        Some("RequestTimeout") => DownloadError::transient("the server waited too long"),
        code => error.with_detail(code),
    }
}

/// The text of an element's child.
pub(crate) fn field<'a>(element: roxmltree::Node<'a, '_>, name: &str) -> Option<&'a str> {
    let mut children = element.children();
    children.find(|it| it.tag_name().name() == name)?.text()
}
