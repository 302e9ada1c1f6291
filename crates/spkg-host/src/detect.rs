//! The platform, operating system and CPU of this machine, under Spack's names.

use spkg_spec::{Arch, Hinted, InvalidArch, Target, near_match};

/// The environment variable that replaces detection, to concretize for another machine.
pub const HOST_VARIABLE: &str = "SPKG_HOST";

/// A wrong value of [`HOST_VARIABLE`].
#[derive(Debug, thiserror::Error)]
pub enum HostError {
    #[error("cannot use {HOST_VARIABLE}: {0}")]
    Malformed(InvalidArch),
    #[error("{HOST_VARIABLE} names the unknown target `{target}`")]
    UnknownTarget { target: Target },
}

impl Hinted for HostError {
    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::Malformed(..) => "run `spkg arch` on the machine that you mean",
            Self::UnknownTarget { target } => &suggest(target),
        };
        vec![hint.to_owned()]
    }
}

fn suggest(target: &Target) -> String {
    match near_match(target.name(), Target::known().iter().map(Target::name)) {
        Some(known) => format!("did you mean `{known}`?"),
        None => "`spkg arch --known-targets` lists them".to_owned(),
    }
}

/// This machine, or the one that `replacement`, the value of [`HOST_VARIABLE`], describes.
pub fn detect_host(replacement: Option<&str>) -> Result<Arch, HostError> {
    let Some(text) = replacement.map(str::trim).filter(|text| !text.is_empty()) else {
        return Ok(this_machine());
    };
    let arch: Arch = text.parse().map_err(HostError::Malformed)?;
    if !arch.target.is_known() {
        return Err(HostError::UnknownTarget {
            target: arch.target,
        });
    }
    Ok(arch)
}

fn this_machine() -> Arch {
    let release = std::fs::read_to_string("/etc/os-release")
        .or_else(|_| std::fs::read_to_string("/usr/lib/os-release"))
        .unwrap_or_default();
    let cpu = archspec::cpu::host();
    Arch {
        platform: std::env::consts::OS.into(),
        os: os_name(&release).into(),
        target: Target::new(
            cpu.as_ref()
                .map_or(std::env::consts::ARCH, |cpu| cpu.name()),
        ),
    }
}

/// Spack's name for the system that an `os-release` file describes: `rhel9`, `ubuntu24.04`.
pub fn os_name(os_release: &str) -> String {
    let field = |key: &str| {
        let value = os_release
            .lines()
            .find_map(|line| line.trim().strip_prefix(key)?.strip_prefix('='));
        value.unwrap_or_default().trim_matches(['"', '\''])
    };
    let id = field("ID").to_lowercase().replace(' ', "_");
    let name = match id.as_str() {
        "" => "unknown",
        "ol" => "oracle",
        "opensuse-leap" => "opensuse",
        "opensuse-tumbleweed" => "opensusetumbleweed",
        other => other,
    };
    // Ubuntu's minor number is part of the release; elsewhere minor releases are compatible.
    let kept = if name.contains("ubuntu") { 2 } else { 1 };
    let parts = field("VERSION_ID").split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
    format!("{name}{}", parts.take(kept).collect::<Vec<_>>().join(".")).replace('-', "_")
}
