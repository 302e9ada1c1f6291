//! `graph`, `diff`, `dependencies` and `dependents`.

use serde_json::{Value, json};

use crate::harness::TestContext;

/// app needs lib and a provider of mpi, is built with tool, and under `+gui` needs qt.
fn context() -> TestContext {
    let context = TestContext::new().with_fixed_host();
    for (name, directives) in [
        (
            "app",
            "variant('gui', default=False)\ndepends_on('lib')\ndepends_on('mpi')\n\
             depends_on('tool', type='build')\ndepends_on('qt', when='+gui')",
        ),
        ("lib", "depends_on('zlib')"),
        ("mpich", "provides('mpi')\ndepends_on('zlib')"),
        ("openmpi", "provides('mpi')"),
        ("qt", ""),
        ("tool", ""),
        ("zlib", "version('2')"),
    ] {
        context.recipe(
            name,
            &format!("has_code = False\nversion('1')\n{directives}"),
        );
    }
    context.configure("packages", "packages: {all: {providers: {mpi: [mpich]}}}");
    context
}

/// Each line up to its hash.
fn without_hashes(text: &str) -> String {
    let starts = text.lines().filter_map(|line| line.split('/').next());
    starts.collect::<Vec<_>>().join("\n")
}

/// The names and versions in a listing, or the names in a list.
fn listed(text: &str) -> String {
    let rows = text.lines().filter(|line| !line.starts_with("--"));
    let names = rows.filter_map(|line| line.split_whitespace().last());
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn graph_draws_text_and_dot() {
    let context = context();
    assert_eq!(
        without_hashes(&context.ok("graph --deptype link app")),
        "o-+-+  app@1\n+-o |  lib@1\n+---o  mpich@1\no  zlib@2"
    );
    let hash = |spec| context.ok(&format!("spec --format {{hash}} {spec}"));
    let edge = format!("{:?} -> {:?}", hash("app").trim(), hash("tool").trim());
    assert!(context.ok("graph --dot app").contains(&format!("{edge}\n")));
    let colored = context.ok("graph --dot --color app");
    assert!(colored.contains(&format!("{edge} [color=\"dodgerblue\"]")));
    assert!(colored.contains("virtuals=mpi"));

    let possible = context.ok("graph --static app");
    for edge in [
        r#""app" -> "qt""#,
        r#""app" -> "openmpi""#,
        r#""lib" -> "zlib""#,
    ] {
        assert!(possible.contains(edge), "{possible}");
    }
    assert_eq!(context.run("graph").status, Some(2));
    assert_eq!(context.run("graph --color app").status, Some(2));
}

#[test]
fn graph_looks_specs_up_in_the_store_or_the_lockfile() {
    let context = context();
    assert!(context.fails("graph -i").contains("nothing is installed"));
    context.ok("install --fake lib ^zlib@1");
    let old = "o-+  lib@1\n  o  zlib@1";
    assert_eq!(without_hashes(&context.ok("graph -i lib")), old);

    context.write("e/spack.yaml", "spack: {specs: [app], view: false}");
    assert!(context.fails("-e e graph").contains("spkg concretize"));
    context.ok("-e e concretize");
    assert_eq!(context.ok("-e e graph"), context.ok("-e e graph app"));
    assert_eq!(without_hashes(&context.ok("-e e graph lib")), old);
    assert!(context.ok("-e e graph mpi").contains("mpich@1"));
    assert!(context.fails("-e e graph qt").contains("matches nothing"));
}

#[test]
fn diff_compares_installed_specs_files_and_new_solves() {
    let context = context();
    context.ok("install --fake lib ^zlib@1");
    context.ok("install --fake lib ^zlib@2");
    let versions = "--- lib@1\n+++ lib@1\n@@ version @@\n-  zlib 1\n+  zlib 2";
    let diff = |specs| without_hashes(&context.ok(&format!("diff -a version {specs}")));
    assert_eq!(diff("'lib ^zlib@1' 'lib ^zlib@2'"), versions);
    assert!(diff("--ignore zlib 'lib ^zlib@1' 'lib ^zlib@2'").ends_with("No differences"));
    assert!(context.fails("diff lib zlib@1").contains("--first"));
    assert_eq!(context.run("diff lib").status, Some(2));

    context.write("old.json", &context.ok("spec --json lib ^zlib@1"));
    context.write("new.yaml", &context.ok("spec --yaml lib ^zlib@2"));
    assert_eq!(diff("./old.json ./new.yaml"), versions);

    assert!(context.fails("diff app app+gui").contains("no installed"));
    let report = context.ok("diff --json --concretize -a node -a variant_value app app+gui");
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(
        report["a_not_b"],
        json!([["variant_value", "app gui False"]])
    );
    assert_eq!(report["b_not_a"][0], json!(["node", "qt"]));
    assert_eq!(report["intersect"][0], json!(["node", "app"]));
}

#[test]
fn relatives_come_from_the_recipes() {
    let context = context();
    for (arguments, expected) in [
        ("dependencies app", "lib mpich openmpi qt tool"),
        ("dependencies -V app", "lib mpi qt tool"),
        (
            "dependencies -t --deptype link app",
            "lib mpich openmpi qt zlib",
        ),
        ("dependencies zlib", ""),
        ("dependents zlib", "lib mpich"),
        ("dependents -t zlib", "app lib mpich"),
        ("dependents openmpi", "app"),
        ("dependents mpi", "app"),
        ("dependents app", ""),
    ] {
        assert_eq!(listed(&context.ok(arguments)), expected, "{arguments}");
    }
    for command in ["dependencies", "dependents", "graph --static"] {
        assert!(context.fails(&format!("{command} zlob")).contains("`zlib`"));
        assert_eq!(context.run(&format!("{command} +gui")).status, Some(2));
    }
}

#[test]
fn installed_relatives_come_from_the_store() {
    let context = context();
    context.ok("install --fake app");
    for (arguments, expected) in [
        ("dependencies -i app", "lib@1 mpich@1 tool@1"),
        (
            "dependencies -it --deptype link app",
            "lib@1 mpich@1 zlib@2",
        ),
        ("dependents -i zlib", "lib@1 mpich@1"),
        ("dependents -it zlib", "app@1 lib@1 mpich@1"),
        ("dependents -i tool", "app@1"),
    ] {
        assert_eq!(listed(&context.ok(arguments)), expected, "{arguments}");
    }
    context.ok("uninstall -y tool");
    assert_eq!(listed(&context.ok("dependencies -i app")), "lib@1 mpich@1");
}
