//! Asks which of a project's releases `create` and `checksum` are to take.

use std::io::{self, IsTerminal};

use spkg_author::releases::Found;
use spkg_core::words::counted;
use spkg_core::{Result, bail};
use spkg_fetch::address::redact;
use spkg_spec::{Spec, Version};

/// Whether there is somebody to ask.
pub(crate) fn is_interactive(batch: bool) -> bool {
    !batch && io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Lets a person narrow the releases down, unless there is nobody to ask.
pub(crate) fn choose(
    batch: bool,
    mut found: Found,
    is_known: &dyn Fn(&Version) -> bool,
) -> Result<Found> {
    while is_interactive(batch) && found.len() > 1 {
        status!("Found {}", counted(found.len(), "version"));
        for (version, url) in found.iter().rev() {
            let mark = if is_known(version) {
                " (in the recipe)"
            } else {
                ""
            };
            errln!("  {:<12} {}{mark}", version.as_str(), redact(url));
        }
        status!(
            "Enter takes these. Or type how many of the newest, a range such as `@2:`, `n` for new ones, or `q`"
        );
        let mut answer = String::new();
        let length = io::stdin().read_line(&mut answer)?;
        match answer.trim() {
            answer if length == 0 || answer == "q" => bail!("nothing was changed"),
            "" => break,
            "n" => found.retain(|version, _| !is_known(version)),
            answer if let Ok(count) = answer.parse() => {
                return Ok(found.into_iter().rev().take(count).collect());
            }
            answer => match answer.parse::<Spec>() {
                Ok(range) => found.retain(|version, _| range.versions.contains(version)),
                Err(error) => warning!("{error}"),
            },
        }
    }
    Ok(found)
}
