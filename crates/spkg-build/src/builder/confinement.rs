//! What one build may read and write when `config:sandbox` is enabled.

use std::path::{Path, PathBuf};

use spkg_shell::Variables;

use super::Builder;
use super::worker::Site;
use crate::finish::shebang::SBANG;
use crate::sandbox::Sandbox;
use crate::{Result, Step};

impl Builder<'_> {
    /// `own` are the build's stage, sources and prefix, and `variables` those that it starts with.
    pub(super) fn sandbox(
        &self,
        step: &Step,
        site: &Site,
        own: [&Path; 3],
        variables: &Variables,
    ) -> Result<Option<Sandbox>> {
        let Some(settings) = &self.settings.sandbox else {
            return Ok(None);
        };
        let nodes = step.spec.nodes_to_record().into_iter();
        let built = nodes.filter(|node| !node.is_external());
        let mut readable: Vec<PathBuf> = built
            .filter_map(|node| site.prefixes.get(node.dag_hash()).cloned())
            .collect();
        // Scripts name the `sbang` of their own store, which lies above any padding.
        let upstreams = self.store.settings().upstreams.iter();
        let stores = upstreams.flat_map(|root| root.ancestors());
        readable.extend(
            stores
                .chain([self.store.unpadded_root()])
                .map(|it| it.join(SBANG)),
        );
        readable.push(self.settings.license_dir.clone());

        let temporary = variables.get("TMPDIR").map(Path::new);
        let temporary = temporary.filter(|it| it.is_absolute() && it.is_dir());
        let shared = [temporary.unwrap_or("/tmp".as_ref()), "/dev/null".as_ref()];
        let writable = own.into_iter().chain(shared).map(Path::to_owned).collect();
        Sandbox::new(settings, readable, writable).map(Some)
    }
}

/// What a build is all but certain to read, and may read only if the settings say so.
pub(super) fn needed_from_host(step: &Step, site: &Site) -> Vec<PathBuf> {
    let externals = step.inputs().into_iter().filter(|it| it.is_external());
    let prefixes = externals.filter_map(|it| site.prefixes.get(it.dag_hash()).cloned());
    prefixes.chain(["/bin/sh".into()]).collect()
}
