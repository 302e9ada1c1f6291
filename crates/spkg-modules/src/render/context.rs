//! The variables that a template sees, under the names that Spack gives them.

use std::collections::BTreeMap;
use std::path::Path;

use minijinja::Value;
use minijinja::value::Serde;
use spkg_python::build::{ModuleExtras, RunEnvironment};
use spkg_shell::{Change, Changes, Op};
use spkg_store::METADATA;

use super::attributes::Attributes;
use super::spec::SpecValue;
use super::syntax::{Unlocking, for_long_string, statement};
use super::wrap;
use crate::autoload::Needs;
use crate::{About, Kind, Module, Modules, Result};

const HELP_WIDTH: usize = 72;

/// What has been worked out for one module.
pub(crate) struct Contents<'a> {
    pub(crate) needs: &'a Needs,
    pub(crate) changes: &'a Changes,
    pub(crate) recipe: Option<&'a RunEnvironment>,
}

impl Contents<'_> {
    /// The recipe's own template and variables.
    pub(super) fn extras(&self, kind: Kind) -> Option<&ModuleExtras> {
        self.recipe.map(|recipe| {
            if kind == Kind::Lmod {
                &recipe.lmod
            } else {
                &recipe.tcl
            }
        })
    }
}

type Variables = BTreeMap<String, Value>;

fn set<const N: usize>(variables: &mut Variables, entries: [(&str, Value); N]) {
    variables.extend(entries.map(|(name, value)| (name.to_owned(), value)));
}

fn texts<'a>(items: impl IntoIterator<Item = &'a String>) -> Value {
    items.into_iter().map(String::as_str).collect()
}

pub(super) fn of(
    modules: &Modules,
    module: &Module,
    contents: &Contents,
    attributes: &Attributes,
) -> Result<Value> {
    let (spec, site, kind) = (&module.spec, &modules.site, modules.set.kind);
    let about = site.recipes.about(spec);
    let conflicts = module
        .rule
        .conflicts
        .iter()
        .map(|pattern| modules.fill(pattern, spec));
    let installed = site
        .installs
        .get(spec.dag_hash())?
        .map_or(0.0, |install| install.time);
    let mut variables = Variables::new();
    set(
        &mut variables,
        [
            ("tags", texts(&about.tags)),
            ("timestamp", spkg_host::time::format_time(installed).into()),
            ("category", "spack".into()),
            ("verbose", modules.set.verbose.into()),
            ("inherits", modules.inherits(module).into()),
            ("autoload", texts(&contents.needs.loads)),
            ("prerequisites", texts(&contents.needs.prerequisites)),
            ("conflicts", texts(&conflicts.collect::<Result<Vec<_>>>()?)),
        ],
    );
    describe(
        &mut variables,
        module,
        &about,
        configure_options(modules, module)?,
    );
    environment(&mut variables, kind, contents.changes);
    if kind == Kind::Lmod {
        hierarchy(&mut variables, modules, module);
    }
    set(
        &mut variables,
        [("spec", SpecValue::root(spec, about, site, attributes))],
    );
    let of_recipe = contents.extras(kind).map(|extras| &extras.context);
    variables.extend(
        of_recipe
            .into_iter()
            .flatten()
            .map(|(name, value)| (name.clone(), Serde(value).into())),
    );
    Ok(variables.into())
}

fn describe(variables: &mut Variables, module: &Module, about: &About, options: Option<String>) {
    let spec = &module.spec;
    let words =
        |text: &str| for_long_string(&text.split_whitespace().collect::<Vec<_>>().join(" "), " ");
    let long = words(&about.description);
    let short = match words(
        about
            .description
            .trim()
            .split("\n\n")
            .next()
            .unwrap_or_default(),
    ) {
        first if first.is_empty() => format!("{} @{}", spec.name, spec.version),
        // Sites' templates put it between double quotes.
        first => first.replace('"', "'"),
    };
    let facts = [
        ("Name", spec.name.to_string()),
        ("Version", spec.version.to_string()),
        ("Target", spec.arch.target.to_string()),
    ];
    let mut help: Vec<_> = facts
        .iter()
        .map(|(key, value)| format!("{key:<7}: {value}"))
        .collect();
    if !long.is_empty() {
        help.extend([String::new()].into_iter().chain(wrap(&long, HELP_WIDTH)));
    }
    let more = [
        ("Short description", Some(short.clone())),
        ("Configure options", options.clone()),
    ];
    let more = more
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?)));
    let whatis = facts
        .into_iter()
        .chain(more)
        .map(|(key, value)| format!("{key} : {value}"));
    set(
        variables,
        [
            ("whatis_lines", whatis.collect()),
            ("help_lines", texts(&help)),
            ("short_description", short.into()),
            (
                "long_description",
                Some(long).filter(|text| !text.is_empty()).into(),
            ),
            ("configure_options", options.into()),
        ],
    );
}

