//! Credentials in URLs.
//!
//! People paste passwords into URLs without escaping them, so one may hold `/`, `@`, `#` or a
//! space. Where the text can be read in two ways, the reading that hides more is taken.

use std::fmt;
use std::net::Ipv4Addr;
use std::ops::Range;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

/// What is shown in place of a secret.
pub const HIDDEN: &str = "***";

/// The characters at which a URL's host and port end.
const AFTER_HOST: [char; 4] = ['/', '?', '#', '\\'];

const UNSAFE_IN_LOGIN: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'/')
    .add(b'?')
    .add(b'#')
    .add(b'\\')
    .add(b'@');

/// A query parameter whose name holds one of these words is taken to be a secret.
const SECRET_PARAMETERS: [&str; 9] = [
    "auth",
    "credential",
    "jwt",
    "key",
    "pass",
    "pwd",
    "secret",
    "sig",
    "token",
];

/// A URL or a path. It prints without its credentials, which only [`Address::reveal`] gives.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Address(String);

/// The credentials of a URL, decoded. A token may stand as the user, with an empty password.
pub struct Login {
    pub user: String,
    pub password: String,
}

impl Address {
    /// Escapes a password whose punctuation would leave the URL without a valid host and port.
    pub fn new(text: impl Into<String>) -> Self {
        let mut text = text.into();
        if let Some(login) = login_span(&text)
            && has_impossible_port(&text[login.start..])
        {
            let escaped = utf8_percent_encode(&text[login.clone()], UNSAFE_IN_LOGIN).to_string();
            text.replace_range(login, &escaped);
        }
        Self(text)
    }

    /// The whole text. It is for a server, or for the user's own configuration file.
    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// The URL without its credentials, and those, as a client reads them.
    pub fn split_login(&self) -> (String, Option<Login>) {
        let split = || {
            let (scheme, rest) = self.0.split_once("://")?;
            let (login, _) = authority(rest).rsplit_once('@')?;
            let (user, password) = login.split_once(':').unwrap_or((login, ""));
            let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
            let (user, password) = (decode(user), decode(password));
            let bare = format!("{scheme}://{}", &rest[login.len() + 1..]);
            // Over SSH the user is part of the address, and no password can be given.
            (!is_ssh(scheme)).then_some((bare, Some(Login { user, password })))
        };
        split().unwrap_or_else(|| (self.0.clone(), None))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&redact_one(&self.0))
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        redact_one(&self.0).fmt(f)
    }
}

/// Replaces the credentials of every URL in `text` by [`HIDDEN`].
pub fn redact(text: &str) -> String {
    map_urls(text, redact_one)
}

/// `text` with the user and password taken out of every URL, which stays a valid one.
pub fn without_logins(text: &str) -> String {
    map_urls(text, |url| match login_span(url) {
        Some(login) => [&url[..login.start], &url[login.end + 1..]].concat(),
        None => url.to_owned(),
    })
}

/// Hides the values of secret query parameters in the end of a URL.
pub fn redact_query(end: &str) -> String {
    let (path, query) = end.split_at(end.find('?').unwrap_or(end.len()));
    let hide = |parameter: &str| match parameter.split_once('=') {
        Some((name, value)) if is_secret_parameter(name) => {
            let separator = if value.ends_with('&') { "&" } else { "" };
            format!("{name}={HIDDEN}{separator}")
        }
        _ => parameter.to_owned(),
    };
    path.to_owned() + &query.split_inclusive('&').map(hide).collect::<String>()
}

fn is_secret_parameter(name: &str) -> bool {
    let name = name.to_lowercase();
    SECRET_PARAMETERS.iter().any(|word| name.contains(word))
}

fn redact_one(url: &str) -> String {
    match login_span(url) {
        Some(login) => {
            let (head, tail) = (&url[..login.start], &url[login.end..]);
            // The `@` may have been part of a query's value, whose rest would then be shown.
            let in_query = redact_query(url).len() != url.len() && url[login].contains('?');
            let tail = if in_query { "" } else { tail };
            format!("{head}{HIDDEN}{}", redact_query(tail))
        }
        None if url.contains("://") => redact_query(url),
        None => url.to_owned(),
    }
}

/// Applies `change` to each URL in `text`, from its scheme on.
fn map_urls(mut text: &str, change: impl Fn(&str) -> String) -> String {
    let mut result = String::new();
    while let Some(mark) = text.find("://") {
        let before = text[..mark].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '+');
        let end = mark + 3 + url_length(&text[mark + 3..]);
        result.push_str(before);
        result.push_str(&change(&text[before.len()..end]));
        text = &text[end..];
    }
    result + text
}

/// How much of what follows `://` belongs to the URL.
fn url_length(rest: &str) -> usize {
    /// Bounds the search for the end of a password with spaces, so that it stays linear.
    const LONGEST_LOGIN: usize = 256;
    let word_end = |from: usize| {
        let mut ends = rest[from..].char_indices().map(|(at, c)| (from + at, c));
        // Lists of URLs, such as GOPROXY, are joined without spaces.
        let is_end = |&(at, c): &(usize, char)| {
            c.is_whitespace() || ",|;".contains(c) && starts_with_scheme(&rest[at + 1..])
        };
        ends.find(is_end).map_or(rest.len(), |(at, _)| at)
    };
    let word = &rest[..word_end(0)];
    if word.contains('@')
        || !has_impossible_port(word.trim_end_matches([':', ',', '.', ')', '`', '\'', '"']))
    {
        return word.len();
    }
    let line = rest[word.len()..].bytes().take(LONGEST_LOGIN);
    let at = line
        .take_while(|&byte| byte != b'\n')
        .position(|byte| byte == b'@');
    at.map_or(word.len(), |at| word_end(word.len() + at))
}

fn starts_with_scheme(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '+');
    rest.starts_with("://")
}

/// Where in one URL its credentials may stand, without the `@` after them.
fn login_span(url: &str) -> Option<Range<usize>> {
    let (scheme, rest) = url.split_once("://")?;
    let (login, first) = (&rest[..rest.rfind('@')?], authority(rest));
    let is_login = match first.split_once(':') {
        _ if first.starts_with('[') => false,
        Some((host, _)) if !first.contains('@') && !has_impossible_port(rest) => {
            host != "localhost" && host.parse::<Ipv4Addr>().is_err()
        }
        _ if is_ssh(scheme) => login.contains(':'),
        Some(_) => true,
        // A token in base 64 may hold a slash, but has no dot before it as a host's name would.
        None => {
            first.contains('@')
                || scheme.contains("http") && first != "localhost" && !first.contains('.')
        }
    };
    let start = scheme.len() + 3;
    is_login.then_some(start..start + login.len())
}

/// What a client takes for the credentials, host and port.
fn authority(rest: &str) -> &str {
    rest.split(AFTER_HOST).next().unwrap_or(rest)
}

fn has_impossible_port(rest: &str) -> bool {
    let first = authority(rest);
    let port = first.split_once(':').map(|(_, port)| port);
    !first.contains('@')
        && !first.starts_with('[')
        && port.is_some_and(|port| port.parse::<u16>().is_err())
}

fn is_ssh(scheme: &str) -> bool {
    scheme.contains("ssh")
}
