//! What an install needs of binary caches.

use std::path::Path;

use spkg_fetch::Observer;
use spkg_spec::ConcreteSpec;

/// Any error of a cache.
pub type BinariesError = Box<dyn std::error::Error + Send + Sync>;

/// The configured binary caches. `()` stands for none.
pub trait Binaries: Sync {
    /// Whether a cache has the spec. It is asked only about specs that are not installed.
    fn has(&self, spec: &ConcreteSpec) -> Result<bool, BinariesError>;

    /// Downloads and verifies the spec's archive. It is called ahead of [`Self::unpack`], from
    /// several threads, before the spec's dependencies are installed.
    fn download(&self, spec: &ConcreteSpec, observer: &dyn Observer) -> Result<(), BinariesError>;

    /// Unpacks and relocates the archive into the prefix, which exists and has a `.spack` folder.
    fn unpack(
        &self,
        spec: &ConcreteSpec,
        prefix: &Path,
        observer: &dyn Observer,
    ) -> Result<(), BinariesError>;

    /// Fills the prefix of a spliced spec with a copy of the installed `source`, pointed at the
    /// spec's own dependencies.
    fn rewire(
        &self,
        source: &ConcreteSpec,
        spec: &ConcreteSpec,
        prefix: &Path,
    ) -> Result<(), BinariesError>;

    /// Offers a spec that was just built from source to the caches that want every build.
    fn push(&self, spec: &ConcreteSpec, prefix: &Path) -> Result<(), BinariesError>;
}

impl Binaries for () {
    fn has(&self, _: &ConcreteSpec) -> Result<bool, BinariesError> {
        Ok(false)
    }

    fn download(&self, spec: &ConcreteSpec, _: &dyn Observer) -> Result<(), BinariesError> {
        Err(format!("no binary cache has {}", spec.label()).into())
    }

    fn unpack(&self, spec: &ConcreteSpec, _: &Path, _: &dyn Observer) -> Result<(), BinariesError> {
        self.download(spec, &())
    }

    fn rewire(&self, _: &ConcreteSpec, spec: &ConcreteSpec, _: &Path) -> Result<(), BinariesError> {
        Err(format!("nothing here can rewire {}", spec.label()).into())
    }

    fn push(&self, _: &ConcreteSpec, _: &Path) -> Result<(), BinariesError> {
        Ok(())
    }
}
