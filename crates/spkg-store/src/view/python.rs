//! Makes a view a Python virtual environment, so that its interpreter and scripts find the
//! extensions that are merged into it.

use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustc_hash::FxHashMap;
use spkg_host::tree::is_present;
use spkg_spec::ConcreteSpec;

use super::members::Member;
use super::{LinkType, View};

const PYTHON: &str = "python";
const VENV: &str = "python-venv";

/// The package whose prefix must be replaced in `file`, if it is a script that would otherwise
/// start or activate an interpreter outside the view.
pub(super) fn named_by<'a>(
    member: &Member,
    file: &Path,
    members: &FxHashMap<&ConcreteSpec, &'a Member>,
) -> Option<&'a Member> {
    let spec = &member.spec;
    if spec.name == VENV
        && file
            .file_name()?
            .to_ascii_lowercase()
            .as_bytes()
            .starts_with(b"activate")
    {
        return members.get(spec).copied();
    }
    if !member.extends_python || !file.starts_with(member.prefix.join("bin")) || !is_script(file) {
        return None;
    }
    let interpreter = spec
        .direct_dependency(VENV)
        .or_else(|| spec.direct_dependency(PYTHON))?;
    members.get(interpreter).copied()
}

fn is_script(file: &Path) -> bool {
    let mut start = [0; 2];
    file.is_file()
        && std::fs::File::open(file)
            .and_then(|mut file| file.read_exact(&mut start))
            .is_ok()
        && start == *b"#!"
}

/// Writes a `pyvenv.cfg` for each Python that `python-venv` has not given one. A copied Python
/// needs none, since it looks for packages beside itself.
pub(super) fn mark_virtual_environments(
    view: &View,
    members: &[Member],
    aside: &Path,
) -> io::Result<()> {
    for python in members.iter().filter(|member| member.spec.name == PYTHON) {
        let file = aside.join(&python.folder).join("pyvenv.cfg");
        if view.link_type != LinkType::Copy && !is_present(&file)? {
            let (home, version) = (python.prefix.join("bin"), &python.spec.version);
            let home = home.display();
            fs_err::write(
                file,
                format!(
                    "home = {home}\ninclude-system-site-packages = false\nversion = {version}\n"
                ),
            )?;
        }
    }
    Ok(())
}
