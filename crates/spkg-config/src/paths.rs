//! Variables in paths: Spack's own, the environment's, and `~`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use nix::unistd::User;

use crate::{Context, Machine, Node};

/// The version of Spack whose behaviour spkg follows.
const SPACK_SHORT_VERSION: &str = "1.2";

/// Expands the variables in paths.
#[derive(Clone)]
pub struct Paths {
    pub(crate) context: Arc<Context>,
    /// `$env`.
    pub(crate) environment: Option<PathBuf>,
}

impl Paths {
    /// Replaces `$name`, `${name}` and a leading `~`. A variable without a value stays as written.
    pub fn substitute(&self, text: &str) -> String {
        let (mut result, mut rest) = self.expand_home(text);
        while let Some(dollar) = rest.find('$') {
            result.push_str(&rest[..dollar]);
            let (name, length) = variable_at(&rest[dollar + 1..]);
            let (written, after) = rest[dollar..].split_at(1 + length);
            result.push_str(self.value(name).as_deref().unwrap_or(written));
            rest = after;
        }
        result + rest
    }

    /// The absolute path that a value names. A relative one starts from the folder of its file.
    pub fn resolve(&self, node: &Node) -> PathBuf {
        let base = node.origin.folder().unwrap_or(&self.context.current_dir);
        self.resolve_from(base, node.as_str().unwrap_or_default())
    }

    /// The absolute path that `text` names. A relative one starts from `base`.
    pub fn resolve_from(&self, base: &Path, text: &str) -> PathBuf {
        let text = self.substitute(text);
        let path = base.join(text.strip_prefix("file://").unwrap_or(&text));
        spkg_shell::normalize_path(&path.to_string_lossy()).into()
    }

    /// The URL that a value names: a path becomes a `file://` URL.
    pub fn url(&self, node: &Node) -> String {
        let text = self.substitute(node.as_str().unwrap_or_default());
        if is_remote(&text) {
            return text;
        }
        format!("file://{}", self.resolve(node).display())
    }

    /// Like [`resolve`](Self::resolve), but warns of a variable that has no value, since the
    /// result is then unlikely to be the folder that was meant.
    pub(crate) fn resolve_checked(&self, node: &Node) -> PathBuf {
        if let Some(name) = self.unset_variable(node.as_str().unwrap_or_default()) {
            let message = format!("`${name}` has no value here, so it stays in the path as it is");
            self.context.outside.warn(&node.origin.remark(message));
        }
        self.resolve(node)
    }

    /// The first variable in `text` that has no value.
    pub(crate) fn unset_variable<'a>(&self, text: &'a str) -> Option<&'a str> {
        variables_in(text).find(|name| self.value(name).is_none())
    }

    fn expand_home<'a>(&self, text: &'a str) -> (String, &'a str) {
        let home = text.strip_prefix('~').and_then(|rest| {
            let (user, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            let home = match user {
                "" => self.context.home.clone(),
                name => User::from_name(name).ok()??.dir,
            };
            Some((home.display().to_string(), rest))
        });
        home.unwrap_or((String::new(), text))
    }

    fn value(&self, name: &str) -> Option<String> {
        let builtin = self.builtin(&name.to_ascii_lowercase());
        builtin.or_else(|| self.context.variables.get(name).cloned())
    }

    fn builtin(&self, name: &str) -> Option<String> {
        let context = &self.context;
        let machine = |fact: fn(Machine) -> String| context.outside.machine().ok().map(fact);
        let show = |path: &Path| Some(path.display().to_string());
        match name {
            "spkg" => show(&context.root),
            "spack" => show(&context.spack_root()),
            "user_cache_path" => show(&context.cache),
            "env" => show(self.environment.as_ref()?),
            "user" => Some(context.outside.user()),
            "tempdir" => Some(self.temporary_folder().to_owned()),
            "arch" | "architecture" => machine(|machine| machine.arch()),
            "platform" => machine(|machine| machine.platform),
            "os" | "operating_system" => machine(|machine| machine.os),
            "target" => machine(|machine| machine.target),
            "target_family" => machine(|machine| machine.target_family),
            "date" => Some(spkg_host::time::today()),
            "spack_short_version" => Some(SPACK_SHORT_VERSION.to_owned()),
            "spack_instance_id" => Some(instance_id(&context.spack_root())),
            _ => None,
        }
    }

    fn temporary_folder(&self) -> &str {
        let names = ["TMPDIR", "TEMP", "TMP"].into_iter();
        let mut folders = names.filter_map(|name| self.context.variable(name));
        folders
            .find(|folder| Path::new(folder).is_dir())
            .unwrap_or("/tmp")
    }
}

/// Whether `text` is a URL of something on another machine.
pub(crate) fn is_remote(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, _)| {
        scheme != "file"
            && scheme
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '+')
    })
}

/// The names of the variables in `text`.
pub(crate) fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    let names = text.split('$').skip(1).map(|rest| variable_at(rest).0);
    names.filter(|name| !name.is_empty())
}

/// The name that follows a dollar sign, and how many bytes it takes with any braces.
fn variable_at(text: &str) -> (&str, usize) {
    if let Some((name, _)) = text.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
        return (name, name.len() + 2);
    }
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let name = &text[..end.unwrap_or(text.len())];
    (name, name.len())
}

/// The start of the base-32 SHA-1 of the Spack tree's path.
fn instance_id(root: &Path) -> String {
    base32_sha1(root.as_os_str().as_encoded_bytes())[..7].to_owned()
}

/// The 32 characters from which Spack takes the names of some folders.
pub(crate) fn base32_sha1(bytes: &[u8]) -> String {
    use sha1::Digest;
    let digest = sha1::Sha1::digest(bytes);
    data_encoding::BASE32.encode(&digest).to_lowercase()
}
