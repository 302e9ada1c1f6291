//! What `docker login` or `podman login` has saved, in a file or with a credential helper.

use std::io::{Seek, Write};
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use spkg_host::secrets::Login;

use crate::{Accounts, Observer, child};

/// A helper may have to ask a service for a new password.
const HELPERS_TIME: Duration = Duration::from_secs(60);

struct Deadline(Instant);

impl Observer for Deadline {
    fn cancelled(&self) -> bool {
        Instant::now() > self.0
    }
}

/// The login for a registry that has these names.
pub(crate) fn find(accounts: &Accounts, hosts: &[&str]) -> Option<Login> {
    let docker = accounts.path("DOCKER_CONFIG", "config.json");
    let files = [
        accounts.path("REGISTRY_AUTH_FILE", ""),
        accounts.path("XDG_RUNTIME_DIR", "containers/auth.json"),
        docker.or_else(|| accounts.path("HOME", ".docker/config.json")),
    ];
    files.into_iter().flatten().find_map(|file| {
        let text = std::fs::read_to_string(file).ok()?;
        let saved: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
        let entry = |list: &str| {
            saved[list].as_object()?.iter().find(|(key, _)| {
                // Docker also writes whole URLs here.
                let in_url = key
                    .split_once("://")
                    .and_then(|(_, it)| it.split('/').next());
                hosts.contains(&in_url.unwrap_or(key))
            })
        };
        if let Some((server, helper)) = entry("credHelpers") {
            return ask_helper(accounts, helper, server);
        }
        // A login that went to the store of all passwords leaves an empty entry here.
        let (server, entry) = entry("auths")?;
        ask_helper(accounts, &saved["credsStore"], server).or_else(|| written(entry))
    })
}

fn written(entry: &Value) -> Option<Login> {
    let pair = data_encoding::BASE64.decode(entry["auth"].as_str()?.as_bytes());
    let pair = String::from_utf8(pair.ok()?).ok()?;
    let (user, password) = pair.split_once(':')?;
    let (user, password) = (user.to_owned(), password.to_owned());
    Some(Login { user, password })
}

/// A helper fails if it has no login. What it prints is never shown, since it may be secret.
fn ask_helper(accounts: &Accounts, helper: &Value, server: &str) -> Option<Login> {
    let helper = helper
        .as_str()
        .filter(|it| !it.is_empty() && !it.contains('/'))?;
    let mut input = tempfile::tempfile().ok()?;
    input
        .write_all(server.as_bytes())
        .and_then(|()| input.rewind())
        .ok()?;
    let mut command = child::command(&format!("docker-credential-{helper}"));
    command.arg("get").envs(&accounts.variables).stdin(input);
    let output = tempfile::tempfile().ok()?;
    command
        .stdout(output.try_clone().ok()?)
        .stderr(Stdio::null());
    let deadline = Deadline(Instant::now() + HELPERS_TIME);
    let status = child::wait(&mut command.spawn().ok()?, &deadline).ok()?;
    status.filter(ExitStatus::success)?;
    let answer: Value = serde_json::from_str(&child::text_of(output).ok()?).ok()?;
    Some(Login {
        // This name marks a token for another protocol than the one with passwords.
        user: answer["Username"]
            .as_str()
            .filter(|it| *it != "<token>")?
            .to_owned(),
        password: answer["Secret"].as_str()?.to_owned(),
    })
}
