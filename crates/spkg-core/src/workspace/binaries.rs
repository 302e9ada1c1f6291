//! Binary caches, as an install sees them.

use std::path::Path;

use spkg_build::{Binaries, BinariesError, Scratch};
use spkg_cache::{Installer, Publisher};
use spkg_fetch::{Downloader, Observer};
use spkg_spec::ConcreteSpec;
use spkg_store::METADATA;

use super::{Direction, Lazy, Workspace};
use crate::{Context, Result};

/// The method in which a recipe mends what relocation cannot, as gcc's does.
const HOOK: &str = "_post_buildcache_install_hook";

struct Caches<'a> {
    workspace: &'a Workspace,
    unsigned: bool,
    installer: Lazy<Installer>,
    downloads: Lazy<Scratch>,
}

impl Workspace {
    /// The mirrors that hold binaries. `unsigned` is the user's consent to check no signature.
    pub fn binaries(&self, unsigned: bool) -> Result<Box<dyn Binaries + '_>> {
        Ok(Box::new(Caches {
            workspace: self,
            unsigned,
            installer: Lazy::default(),
            downloads: Lazy::default(),
        }))
    }
}

impl Caches<'_> {
    fn installer(&self) -> Result<&Installer> {
        let workspace = self.workspace;
        self.installer.get(|| {
            let mut mirrors = workspace.binary_mirrors()?;
            for mirror in &mut mirrors {
                mirror.signed &= !self.unsigned;
            }
            Ok(Installer::new(
                mirrors,
                Downloader::new(workspace.network()?),
                workspace.keyring()?,
                workspace.store()?.clone(),
            ))
        })
    }

    fn run_hook(&self, spec: &ConcreteSpec) -> Result<()> {
        let recipes = self.workspace.recipes()?;
        if !recipes.contains(&spec.name) {
            self.workspace.reporter().warn(format_args!(
                "`{}` has no recipe, so its `{HOOK}` is not run",
                spec.name
            ));
            return Ok(());
        }
        let (prefixes, settings) = self.workspace.surroundings(std::slice::from_ref(spec))?;
        let mut worker = recipes.launcher()?.spawn_quiet()?;
        spkg_python::build::after_relocation(recipes, &mut worker, spec, &prefixes, &settings)
            .with_context(|| format!("its `{HOOK}` failed"))
    }

    fn autopush(
        &self,
        mirror: &spkg_config::Mirror,
        spec: &ConcreteSpec,
        prefix: &Path,
    ) -> Result<()> {
        let cache = self.workspace.cache_of(mirror, Direction::Push)?;
        if !spkg_cache::is_cacheable(spec) || !cache.admits(spec) {
            return Ok(());
        }
        if !crate::redistribution::allows_binary(self.workspace.recipes()?, spec)? {
            self.workspace.reporter().status(format_args!(
                "{} may not be redistributed, so it is not pushed to `{}`",
                spec.label(),
                mirror.name
            ));
            return Ok(());
        }
        let keyring = self.workspace.keyring()?;
        let signer = cache.signed.then(|| keyring.signer(None)).transpose()?;
        let publisher = Publisher::new(self.workspace.open_cache(cache)?, signer)?;
        publisher.cache().sweep();
        let archive = publisher.upload(spec, prefix, self.workspace.store()?)?;
        let variables = self
            .workspace
            .image_variables(publisher.mirror(), std::slice::from_ref(spec));
        publisher.enter(spec, &archive, &variables.of(std::slice::from_ref(spec))?)?;
        Ok(publisher.publish_signing_key()?)
    }
}

impl Binaries for Caches<'_> {
    fn has(&self, spec: &ConcreteSpec) -> Result<bool, BinariesError> {
        Ok(self.installer()?.has(spec, self.workspace))
    }

    fn download(&self, spec: &ConcreteSpec, observer: &dyn Observer) -> Result<(), BinariesError> {
        let folder = self
            .downloads
            .get(|| Ok(self.workspace.stages()?.for_downloads()?))?;
        Ok(self.installer()?.download(spec, folder.path(), observer)?)
    }

    fn unpack(
        &self,
        spec: &ConcreteSpec,
        prefix: &Path,
        observer: &dyn Observer,
    ) -> Result<(), BinariesError> {
        self.installer()?.unpack(spec, prefix, observer)?;
        if may_have_hook(spec, prefix) {
            self.run_hook(spec)?;
        }
        Ok(())
    }

    fn rewire(
        &self,
        source: &ConcreteSpec,
        spec: &ConcreteSpec,
        prefix: &Path,
    ) -> Result<(), BinariesError> {
        let installs = self.workspace.store()?.installs()?;
        spkg_cache::relocate::rewire(source, spec, prefix, &installs)
            .map_err(spkg_cache::Error::from)?;
        if may_have_hook(spec, prefix) {
            self.run_hook(spec)?;
        }
        Ok(())
    }

    /// One mirror's failure does not keep the others from getting the build.
    fn push(&self, spec: &ConcreteSpec, prefix: &Path) -> Result<(), BinariesError> {
        let mirrors = self.workspace.config()?.mirrors()?;
        let failures: Vec<String> = mirrors
            .iter()
            .filter(|mirror| mirror.binary && mirror.autopush)
            .filter_map(|mirror| {
                let error = self.autopush(mirror, spec, prefix).err()?;
                Some(format!("`{}`: {error:#}", mirror.name))
            })
            .collect();
        if failures.is_empty() {
            Ok(())
        } else {
            Err(failures.join("\n").into())
        }
    }
}

/// Judges by the copy of the recipe in the prefix, so that other installs need neither recipes nor
/// Python. A site's recipe may inherit the hook from the one of the same name that it overlays.
fn may_have_hook(spec: &ConcreteSpec, prefix: &Path) -> bool {
    let (copies, module) = (
        prefix.join(METADATA).join("repos"),
        spec.name.replace('-', "_"),
    );
    let current = format!(
        "spack_repo/{}/packages/{module}",
        spec.namespace.replace('.', "/")
    );
    let legacy = format!("{}/packages/{}", spec.namespace, spec.name);
    let signs = [
        HOOK.to_owned(),
        format!(".packages.{module}"),
        format!(".pkg.builtin.{module}"),
    ];
    [current, legacy]
        .iter()
        .filter_map(|folder| std::fs::read_to_string(copies.join(folder).join("package.py")).ok())
        .any(|text| signs.iter().any(|sign| text.contains(sign)))
}
