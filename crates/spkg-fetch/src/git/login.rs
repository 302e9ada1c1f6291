//! Giving git the credentials of a URL by another way than the URL.
//!
//! Git would show a URL to every user of the machine, in its own arguments and in those of its
//! helpers, and keep it in `.git/config`, which goes into source caches and mirrors.

use std::process::Command;

use spkg_host::secrets::{Address, Login};

use super::Repository;
use crate::Error;

/// A credential helper, as gitcredentials(7) describes them, that answers from its environment.
const HELPER: &str = r#"!f() { test "$1" != get || printf 'username=%s\npassword=%s\n' "$SPKG_GIT_USER" "$SPKG_GIT_PASSWORD"; }; f"#;

/// The other repository that commands talk to.
pub(super) struct Remote {
    /// Its address, without credentials.
    pub(super) url: String,
    login: Option<Login>,
}

impl Remote {
    pub(super) fn new(url: &str) -> Self {
        let (url, login) = Address::new(url).split_login();
        Self { url, login }
    }

    /// Lets a git command, and those that it starts for submodules, log in to this server alone.
    pub(super) fn log_in(&self, git: &mut Command) {
        let Some(Login { user, password }) = &self.login else {
            return;
        };
        let server: Vec<_> = self.url.split('/').take(3).collect();
        let key = format!("credential.{}.helper", server.join("/"));
        // The empty value turns the user's own helpers off, which would save the password.
        git.args(["-c", &format!("{key}="), "-c", &format!("{key}={HELPER}")]);
        git.env("SPKG_GIT_USER", user);
        git.env("SPKG_GIT_PASSWORD", password);
    }
}

impl Repository<'_> {
    /// Takes the credentials out of the `origin` of a clone that was made with them in `url`.
    pub(super) fn forget_login(&self, url: &str) -> Result<(), Error> {
        let origin = || self.run(&["config", "--get", "remote.origin.url"]);
        if self.remote.login.is_some() && origin().is_ok_and(|origin| origin == url) {
            self.run(&["remote", "set-url", "--", "origin", &self.remote.url])?;
        }
        Ok(())
    }
}
