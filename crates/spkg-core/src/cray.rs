//! Reading the manifests in which HPE's Cray systems describe the software that they come with.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use spkg_recipe::Recipes;
use spkg_spec::{Name, Spec, Variant, VariantValue, compiler_package_name};

use crate::externals::{self, Search};
use crate::{Context, Result, Workspace, ensure};

const USUAL_FOLDER: &str = "/opt/cray/pe/cpe-descriptive-manifest";

/// Which manifests to read, and how.
#[derive(Debug, Clone, Default)]
pub struct Options {
    pub file: Option<PathBuf>,
    /// Its files named `*.json` are read.
    pub folder: Option<PathBuf>,
    /// Leave out the folder in which a Cray system keeps its own.
    pub skip_usual_folder: bool,
    /// Change no configuration.
    pub dry_run: bool,
    /// A manifest that cannot be read is an error, and not a warning.
    pub strict: bool,
}

#[derive(Deserialize)]
struct Manifest {
    specs: Vec<Package>,
    #[serde(default)]
    compilers: Vec<Compiler>,
}

#[derive(Deserialize)]
struct Package {
    name: Name,
    version: String,
    hash: String,
    prefix: String,
    #[serde(default)]
    arch: Value,
    #[serde(default)]
    parameters: BTreeMap<Name, Value>,
    #[serde(default)]
    dependencies: BTreeMap<String, Need>,
}

#[derive(Deserialize)]
struct Need {
    hash: String,
    #[serde(rename = "type")]
    types: Vec<String>,
}

#[derive(Deserialize)]
struct Compiler {
    name: String,
    #[serde(default)]
    prefix: PathBuf,
    executables: BTreeMap<String, PathBuf>,
}

/// Adds to `packages`, as externals, what the manifests list and a recipe exists for. Gives their
/// specs.
pub fn read(workspace: &Workspace, options: &Options) -> Result<Vec<Spec>> {
    let usual =
        Some(Path::new(USUAL_FOLDER)).filter(|it| !options.skip_usual_folder && it.is_dir());
    let mut files = Vec::from_iter(options.file.clone());
    for folder in options.folder.as_deref().into_iter().chain(usual) {
        for entry in fs_err::read_dir(folder)? {
            let is_json = |file: &PathBuf| file.extension().is_some_and(|it| it == "json");
            files.extend(Some(entry?.path()).filter(is_json));
        }
    }
    ensure!(
        !files.is_empty(),
        "no manifest was named, and `{USUAL_FOLDER}` gave none"
    );
    files.sort();
    let mut specs = Vec::new();
    for file in files {
        let step = format!("cannot use {}", file.display());
        match read_one(workspace, &file, options.dry_run) {
            Ok(found) => specs.extend(found),
            Err(error) if options.strict => return Err(error.context(step)),
            Err(error) => workspace.reporter().warn_of(step, error),
        }
    }
    Ok(specs)
}

fn read_one(workspace: &Workspace, file: &Path, dry_run: bool) -> Result<Vec<Spec>> {
    let (recipes, text) = (workspace.recipes()?, fs_err::read_to_string(file)?);
    let mut manifest: Manifest = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
    manifest.specs.retain(|it| recipes.contains(&it.name));
    let listed: HashSet<_> = manifest.specs.iter().map(|it| &it.hash).collect();
    let known = workspace.config()?.packages()?.externals();
    let known: HashSet<_> = known.map(|it| (&it.spec, it.prefix.as_deref())).collect();
    let (mut specs, mut entries) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for package in &manifest.specs {
        let spec = package.spec(recipes)?;
        if known.contains(&(&spec, Some(Path::new(&package.prefix)))) {
            continue;
        }
        let mut entry = json!({ "spec": spec, "prefix": package.prefix, "id": package.hash });
        let needs = package
            .dependencies
            .values()
            .filter(|it| listed.contains(&it.hash));
        let needs = Vec::from_iter(needs.map(|it| json!({ "id": it.hash, "deptypes": it.types })));
        if !needs.is_empty() {
            entry["dependencies"] = needs.into();
        }
        entries
            .entry(package.name.to_string())
            .or_default()
            .push(entry);
        specs.push(spec);
    }
    let mut compilers = Vec::new();
    for compiler in &manifest.compilers {
        compilers.extend(compiler.detect(workspace)?);
    }
    let compilers = externals::only_new(compilers, workspace)?;
    specs.extend(compilers.iter().map(|it| it.spec.clone()));
    if !dry_run && !specs.is_empty() {
        (workspace.config()?).edit(None, spkg_config::Section::Packages, |document| {
            for (name, entries) in entries {
                let entries = entries.into_iter().map(Into::into).collect();
                document.extend(&[&name, "externals"], entries, spkg_config::Position::Last)?;
            }
            externals::add(document, &compilers)
        })?;
    }
    Ok(specs)
}

impl Package {
    /// Parameters that the recipe has no variant for are left out.
    fn spec(&self, recipes: &Recipes) -> Result<Spec> {
        let mut spec: Spec = format!("{}@{}", self.name, self.version).parse()?;
        spec.arch.os = self.arch["platform_os"].as_str().map(Name::from);
        let target = &self.arch["target"];
        spec.arch.target =
            (target["name"].as_str().or(target.as_str())).map(spkg_spec::TargetRange::new);
        let recipe = recipes.get(&self.name)?;
        for (name, value) in &self.parameters {
            if recipe.variant_definitions(name).is_empty() {
                continue;
            }
            let value = match value {
                Value::Bool(is_on) => VariantValue::Bool(*is_on),
                Value::String(text) => VariantValue::from_text(text, false),
                other => VariantValue::at_least(
                    Vec::<Name>::deserialize(other)
                        .with_context(|| format!("cannot read `{name}`"))?,
                ),
            };
            spec.variants.insert(Variant::new(name.clone(), value));
        }
        Ok(spec)
    }
}

impl Compiler {
    /// What its recipe finds in the folders of its programs.
    fn detect(&self, workspace: &Workspace) -> Result<Vec<spkg_recipe::Detected>> {
        let name = match self.name.as_str() {
            "nvidia" => "nvhpc",
            "rocm" => "llvm-amdgpu",
            other => compiler_package_name(other),
        };
        let programs = self
            .executables
            .values()
            .map(|program| self.prefix.join(program));
        let mut paths = Vec::from_iter(programs.filter_map(|it| Some(it.parent()?.to_owned())));
        paths.retain(|folder| folder.is_dir());
        paths.dedup();
        if paths.is_empty() || !workspace.recipes()?.contains(name) {
            let news = format_args!("the compiler `{name}` is not here, or has no recipe");
            workspace.reporter().warn(news);
            return Ok(Vec::new());
        }
        let search = Search {
            paths: &paths,
            jobs: None,
        };
        Ok(externals::detect(&[name.into()], &search, workspace)?.externals)
    }
}
