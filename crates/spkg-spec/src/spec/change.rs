//! Replacing parts of a request.

use super::Spec;

impl Spec {
    /// This spec with whatever `change` says in place of what it says itself. Its name stays.
    #[must_use]
    pub fn changed(&self, change: &Spec) -> Spec {
        let mut spec = self.clone();
        if !change.versions.is_any() {
            spec.versions = change.versions.clone();
        }
        for variant in &change.variants {
            spec.variants.insert(variant.clone());
        }
        let kept = (self.flags.iter()).filter(|flag| change.flags.of(flag.kind).next().is_none());
        spec.flags = kept.chain(&change.flags).cloned().collect();
        let arch = change.arch.clone();
        spec.arch.platform = arch.platform.or(spec.arch.platform);
        spec.arch.os = arch.os.or(spec.arch.os);
        spec.arch.target = arch.target.or(spec.arch.target);
        for edge in &change.dependencies {
            let mut own = spec.dependencies.iter_mut();
            match own.find(|own| own.spec.name == edge.spec.name && own.direct == edge.direct) {
                Some(own) => own.spec = own.spec.changed(&edge.spec),
                None => spec.dependencies.push(edge.clone()),
            }
        }
        spec.dependencies
            .sort_by(|a, b| a.spec.name.cmp(&b.spec.name));
        spec
    }
}
