//! One HTTP request.

use std::io::Read;
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::header::{self, HeaderName};

use super::{Body, DownloadError, Network, Position, Request, proxy, root_cause, tls};

pub(super) fn client(network: &Network) -> Result<Client, String> {
    tls::install_provider();
    let builder = Client::builder()
        .user_agent(concat!("spkg/", env!("CARGO_PKG_VERSION")))
        .referer(false)
        .proxy(proxy::from_variables())
        .connect_timeout(network.connect_limit())
        // The blocking client applies this to each read, not to the whole download.
        .timeout(network.stall_limit());
    let builder = match network.verify_tls {
        true => {
            builder.tls_backend_preconfigured(tls::configuration(network.certificates.as_deref())?)
        }
        false => builder.tls_danger_accept_invalid_certs(true),
    };
    builder.build().map_err(|error| root_cause(&error))
}

/// Adds headers and a body to a request whose address and credentials are chosen elsewhere.
pub(crate) type Prepare<'a> = &'a dyn Fn(RequestBuilder) -> RequestBuilder;

pub(super) fn open(
    get: &dyn Fn(Prepare) -> Result<Response, DownloadError>,
    position: &Position,
    request: &Request,
    allowance: Option<Duration>,
) -> Result<Body, DownloadError> {
    let response = get(&|mut get| {
        if let Some(allowance) = allowance {
            get = get.timeout(allowance);
        }
        if let Some(cookie) = &request.cookie {
            get = get.header(header::COOKIE, cookie);
        }
        for (name, value) in &request.headers {
            get = get.header(name, value);
        }
        if position.done > 0 {
            get = get.header(header::RANGE, format!("bytes={}-", position.done));
            if let Some(edition) = &position.edition {
                get = get.header(header::IF_RANGE, edition);
            }
        }
        get
    })?;
    let status = response.status();
    let is_continuation = status == StatusCode::PARTIAL_CONTENT
        && text_of(&response, header::CONTENT_RANGE)
            .is_some_and(|range| range.starts_with(&format!("bytes {}-", position.done)));
    match status {
        StatusCode::OK => Ok(body(response, 0)),
        _ if is_continuation => Ok(body(response, position.done)),
        StatusCode::PARTIAL_CONTENT | StatusCode::RANGE_NOT_SATISFIABLE if position.done > 0 => {
            open(get, &Position::default(), request, allowance)
        }
        _ => Err(describe_status(&response)),
    }
}

pub(super) fn send(request: RequestBuilder) -> Result<Response, DownloadError> {
    request.send().map_err(describe_failure)
}

/// The response, unless its status is a failure. `explain` then gets the error and the body.
pub(crate) fn accepted(
    response: Response,
    explain: impl FnOnce(DownloadError, &str) -> DownloadError,
) -> Result<Response, DownloadError> {
    // A download that cannot be resumed starts over.
    if response.status().is_success() || response.status() == StatusCode::RANGE_NOT_SATISFIABLE {
        return Ok(response);
    }
    let error = describe_status(&response);
    Err(explain(error, &text(response).unwrap_or_default()))
}

/// The body of an answer that is no file, such as a page of a listing.
pub(crate) fn text(response: Response) -> Result<String, DownloadError> {
    const LONGEST: u64 = 64 << 20;
    let mut bytes = Vec::new();
    let read = response.take(LONGEST).read_to_end(&mut bytes);
    read.map_err(|error| DownloadError::transient(root_cause(&error)))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn body(response: Response, start: u64) -> Body {
    // `If-Range` does not take a weak tag.
    let tag = text_of(&response, header::ETAG).filter(|tag| !tag.starts_with("W/"));
    let edition = tag
        .or_else(|| text_of(&response, header::LAST_MODIFIED))
        .map(str::to_owned);
    let whole = text_of(&response, header::CONTENT_RANGE)
        .and_then(|range| range.rsplit('/').next()?.parse().ok());
    let total = whole.or_else(|| response.content_length()?.checked_add(start));
    Body {
        reached: Some(response.url().to_string()),
        content: Box::new(response),
        start,
        total,
        edition,
    }
}

pub(crate) fn text_of(response: &Response, name: HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

fn describe_status(response: &Response) -> DownloadError {
    let status = response.status();
    let reason = format!("HTTP {status}");
    match status.as_u16() {
        404 | 410 => DownloadError::Missing,
        401 | 403 => DownloadError::Denied(reason),
        408 | 429 | 500..=599 => {
            let seconds = text_of(response, header::RETRY_AFTER).and_then(|text| text.parse().ok());
            DownloadError::Transient {
                reason,
                pause: seconds.map(Duration::from_secs),
            }
        }
        _ => DownloadError::Failed(reason),
    }
}

/// An unreachable host is not tried again: offline, that would only delay the next mirror.
fn describe_failure(error: reqwest::Error) -> DownloadError {
    let error = error.without_url();
    let reason = root_cause(&error);
    if error.is_connect() && !reason.contains("reset") {
        DownloadError::Failed(format!("cannot connect: {reason}"))
    } else if error.is_builder() || error.is_redirect() {
        DownloadError::Failed(reason)
    } else {
        DownloadError::transient(reason)
    }
}
