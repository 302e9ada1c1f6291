//! What a shim's `setup-env` files do to a shell's variables.

use std::path::{Path, PathBuf};

use spkg_modules::{Kind, ModuleSet};
use spkg_shell::Changes;

use crate::{Result, Workspace};

/// Where the modules of the default set are. Each list of roots has the most preferred last.
#[derive(Debug)]
pub struct ModulePaths {
    pub tcl_roots: Vec<PathBuf>,
    pub lmod_roots: Vec<PathBuf>,
    /// This machine's architecture, and then those of the older processors whose code it runs.
    pub architectures: Vec<String>,
}

pub fn module_paths(workspace: &Workspace) -> Result<ModulePaths> {
    let (config, host) = (workspace.config()?, workspace.host()?);
    let (mut tcl_roots, mut lmod_roots) = (Vec::new(), Vec::new());
    for upstream in config.upstreams()?.into_iter().rev() {
        tcl_roots.extend(upstream.tcl);
        lmod_roots.extend(upstream.lmod);
    }
    tcl_roots.push(ModuleSet::read(config, "default", Kind::Tcl)?.root);
    lmod_roots.push(ModuleSet::read(config, "default", Kind::Lmod)?.root);
    let ancestors = host.target.ancestors();
    let targets = [&host.target].into_iter().chain(ancestors.iter());
    let named = targets.map(|target| format!("{}-{}-{target}", host.platform, host.os));
    Ok(ModulePaths {
        tcl_roots,
        lmod_roots,
        architectures: named.collect(),
    })
}

/// Sets `SPACK_ROOT` and puts the shim on `PATH`. With `modules`, the Tcl trees go on `MODULEPATH`.
pub fn setup_changes(workspace: &Workspace, shim: &Path, modules: bool) -> Changes {
    let mut changes = Changes::new();
    changes.set("SPACK_ROOT", shim.to_string_lossy());
    let mut put_first = |name: &str, folder: PathBuf| {
        if folder.is_dir() {
            changes.remove_path(name, folder.to_string_lossy());
            changes.prepend_path(name, folder.to_string_lossy());
        }
    };
    put_first("PATH", shim.join("bin"));
    match modules.then(|| module_paths(workspace)) {
        Some(Ok(paths)) => {
            for root in &paths.tcl_roots {
                for architecture in paths.architectures.iter().rev() {
                    put_first("MODULEPATH", root.join(architecture));
                }
            }
        }
        // Whatever is wrong with the configuration, the user needs the command to mend it with.
        Some(Err(error)) => workspace.reporter().warn_of("MODULEPATH is not set", error),
        None => {}
    }
    changes
}
