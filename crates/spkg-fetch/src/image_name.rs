//! The names of repositories and images in OCI registries.

use spkg_host::secrets::Address;

const DOCKER_HUB: [&str; 3] = ["index.docker.io", "docker.io", "registry-1.docker.io"];

/// An image, as in `ghcr.io/site/tools:1.0`, `ubuntu` or `oci+http://localhost:5000/cache`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ImageName {
    /// Whether the registry is reached without TLS.
    pub is_plain: bool,
    /// With its port, if it has one.
    pub host: String,
    pub repository: String,
    /// The digest if there is one, or else the tag.
    pub reference: String,
}

impl ImageName {
    /// As for Docker, a name without a host is on Docker Hub, and the usual tag is `latest`.
    pub fn parse(text: &str) -> Option<Self> {
        let (text, _) = Address::new(text).split_login();
        let plain = text.strip_prefix("oci+http://");
        let rest = plain.or(text.strip_prefix("oci://")).unwrap_or(&text);
        let rest = rest.trim_end_matches('/');
        let (host, rest) = match rest.split_once('/') {
            Some((host, _)) if !host.contains(['.', ':']) && host != "localhost" => {
                (DOCKER_HUB[0], rest)
            }
            Some((host, path)) if DOCKER_HUB.contains(&host) => (DOCKER_HUB[0], path),
            Some(parts) => parts,
            // This is a host that lacks a repository, and not a short name.
            None if text.contains("://") => return None,
            None => (DOCKER_HUB[0], rest),
        };
        let (rest, digest) = rest.split_once('@').unwrap_or((rest, ""));
        let (path, tag) = rest.split_once(':').unwrap_or((rest, "latest"));
        let is_part = |part: &str| Self::is_tag(part) && !part.starts_with('_');
        let is_valid = path.split('/').all(is_part)
            && Self::is_tag(tag)
            && (digest.is_empty() || Self::is_tag(&digest.replacen(':', "-", 1)))
            && !host.contains(['@', '?', '#', '\\', ' ']);
        let is_official = host == DOCKER_HUB[0] && !path.contains('/');
        let owner = if is_official { "library/" } else { "" };
        is_valid.then(|| Self {
            is_plain: plain.is_some(),
            host: host.to_lowercase(),
            // GitHub's names for owners have capitals, which registries refuse.
            repository: format!("{owner}{}", path.to_lowercase()),
            reference: if digest.is_empty() { tag } else { digest }.to_owned(),
        })
    }

    /// Whether registries accept `text` as a tag.
    pub fn is_tag(text: &str) -> bool {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
        (1..=128).contains(&text.len())
            && text.chars().all(is_allowed)
            && !text.starts_with(['.', '-'])
    }

    /// The address of its repository, as a mirror would have it.
    pub fn repository_url(&self) -> String {
        let scheme = if self.is_plain { "oci+http" } else { "oci" };
        format!("{scheme}://{}/{}", self.host, self.repository)
    }

    /// The names under which a login for its host may have been saved.
    pub(crate) fn host_names(&self) -> Vec<&str> {
        match self.host == DOCKER_HUB[0] {
            true => DOCKER_HUB.to_vec(),
            false => vec![&self.host],
        }
    }
}
