//! Copying entries from one cache to another.

use spkg_spec::ConcreteSpec;

use crate::layout::{Blob, Media};
use crate::oci::ImageManifest;
use crate::{Cache, Error, Problem, Publisher, Result};

impl Publisher {
    /// Copies a spec's manifest as it is, so that its signature holds, and the blobs that it names.
    /// Returns false if this cache has just that already.
    pub fn copy(&self, source: &Cache, spec: &ConcreteSpec) -> Result<bool> {
        let (cache, layout) = (self.cache(), source.layout());
        if cache.layout() != layout {
            return Err(Error::OtherLayout);
        }
        let path = layout.spec_manifest(spec);
        let text = match source.reader().manifest_text(&path) {
            Err(error) if error.is_absence() => return Err(Error::NotCached(spec.label())),
            text => text?,
        };
        if cache
            .reader()
            .manifest_text(&path)
            .is_ok_and(|own| own == text)
            && cache.has(spec)?
        {
            return Ok(false);
        }
        let blobs = match source.mirror().is_registry() {
            true => image_blobs(&text),
            false => layout.manifest(&text, None).map(|manifest| manifest.data),
        };
        for blob in blobs.map_err(|problem| source.mirror().blame(&path, problem))? {
            cache.copy_blob(source, &blob)?;
        }
        cache.add_manifest(&path, &text)?;
        Ok(true)
    }
}

/// A registry takes an image only with all its layers.
fn image_blobs(text: &str) -> Result<Vec<Blob>, Problem> {
    let image: ImageManifest = serde_json::from_str(text).map_err(Problem::malformed)?;
    let parts = image.layers.iter().chain([&image.config]);
    Ok(parts
        .map(|part| Blob::described(part, Media::Archive))
        .collect())
}