fn configure_options(modules: &Modules, module: &Module) -> Result<Option<String>> {
    if module.spec.is_external() {
        return Ok(Some(
            "unknown, software installed outside of spkg".to_owned(),
        ));
    }
    let file = modules
        .site
        .installs
        .prefix(&module.spec)?
        .join(METADATA)
        .join("spack-configure-args.txt");
    let Ok(bytes) = std::fs::read(file) else {
        return Ok(None);
    };
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let (root, unpadded) = (
        text(modules.site.store.root()),
        text(modules.site.store.unpadded_root()),
    );
    let mut options = String::from_utf8_lossy(&bytes).trim().to_owned();
    if root != unpadded {
        options = options.replace(
            &root,
            &format!("{unpadded}/[padded-to-{}-chars]", root.len()),
        );
    }
    Ok(Some(options).filter(|options| !options.is_empty()))
}

fn environment(variables: &mut Variables, kind: Kind, changes: &Changes) {
    let adds_manuals =
        |c: &Change| c.name == "MANPATH" && matches!(c.op, Op::PrependPath | Op::AppendPath);
    let has_manuals = changes.iter().any(adds_manuals);
    let mut statements: Vec<_> = changes
        .iter()
        .filter_map(|change| statement(kind, change))
        .collect();
    // Without an empty item, `man` stops looking in the system's folders.
    statements.extend(has_manuals.then(|| match kind {
        Kind::Lmod => r#"append_path("MANPATH", "", ":")"#.to_owned(),
        Kind::Tcl => "append-path MANPATH {}".to_owned(),
    }));
    let modification = |Change {
                            op,
                            name,
                            value,
                            separator,
                        }: &Change| {
        let fields = [("name", name), ("value", value), ("separator", separator)];
        let fields = Value::from_pairs(fields.map(|(key, text)| (key, text.as_str())));
        Value::from(vec![class_name(*op).into(), fields])
    };
    set(
        variables,
        [
            (
                "environment_modifications",
                changes.iter().map(modification).collect(),
            ),
            ("environment_statements", texts(&statements)),
            ("has_manpath_modifications", has_manuals.into()),
        ],
    );
}

/// The name of the operation's class in Spack, which sites' templates compare with.
fn class_name(op: Op) -> &'static str {
    match op {
        Op::Set => "SetEnv",
        Op::Unset => "UnsetEnv",
        Op::AppendFlags => "AppendFlagsEnv",
        Op::RemoveFlags => "RemoveFlagsEnv",
        Op::AppendPath => "AppendPath",
        Op::PrependPath => "PrependPath",
        Op::RemovePath | Op::RemoveFirstPath | Op::RemoveLastPath => "RemovePath",
        Op::DeprioritizeSystemPaths => "DeprioritizeSystemPaths",
        Op::PruneDuplicatePaths => "PruneDuplicatePaths",
    }
}

fn hierarchy(variables: &mut Variables, modules: &Modules, module: &Module) {
    let spec = &module.spec;
    let base = modules.set.root.join(modules.arch_folder(spec));
    let unlocking = Unlocking::of(&module.place, &modules.set.hierarchy, &base);
    let version = format!("{}-{}", spec.version, spec.short_hash());
    let provides = unlocking
        .families
        .iter()
        .map(|level| (level.as_str(), spec.name.as_str()));
    let conditional = unlocking
        .conditional
        .iter()
        .map(|(condition, path)| texts([condition, path]));
    set(
        variables,
        [
            (
                "hierarchy_statements",
                texts(&unlocking.statements(&spec.name, &version)),
            ),
            (
                "has_modulepath_modifications",
                (!module.place.provides.is_empty()).into(),
            ),
            ("has_conditional_modifications", unlocking.announces.into()),
            ("name_part", spec.name.as_str().into()),
            ("version_part", version.into()),
            ("provides", Value::from_pairs(provides)),
            ("missing", texts(&unlocking.missing)),
            ("unlocked_paths", texts(&unlocking.paths)),
            ("conditionally_unlocked_paths", conditional.collect()),
        ],
    );
}
