//! Mistakes in the configuration that show only beside the recipes.

use spkg_config::External;
use spkg_core::{Result, Workspace};

use super::Findings;
use super::directives::variant_problems;

pub(super) fn packages(workspace: &Workspace) -> Result<Findings> {
    let (recipes, mut findings) = (workspace.recipes()?, Findings::default());
    let mut earlier: Vec<&External> = Vec::new();
    for (name, settings) in &workspace.config()?.packages()?.by_name {
        for external in &settings.externals {
            let (spec, own) = (&external.spec, external.spec.name_or_empty());
            if own != name && !recipes.providers(name).iter().any(|it| it == own) {
                findings.add(
                    &external.origin,
                    format!("the external `{spec}` stands under `{name}`"),
                );
            }
            if let Some(twin) = earlier.iter().find(|other| other.spec == *spec) {
                findings.add(
                    &external.origin,
                    format!("the external `{spec}` is also at {}", twin.origin),
                );
            }
            earlier.push(external);
        }
        if let (Some(preferred), Ok(recipe)) = (&settings.variants, recipes.get(name)) {
            variant_problems(&recipe, &preferred.value)
                .for_each(|it| findings.add(&preferred.origin, it));
        }
    }
    Ok(findings)
}

pub(super) fn repositories(workspace: &Workspace) -> Result<Findings> {
    let mut findings = Findings::default();
    for repository in workspace.recipes()?.repositories() {
        for entry in fs_err::read_dir(&repository.packages)? {
            let folder = entry?.path();
            if folder.is_dir()
                && !folder.ends_with("__pycache__")
                && !folder.join("package.py").exists()
            {
                findings.add(folder.display(), "it has no package.py");
            }
        }
    }
    findings.0.sort();
    Ok(findings)
}
