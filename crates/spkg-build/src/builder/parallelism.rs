//! How one build's tools are held to the job slots of the whole install.

use std::fs::File;
use std::io;
use std::path::Path;

use spkg_shell::Variables;
use spkg_spec::{ConcreteSpec, Spec};

use crate::jobserver::{Jobserver, Protocol};

/// The file that the compiler wrapper locks to use the build's own slot.
const OWN_SLOT: &str = ".spkg-slot";

/// Tells the build of the jobserver. Returns the descriptors that it must inherit.
pub(super) fn connect(
    spec: &ConcreteSpec,
    jobserver: &Jobserver,
    stage: &Path,
    variables: &mut Variables,
) -> io::Result<Vec<File>> {
    let uses = |tool: &str| {
        let wanted: Spec = tool.parse().unwrap_or_default();
        spec.dependencies
            .iter()
            .any(|edge| edge.spec.satisfies(&wanted))
    };
    let has_new_ninja = uses("ninja@1.13:") || uses("ninja@kitware") || uses("ninja-fortran");
    // The host's make may be called even if the recipe declares none, and only the newest take a FIFO.
    let protocol = if uses("gmake@4.4:") || has_new_ninja && !uses("gmake") {
        Protocol::Fifo
    } else if uses("gmake@:4.1") {
        Protocol::OldDescriptors
    } else {
        Protocol::Descriptors
    };
    let access = jobserver.access(protocol)?;
    variables.insert("MAKEFLAGS".into(), access.makeflags);

    // The wrapper can see when make has taken a slot for it, but not when these have.
    if !(has_new_ninja && protocol == Protocol::Fifo || uses("rust")) {
        let own_slot = stage.join(OWN_SLOT);
        fs_err::write(&own_slot, "")?;
        variables.insert("SPKG_JOB_LOCK".into(), own_slot.to_string_lossy().into());
        variables.insert(
            "SPKG_JOB_POOL".into(),
            jobserver.path().to_string_lossy().into(),
        );
    }
    Ok(access.descriptors)
}
