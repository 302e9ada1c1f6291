//! Making a folder that passes for a Spack checkout.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use spkg_host::{AtomicFile, FileMode};

use crate::checkout::{MARKER, Marker, PROGRAM, SPACK_VERSION};
use crate::{Context, Error, Result, ensure};

/// Every real checkout has this file, and no shim does.
const SPACKS_OWN: &str = "lib/spack/spack/main.py";
const PYTHON_PROGRAM: &str = "bin/spack-python";
const CONFIGURATION: &str = "etc/spack";

/// What is written anew each time, besides the program.
const FILES: [(&str, &str); 7] = [
    (PYTHON_PROGRAM, include_str!("checkout/spack-python")),
    (
        "lib/spack/spack/__init__.py",
        include_str!("checkout/version.py.in"),
    ),
    (
        "lib/spack/spack/config.py",
        "# Some tools edit this file of Spack's, so it has to exist. spkg does not read it.\n",
    ),
    (
        "share/spack/setup-env.csh",
        include_str!("checkout/setup-env.csh"),
    ),
    (
        "share/spack/setup-env.fish",
        include_str!("checkout/setup-env.fish"),
    ),
    (
        "share/spack/setup-env.sh",
        include_str!("checkout/setup-env.sh"),
    ),
    (
        "share/spack/spack-completion.bash",
        "# setup-env.sh sets up completion.\n",
    ),
];

/// What the site may change, and so is written only once.
const SCOPES: [(&str, &str); 2] = [
    (
        "defaults/repos.yaml",
        "# With no `git`, this is the release of Spack's recipes that spkg is tested with.\n\
         repos:\n  builtin: {}\n",
    ),
    (
        "site/README.md",
        "Configuration files in this folder apply to everybody who uses this installation.\n",
    ),
];

/// Makes a shim in `folder` with a copy of `program`, or brings the one that is there up to date.
///
/// With `shares`, the shim uses that checkout's configuration, store and environments.
pub fn make_shim(folder: &Path, program: &Path, shares: Option<&Path>) -> Result<()> {
    let earlier = Marker::read(folder)?;
    refuse_to_overwrite(folder, earlier.is_some())?;
    let shares = shares.map(fs_err::canonicalize).transpose()?;
    if let Some(tree) = &shares {
        let is_checkout = tree.join(CONFIGURATION).is_dir();
        let is_itself = folder.canonicalize().is_ok_and(|real| real == *tree);
        ensure!(is_checkout, "{} has no {CONFIGURATION}", tree.display());
        ensure!(!is_itself, "a shim cannot share its own folder");
    }
    let marker = match earlier {
        Some(earlier) if shares.is_none() || shares == earlier.shares => earlier,
        Some(_) => {
            let reason = format!("the shim in {} has another store", folder.display());
            return Err(Error::refused(reason).hint("make the new shim in another folder"));
        }
        None => Marker { shares },
    };
    let etc = folder.join(CONFIGURATION);
    if let Some(tree) = &marker.shares {
        ensure!(
            !etc.exists() || etc.is_symlink(),
            "{} would not be read, since the shim is to use that of {}",
            etc.display(),
            tree.display()
        );
    }
    // The marker goes first, so that a run which is cut short can be repeated.
    spkg_host::write_atomic(folder.join(MARKER), serde_json::to_string(&marker)? + "\n")?;
    match &marker.shares {
        Some(tree) => spkg_host::replace_link(&etc, &tree.join(CONFIGURATION))?,
        None => {
            for (name, text) in SCOPES.iter().filter(|(name, _)| !etc.join(name).exists()) {
                spkg_host::write_atomic(etc.join(name), text)?;
            }
        }
    }
    // Whoever may read the folder's new files may run its programs.
    let readable = fs_err::metadata(folder.join(MARKER))?.permissions().mode() & 0o666;
    let runnable = FileMode::Exactly(readable | (readable & 0o444) >> 2);
    for (name, text) in FILES {
        let mode = match name {
            PYTHON_PROGRAM => runnable,
            _ => FileMode::New,
        };
        let mut file = AtomicFile::with_mode(folder.join(name), mode)?;
        file.write_all(text.replace("@VERSION@", SPACK_VERSION).as_bytes())?;
        file.commit()?;
    }
    let mut copy = AtomicFile::with_mode(folder.join(PROGRAM), runnable)?;
    std::io::copy(&mut fs_err::File::open(program)?, &mut copy).context("cannot copy spkg")?;
    Ok(copy.commit()?)
}

fn refuse_to_overwrite(folder: &Path, is_shim: bool) -> Result<()> {
    let place = folder.display();
    if folder.join(SPACKS_OWN).exists() {
        let hint =
            format!("name another folder, and pass `--share {place}` to use this one's store");
        return Err(Error::refused(format!("{place} is a real Spack checkout")).hint(hint));
    }
    let mut names = FILES.iter().map(|(name, _)| *name).chain([PROGRAM]);
    match names.find(|name| !is_shim && folder.join(name).symlink_metadata().is_ok()) {
        Some(name) => {
            let reason = format!("{place} has a {name} that spkg did not write");
            Err(Error::refused(reason).hint("name another folder"))
        }
        None => Ok(()),
    }
}
