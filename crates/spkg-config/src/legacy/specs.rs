//! Specs from before compilers were dependencies. `%gcc` was then an attribute like any other, so
//! what followed it still described the package.

use spkg_spec::{Edge, Spec, Variant, VersionList};

use super::children;
use crate::{Node, Remark, Value};

/// What `%` could name then, as today's packages.
const COMPILERS: [&str; 15] = [
    "acfl",
    "aocc",
    "apple-clang",
    "cce",
    "fj",
    "gcc",
    "intel-oneapi-compilers",
    "intel-oneapi-compilers-classic",
    "llvm",
    "llvm-amdgpu",
    "nag",
    "nvhpc",
    "pgi",
    "xl",
    "xl_r",
];

fn is_compiler(edge: &Edge) -> bool {
    edge.direct && edge.virtuals.is_empty() && COMPILERS.contains(&edge.spec.name_or_empty())
}

/// Today's spelling of what `spec` used to mean: `hdf5+mpi %gcc` for `hdf5%gcc+mpi`. `None` if
/// that is the same. A variant stays where it is if the compiler `has` it.
pub fn respelled(spec: &Spec, has: &impl Fn(&Spec, &Variant) -> bool) -> Option<Spec> {
    let (mut today, mut moved) = (spec.clone(), Vec::new());
    for edge in &mut today.dependencies {
        if !is_compiler(edge) {
            edge.spec = respelled(&edge.spec, has).unwrap_or_else(|| edge.spec.clone());
            continue;
        }
        let compiler = &mut edge.spec;
        let variants = compiler.variants.iter().cloned();
        let (own, others): (Vec<_>, Vec<_>) = variants.partition(|it| has(compiler, it));
        compiler.variants = own.into_iter().collect();
        moved.push(Spec {
            variants: others.into_iter().collect(),
            flags: std::mem::take(&mut compiler.flags),
            arch: std::mem::take(&mut compiler.arch),
            ..Spec::default()
        });
    }
    for attributes in &moved {
        today.constrain(attributes).ok()?;
    }
    (today != *spec).then_some(today)
}

/// Ties each external that names a compiler in the old way to one that is configured.
///
/// With `is_old_site`, `%gcc` stands for any gcc, so the entry is repeated for each; and an entry
/// for a compiler that the site no longer has is left out, with a remark in `unused`.
pub(super) fn tie_externals(packages: &mut Node, is_old_site: bool, unused: &mut Vec<Remark>) {
    let all = packages
        .entries()
        .flat_map(|(_, it)| it.get_items("externals"));
    let mut declared: Vec<Spec> = all.filter_map(|it| it.get("spec")?.parse().ok()).collect();
    // An external's `@9.1.0` is that very version, and does not take in 9.1.0.1.
    for spec in &mut declared {
        if let Some(version) = spec.versions.as_version() {
            spec.versions = VersionList::exactly(version.clone());
        }
    }
    let matching = |wanted: &Spec| -> Vec<&Spec> {
        let fits = |it: &&Spec| it.name == wanted.name && it.intersects(wanted);
        declared.iter().filter(fits).collect()
    };
    let has = |compiler: &Spec, variant: &Variant| {
        let mut named = declared.iter().filter(|it| it.name == compiler.name);
        named.any(|it| it.variants.get(&variant.name).is_some())
    };
    let mut tie = |external: Node| -> Vec<Node> {
        let written = external.get("spec").and_then(|it| it.parse::<Spec>().ok());
        let Some((mut spec, at)) = written.and_then(|mut spec| {
            // `^` in an external was a note on how it had been built, and needed no entry.
            let is_note =
                |edge: &Edge| is_old_site && !edge.direct && matching(&edge.spec).is_empty();
            spec.dependencies.retain(|edge| !is_note(edge));
            let at = spec.dependencies.iter().position(is_compiler)?;
            Some((spec, at))
        }) else {
            return vec![external];
        };
        let compiler = &spec.dependencies[at].spec;
        let is_foreign = compiler.variants.iter().any(|it| !has(compiler, it));
        if is_old_site || is_foreign || matching(compiler).is_empty() {
            spec = respelled(&spec, &has).unwrap_or(spec);
        }
        let compiler = &spec.dependencies[at].spec;
        let choices = matching(compiler);
        if !is_old_site || choices.len() == 1 || external.get("id").is_some() {
            return vec![with_spec(&external, &spec)];
        } else if choices.is_empty() {
            let message = format!("the external `{spec}` is not used: no compiler is `{compiler}`");
            unused.push(external.origin.remark(message));
        }
        let for_one = |choice: &Spec| {
            let mut spec = spec.clone();
            let compiler = &mut spec.dependencies[at].spec;
            (compiler.versions, compiler.arch) = (choice.versions.clone(), choice.arch.clone());
            with_spec(&external, &spec)
        };
        choices.into_iter().map(for_one).collect()
    };
    for list in children(packages).filter_map(|package| package.get_mut("externals")) {
        if let Value::List(items) = &mut list.value {
            *items = std::mem::take(items)
                .into_iter()
                .flat_map(&mut tie)
                .collect();
        }
    }
}

fn with_spec(external: &Node, spec: &Spec) -> Node {
    let mut external = external.clone();
    if let Some(node) = external.get_mut("spec") {
        node.value = Value::Text(spec.to_string().into());
    }
    external
}
