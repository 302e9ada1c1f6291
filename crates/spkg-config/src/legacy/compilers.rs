//! Compilers before they were packages: the `compilers` section and `packages:all:compiler`.

use std::borrow::Cow;
use std::path::Path;

use spkg_spec::{Spec, compiler_package_name};

use super::specs::tie_externals;
use super::{take, underlay};
use crate::yaml::{Merge, merge};
use crate::{Node, Remark, Result};

/// Each language, with the keys of `paths` that may name its compiler.
const LANGUAGES: [(&str, &[&str]); 3] = [
    ("c", &["cc"]),
    ("cxx", &["cxx"]),
    ("fortran", &["fc", "f77"]),
];

/// The merged `packages`, with an external for each compiler that it does not have already, and
/// with the order of `all:compiler` as preferences. What is left out adds a remark to `unused`.
pub(crate) fn with_compilers<'a>(
    packages: &'a Node,
    compilers: &Node,
    unused: &mut Vec<Remark>,
) -> Result<Cow<'a, Node>> {
    let mut updated = Cow::Borrowed(packages);
    for compiler in compilers
        .items()
        .iter()
        .filter_map(|item| item.get("compiler"))
    {
        let spec = package_spec(compiler.get("spec").unwrap_or(compiler))?;
        let external = external(compiler, &spec);
        let program = |external: &Node| {
            external
                .at(&["extra_attributes", "compilers", "c"])
                .cloned()
        };
        let same = |other: &&Node| program(other) == program(&external);
        if !externals_of(packages, &spec).any(|other| same(&other)) {
            let list = Node::list([external], &compiler.origin);
            underlay(
                updated.to_mut(),
                list.under(&[spec.name_or_empty(), "externals"]),
            );
        }
    }
    if packages.at(&["all", "compiler"]).is_some() {
        prefer_in_order(updated.to_mut())?;
    }
    let mut externals = packages
        .entries()
        .flat_map(|(_, it)| it.get_items("externals"));
    if externals.any(|it| it.get_str("spec").is_some_and(|spec| spec.contains('%'))) {
        tie_externals(updated.to_mut(), !compilers.items().is_empty(), unused);
    }
    Ok(updated)
}

/// A compiler's spec, with the name of its package.
fn package_spec(node: &Node) -> Result<Spec> {
    let mut spec: Spec = node.parse()?;
    spec.name = Some(match spec.name_or_empty() {
        "" => return Err(node.origin.remark("a compiler needs a name").into()),
        "dpcpp" => compiler_package_name("oneapi").into(),
        name => compiler_package_name(name).into(),
    });
    Ok(spec)
}

/// The externals of a compiler's package whose versions it allows.
fn externals_of<'a>(packages: &'a Node, compiler: &'a Spec) -> impl Iterator<Item = &'a Node> {
    let externals = packages
        .at(&[compiler.name_or_empty(), "externals"])
        .map_or(&[][..], Node::items);
    externals.iter().filter(|external| {
        let spec = external
            .get("spec")
            .and_then(|spec| spec.parse::<Spec>().ok());
        spec.is_some_and(|spec| spec.versions.intersects(&compiler.versions))
    })
}

fn external(compiler: &Node, spec: &Spec) -> Node {
    let origin = &compiler.origin;
    let is_given = |path: &&Node| !matches!(path.as_str(), None | Some("" | "None"));
    let program = |keys: &[&str]| {
        keys.iter()
            .find_map(|key| compiler.at(&["paths", key]).filter(is_given))
    };
    let programs: Vec<(&str, Node)> = (LANGUAGES.iter())
        .filter_map(|(language, keys)| Some((*language, program(keys)?.clone())))
        .collect();

    let languages: Vec<_> = programs.iter().map(|(language, _)| *language).collect();
    let mut text = format!("{spec}{}", variants(spec.name_or_empty(), &languages));
    for (key, name) in [("operating_system", "os"), ("target", "target")] {
        if let Some(value) = compiler
            .get_str(key)
            .filter(|value| !["", "any"].contains(value))
        {
            text.push_str(&format!(" {name}={value}"));
        }
    }

    let mut entries = vec![("spec", Node::text(text, origin))];
    let prefix = programs
        .iter()
        .find_map(|(_, path)| prefix_of(path.as_str()?));
    entries.extend(prefix.map(|prefix| ("prefix", Node::text(prefix, origin))));
    let given = |key: &'static str| Some((key, compiler.get(key)?.clone()));
    entries.extend(given("modules"));
    let mut attributes = vec![("compilers", Node::map(programs, origin))];
    attributes.extend(
        ["flags", "environment", "extra_rpaths", "implicit_rpaths"]
            .into_iter()
            .filter_map(given),
    );
    entries.push(("extra_attributes", Node::map(attributes, origin)));
    Node::map(entries, origin)
}

/// The variants that say which languages a compiler's installation has.
fn variants(package: &str, languages: &[&str]) -> String {
    let fortran = if languages.contains(&"fortran") {
        '+'
    } else {
        '~'
    };
    match package {
        "gcc" if !languages.is_empty() => {
            format!(
                " languages:='{}'",
                languages.join(",").replace("cxx", "c++")
            )
        }
        "llvm" => format!("+clang{fortran}flang"),
        _ => String::new(),
    }
}

/// What lies above the last `bin` of an absolute path, or else the program's own folder.
fn prefix_of(program: &str) -> Option<&str> {
    let folder = Path::new(program)
        .parent()
        .filter(|folder| folder.is_absolute())?;
    let bin = folder.ancestors().find(|above| above.ends_with("bin"));
    bin.and_then(Path::parent).unwrap_or(folder).to_str()
}

/// The order of names becomes that of each language's providers. The order of versions is kept
/// for those that are externals, since any other would not have been available.
fn prefer_in_order(packages: &mut Node) -> Result<()> {
    let Some(order) = packages
        .get_mut("all")
        .and_then(|all| take(all, "compiler"))
    else {
        return Ok(());
    };
    let mut names = Vec::new();
    for item in order.node.items() {
        let spec = package_spec(item)?;
        if !spec.versions.is_any() && externals_of(packages, &spec).next().is_some() {
            let version = Node::text(spec.versions.to_string(), &item.origin);
            let list = Node::list([version], &item.origin);
            underlay(packages, list.under(&[spec.name_or_empty(), "version"]));
        }
        let name = Node::text(spec.name_or_empty(), &item.origin);
        if !names.contains(&name) {
            names.push(name);
        }
    }
    for (language, _) in LANGUAGES {
        let path = ["all", "providers", language];
        // What a user wrote in today's spelling stays ahead; the defaults come after.
        let given = packages.at(&path).map_or(&[][..], Node::items).iter();
        let own = given.filter(|item| item.origin.file.as_ref() != Path::new("defaults"));
        let mut first: Vec<_> = own.cloned().collect();
        let added: Vec<_> = names
            .iter()
            .filter(|name| !first.contains(name))
            .cloned()
            .collect();
        first.extend(added);
        let preferred = Node::list(first, &order.origin).under(&path);
        *packages = merge(std::mem::take(packages), &preferred, Merge::Default);
    }
    Ok(())
}
