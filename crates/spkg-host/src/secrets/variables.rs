//! Credentials in environment variables and other named settings.

use std::path::Path;

/// A word of a name that ends in one of these marks a secret, as in `PGPASSWORD`.
const SECRET_ENDINGS: &str =
    "ACCESSKEY APIKEY CREDENTIAL PASSPHRASE PASSWD PASSWORD PRIVATEKEY SECRET SECRETKEY TOKEN";

/// These mark one only as whole words, since they also end `MONKEY`, `BYPASS` and `ASKPASS`.
const SECRET_WORDS: &str = "AUTH COOKIE CRED JWT KEY OAUTH PASS PGPASS SSHPASS";

/// These mark one only as the last of several words. `PWD` is a folder, and Cray's tools use `PAT_*`.
const SECRET_LAST_WORDS: &str = "PAT PW PWD";

/// Values that turn something on or off, and so are no secret whatever their name.
const SWITCHES: &str = "0 1 FALSE NO OFF ON TRUE YES";

/// Text that introduces a secret inside a longer value, such as a header or a list of options.
const INTRODUCTIONS: [&str; 8] = [
    "authorization:",
    "private key-----",
    "token:",
    "passwd=",
    "password=",
    "secret=",
    "token=",
    "apikey=",
];

/// How the tokens of GitHub, GitLab, PyPI and Slack begin.
const TOKEN_PREFIXES: [&str; 9] = [
    "gho_",
    "ghp_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glcbt-",
    "glpat-",
    "pypi-Ag",
    "xoxb-",
];

/// Whether a setting is a secret, by its name or by its value. Logins in URLs do not count.
///
/// The path of a file or socket that holds one, such as `SSH_AUTH_SOCK`, is not itself a secret.
pub fn is_secret(name: &str, value: &str) -> bool {
    let is_harmless = || {
        value.is_empty()
            || is_among(&value.to_uppercase(), SWITCHES)
            || value.starts_with('/') && Path::new(value).exists()
    };
    marks_secret(name) && !is_harmless() || holds_secret(value)
}

/// Whether a value shows by itself that it holds a secret. Logins in URLs do not count.
pub fn holds_secret(value: &str) -> bool {
    // A whole shell function is exported as one value, and may well assign to a `token`.
    if value.starts_with("() {") {
        return false;
    }
    let lower = value.to_lowercase();
    let introduces = |text: &&str| {
        // In a list of paths, a folder's name can end in `token`.
        let is_path_list =
            |at: usize| lower[at + text.len()..].starts_with('/') && text.ends_with(':');
        lower.match_indices(text).any(|(at, _)| !is_path_list(at))
    };
    TOKEN_PREFIXES
        .iter()
        .any(|prefix| value.starts_with(prefix))
        || INTRODUCTIONS.iter().any(introduces)
        || value.contains("://") && super::redact_query(value) != value
}

fn marks_secret(name: &str) -> bool {
    let words = words(name);
    let marks = |word: &String| {
        [word, word.strip_suffix('S').unwrap_or(word)]
            .iter()
            .any(|word| {
                is_among(word, SECRET_WORDS)
                    || SECRET_ENDINGS.split(' ').any(|end| word.ends_with(end))
            })
    };
    words.iter().any(marks)
        || matches!(&words[..], [_, .., last] if is_among(last, SECRET_LAST_WORDS))
}

/// The words of `SOME_NAME2`, `some-name` or `someName`, in capitals.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphabetic() {
            c.to_ascii_uppercase()
        } else {
            ' '
        });
        previous = c;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|item| item == word)
}
