//! Container images in a registry. Each package is one layer, which all images share.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::{Value, json};
use spkg_fetch::{Algorithm, ImageName};
use spkg_shell::{Changes, Variables};
use spkg_spec::{ConcreteSpec, DepTypes, Order, traverse};

use crate::cache::for_each;
use crate::layout::{Blob, Media};
use crate::oci::{self, Descriptor, ImageManifest};
use crate::{Cache, Mirror, Problem, Result};

/// The archive of a package, as a part of images.
#[derive(Debug, Clone)]
pub(crate) struct Layer {
    pub(crate) descriptor: Descriptor,
    /// The digest of the archive without its compression.
    pub(crate) diff_id: String,
    /// Where it puts the package. Spack does not record that.
    pub(crate) prefix: Option<PathBuf>,
}

/// An image that is being put together.
#[derive(Clone)]
pub(crate) struct Image {
    pub(crate) layers: Vec<Descriptor>,
    pub(crate) config: Value,
}

/// What the images of one push have in common.
#[derive(Default)]
pub(crate) struct Images {
    pub(crate) base: Option<ImageName>,
    /// By architecture. Their layers are in the registry.
    bases: Mutex<HashMap<String, Arc<Image>>>,
    /// By hash. `None` is for a package that the registry lacks.
    layers: Mutex<HashMap<String, Option<Layer>>>,
}

/// The packages in an image of `roots`, each after its dependencies.
pub(crate) fn contents(roots: &[ConcreteSpec]) -> Vec<&ConcreteSpec> {
    let mut specs = traverse(roots, Order::Post, DepTypes::LINK_RUN);
    specs.retain(|spec| crate::is_cacheable(spec));
    specs
}

impl Images {
    pub(crate) fn remember(&self, spec: &ConcreteSpec, layer: Option<Layer>) {
        let mut layers = self.layers.lock().unwrap_or_else(PoisonError::into_inner);
        layers.insert(spec.dag_hash().to_owned(), layer);
    }

    /// The layer of each spec, if the registry has one.
    pub(crate) fn layers(
        &self,
        cache: &Cache,
        specs: &[&ConcreteSpec],
    ) -> Result<Vec<Option<Layer>>> {
        let known = || self.layers.lock().unwrap_or_else(PoisonError::into_inner);
        let mut unknown = specs.to_vec();
        unknown.retain(|spec| !known().contains_key(spec.dag_hash()));
        for (spec, layer) in unknown
            .iter()
            .zip(for_each(&unknown, |spec| find_layer(cache, spec)))
        {
            self.remember(spec, layer?);
        }
        let known = known();
        Ok(specs
            .iter()
            .map(|spec| known.get(spec.dag_hash()).cloned().flatten())
            .collect())
    }

    /// What an image of `spec` starts from. The first call copies its layers into the registry.
    pub(crate) fn base_for(&self, cache: &Cache, spec: &ConcreteSpec) -> Result<Arc<Image>> {
        let architecture = oci::architecture(spec);
        let mut bases = self.bases.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = bases.get(&architecture) {
            return Ok(Arc::clone(known));
        }
        let base = Arc::new(match &self.base {
            Some(name) => copy_base(name, &architecture, cache)?,
            None => Image {
                layers: Vec::new(),
                config: json!({
                    "architecture": architecture,
                    "os": "linux",
                    "rootfs": {"type": "layers", "diff_ids": []},
                    "config": {},
                }),
            },
        });
        bases.insert(architecture, Arc::clone(&base));
        Ok(base)
    }
}

impl Image {
    /// This image with more layers, and with changes to the variables of its programs.
    pub(crate) fn with(&self, layers: impl IntoIterator<Item = Layer>, changes: &Changes) -> Self {
        let mut image = self.clone();
        for layer in layers {
            image.layers.push(layer.descriptor);
            if let Some(ids) = image.config["rootfs"]["diff_ids"].as_array_mut() {
                ids.push(layer.diff_id.into());
            }
            // If there is a history, it must have a step for each layer.
            if let Some(steps) = image
                .config
                .get_mut("history")
                .and_then(Value::as_array_mut)
            {
                steps.push(json!({"created_by": "spkg buildcache push"}));
            }
        }
        let mut variables = Variables::from([("PATH".into(), "/bin:/usr/bin".into())]);
        let given = self.config["config"]["Env"]
            .as_array()
            .into_iter()
            .flatten();
        let given = given.filter_map(|entry| entry.as_str()?.split_once('='));
        variables.extend(given.map(|(name, value)| (name.to_owned(), value.to_owned())));
        changes.apply(&mut variables);
        let entries = variables
            .iter()
            .map(|(name, value)| format!("{name}={value}"));
        image.config["config"]["Env"] = entries.collect();
        image
    }

