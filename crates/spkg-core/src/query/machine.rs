//! The processors and GPUs that specs can name.

use std::collections::BTreeMap;

use spkg_host::GpuSources;
use spkg_solve::GPU_VARIANTS;
use spkg_spec::Target;

use crate::{Error, Result};

/// This machine's GPUs, as variants that can follow a package's name.
pub fn gpu_variants() -> Result<String> {
    let setting = |variant| {
        let values = Vec::from_iter(GpuSources::default().values_of(variant));
        (!values.is_empty()).then(|| format!("{variant}={}", values.join(",")))
    };
    let settings: Vec<_> = GPU_VARIANTS.into_iter().filter_map(setting).collect();
    if settings.is_empty() {
        return Err(
            Error::refused("no AMD or NVIDIA GPU was found on this machine")
                .hint("run it on a node that has one, for example under `srun --gpus 1`"),
        );
    }
    Ok(settings.join(" "))
}

/// Groups of targets, with their titles: the generic ones by name, then each vendor's from the oldest.
pub fn known_targets() -> Vec<(String, Vec<Target>)> {
    let (generic, mut specific): (Vec<_>, Vec<_>) =
        Target::known().into_iter().partition(Target::is_generic);
    specific.sort_by_key(|target| target.ancestors().len());
    let mut by_vendor: BTreeMap<String, Vec<Target>> = BTreeMap::new();
    for target in specific {
        let title = format!("{} - {}", target.vendor(), target.family());
        by_vendor.entry(title).or_default().push(target);
    }
    let mut groups = vec![("Generic architectures (families)".to_owned(), generic)];
    groups.extend(by_vendor);
    groups
}