    /// Stores the configuration, and returns its blob and the image's manifest.
    pub(crate) fn store_config(self, cache: &Cache) -> Result<(Blob, ImageManifest)> {
        let blob = cache.add_plain_blob(Media::Spec, self.config.to_string().as_bytes())?;
        let manifest = ImageManifest::new(blob.descriptor(oci::CONFIG), self.layers);
        Ok((blob, manifest))
    }
}

/// The manifest in `text`, which is at `path`, and the configuration that it names.
fn read_image(cache: &Cache, path: &str, text: &str) -> Result<(ImageManifest, Value)> {
    let blame = |problem| cache.mirror().blame(path, problem);
    let manifest: ImageManifest = serde_json::from_str(text).map_err(|error| {
        blame(Problem::malformed(format!(
            "not an image's manifest: {error}"
        )))
    })?;
    let blob = Blob::described(&manifest.config, Media::Spec);
    blob.algorithm().map_err(blame)?;
    let config: Value = cache
        .reader()
        .document(&blob, |text| serde_json::from_slice(text))?;
    let count = config["rootfs"]["diff_ids"].as_array().map(Vec::len);
    let settings = &config["config"];
    if count != Some(manifest.layers.len()) || !(settings.is_object() || settings.is_null()) {
        return Err(blame(Problem::malformed(
            "its configuration does not fit its layers",
        )));
    }
    Ok((manifest, config))
}

fn find_layer(cache: &Cache, spec: &ConcreteSpec) -> Result<Option<Layer>> {
    let path = cache.layout().spec_manifest(spec);
    let (mut manifest, config) = match cache.reader().manifest_text(&path) {
        Err(error) if error.is_absence() => return Ok(None),
        text => read_image(cache, &path, &text?)?,
    };
    let diff_id = config["rootfs"]["diff_ids"]
        .as_array()
        .and_then(|ids| ids.last()?.as_str());
    Ok(manifest
        .layers
        .pop()
        .zip(diff_id)
        .map(|(descriptor, diff_id)| Layer {
            descriptor: in_oci_terms(descriptor),
            diff_id: diff_id.to_owned(),
            prefix: manifest.annotations.get(oci::PREFIX).map(PathBuf::from),
        }))
}

/// Apptainer refuses an image that mixes Docker's media types with OCI's. The bytes are the same.
fn in_oci_terms(mut layer: Descriptor) -> Descriptor {
    if layer.media_type == oci::DOCKER_LAYER {
        layer.media_type = oci::LAYER.to_owned();
    }
    layer
}

fn copy_base(name: &ImageName, architecture: &str, cache: &Cache) -> Result<Image> {
    let mirror = Mirror {
        name: "base image".to_owned(),
        url: name.repository_url(),
        ..Mirror::default()
    };
    let source = Cache::open(mirror, cache.network().clone());
    let mut path = format!("manifests/{}", name.reference);
    let unfit = |path: &str| {
        let problem = Problem::malformed(format!("it is no image for linux/{architecture}"));
        source.mirror().blame(path, problem)
    };
    let fits =
        |platform: &Value| platform["architecture"] == architecture && platform["os"] == "linux";
    let mut text = pinned_text(&source, &path)?;
    // An index lists one image for each platform.
    if let Some(images) =
        serde_json::from_str::<Value>(&text).unwrap_or_default()["manifests"].as_array()
    {
        let chosen = images.iter().find(|image| fits(&image["platform"]));
        let digest = chosen.and_then(|image| image["digest"].as_str());
        path = format!("manifests/{}", digest.ok_or_else(|| unfit(&path))?);
        text = pinned_text(&source, &path)?;
    }
    let (manifest, config) = read_image(&source, &path, &text)?;
    if !fits(&config) {
        return Err(unfit(&path));
    }
    let copy =
        |layer: &Descriptor| cache.copy_blob(&source, &Blob::described(layer, Media::Archive));
    for_each(&manifest.layers, copy)
        .into_iter()
        .collect::<Result<()>>()?;
    let layers = manifest.layers.into_iter().map(in_oci_terms).collect();
    Ok(Image { layers, config })
}

/// The text of a manifest, which must have the digest that it was asked for by, if any.
fn pinned_text(cache: &Cache, path: &str) -> Result<String> {
    let text = cache.reader().manifest_text(path)?;
    let actual = Algorithm::Sha256.sum(text.as_bytes())?;
    match path.strip_prefix("manifests/sha256:") {
        Some(expected) if expected != actual => {
            let expected = expected.to_owned();
            Err(cache
                .mirror()
                .blame(path, Problem::Checksum { expected, actual }))
        }
        _ => Ok(text),
    }
}
