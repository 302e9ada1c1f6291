//! What the commands write, and what they leave alone.

use std::os::unix::fs::MetadataExt;

use super::{configure, files, site, tree};
use crate::harness::TestContext;
use crate::stock::{acting_as, builds_with, links, spec};

const PLAIN: &str = "hash_length: 0, projections: {all: '{name}/{version}'}";

/// `app` links `zlib`, in a flat tree.
fn small() -> TestContext {
    let context = TestContext::new();
    context.recipe("app", "pass").recipe("zlib", "pass");
    context.stock(&spec("app@1", [links(&spec("zlib@1", []))]));
    configure(&context, "tcl", PLAIN);
    context
}

#[test]
fn a_refresh_touches_only_what_changes_and_a_dry_run_shows_it() {
    let context = small();
    assert!(
        context
            .fails("module tcl refresh")
            .contains("added   app/1")
    );
    assert_eq!(files(&context), "");
    context.ok("module tcl refresh -y");
    let inode = |file: &str| context.path("tree").join(file).metadata().unwrap().ino();
    let (before, untouched) = (tree(&context), inode("zlib/1"));

    configure(
        &context,
        "tcl",
        &format!("{PLAIN}, app: {{environment: {{set: {{NEW: x}}}}}}"),
    );
    let difference = context.ok("module tcl refresh --dry-run");
    let changed: Vec<_> = difference
        .lines()
        .filter(|line| line.starts_with(['+', '-']))
        .collect();
    assert_eq!(changed, ["--- a/app/1", "+++ b/app/1", "+setenv NEW {x}"]);
    assert_eq!(tree(&context), before);
    context.ok("module tcl refresh -y");
    assert!(tree(&context)["app/1"].contains("setenv NEW {x}"));
    assert_eq!(inode("zlib/1"), untouched);
}

#[test]
fn a_failed_refresh_changes_nothing() {
    let context = small();
    context.ok("module tcl refresh -y");
    let before = tree(&context);
    for (rule, reason) in [
        ("zlib: {template: nowhere.tcl}", "template_dirs"),
        ("zlib: {conflict: ['{^mpi.name}']}", "modules.yaml:6"),
        ("zlib: {suffixes: {zlib: 'a b'}}", "cannot be loaded"),
    ] {
        configure(
            &context,
            "tcl",
            &format!("{PLAIN}, app: {{load: [new]}}, {rule}"),
        );
        let message = context.fails("module tcl refresh -y --delete-tree");
        assert!(message.contains(reason), "{message}");
        assert_eq!(tree(&context), before);
    }
}

#[test]
fn other_peoples_files_are_neither_replaced_nor_removed() {
    let context = small();
    context
        .write("tree/site/1", "#%Module")
        .write("tree/zlib/1", "#%Module");
    assert!(
        context
            .fails("module tcl refresh -y")
            .contains("zlib/1` is in the way")
    );
    assert_eq!(files(&context), "site/1 zlib/1");
    fs_err::remove_file(context.path("tree/zlib/1")).unwrap();
    context.ok("module tcl refresh -y");
    fs_err::copy(context.path("tree/zlib/1"), context.path("tree/zlib/mine")).unwrap();
    context.ok("module tcl refresh -y --delete-tree zlib");
    assert_eq!(files(&context), "site/1 zlib/1 zlib/mine");
}

#[test]
fn a_renamed_module_leaves_no_old_file_and_its_dependents_follow() {
    let context = small();
    context.ok("module tcl refresh -y");
    configure(
        &context,
        "tcl",
        &format!("{PLAIN}, zlib: {{suffixes: {{zlib: z}}}}"),
    );
    context.ok("module tcl refresh -y zlib");
    assert_eq!(files(&context), "app/1 zlib/1-z");
    assert!(tree(&context)["app/1"].contains("depends-on zlib/1-z"));
    context.ok("module tcl rm -y zlib");
    assert_eq!(files(&context), "app/1");
    assert!(!tree(&context)["app/1"].contains("depends-on"));
}

#[test]
fn a_clash_shows_the_real_difference_and_its_advice_works() {
    let context = TestContext::new();
    let (serial, parallel) = (
        spec("hdf5@1 ~mpi +shared", []),
        spec("hdf5@1 +mpi +shared", []),
    );
    context
        .recipe("hdf5", "pass")
        .stock(&serial)
        .stock(&parallel);
    configure(&context, "tcl", PLAIN);
    let message = context.fails("module tcl refresh -y");
    for line in [
        format!("{}  ~mpi\n", serial.label()),
        format!("{}  +mpi\n", parallel.label()),
    ] {
        assert!(message.contains(&line), "{message}");
    }
    assert!(!context.path("tree").exists());
    let advice = message.split('`').nth_back(1).unwrap();
    configure(&context, "tcl", &format!("{PLAIN}, {advice}"));
    context.ok("module tcl refresh -y");
    assert_eq!(files(&context), "hdf5/1-mpi hdf5/1-nompi");
}

#[test]
fn of_two_clashing_installs_only_the_owner_takes_the_module_with_it() {
    let context = TestContext::new();
    let [first, second, third] = ["a", "b", "c"].map(|v| spec(&format!("hdf5@1 api={v}"), []));
    configure(&context, "tcl", PLAIN);
    context
        .recipe("hdf5", "pass")
        .stock(&first)
        .ok("module tcl refresh -y");
    context
        .stock(&second)
        .stock(&third)
        .ok("uninstall -y hdf5 api=b");
    assert!(tree(&context)["hdf5/1"].contains(first.dag_hash()));
    context.ok("uninstall -y hdf5 api=a");
    assert!(tree(&context)["hdf5/1"].contains(third.dag_hash()));
}

#[test]
fn install_mark_and_uninstall_keep_an_enabled_tree_current() {
    let context = TestContext::new();
    let bundle = "has_code = False\nversion('1')";
    context
        .recipe("zlib", bundle)
        .recipe("app", &format!("{bundle}\ndepends_on('zlib')"));
    configure(
        &context,
        "tcl",
        &format!("{PLAIN}, exclude_implicits: true"),
    );
    for (command, expected) in [
        ("install --fake app", "app/1"),
        ("mark -e zlib", "app/1 zlib/1"),
        ("uninstall -y app", "zlib/1"),
        ("mark -i zlib", ""),
    ] {
        context.ok(command);
        assert_eq!(files(&context), expected, "{command}");
    }
}

#[test]
fn find_loads_and_setdefault_name_modules() {
    let context = small();
    assert!(
        context
            .fails("module tcl find app")
            .contains("module tcl refresh")
    );
    context
        .stock(&spec("zlib@2", []))
        .ok("module tcl refresh -y");
    assert_eq!(context.ok("module tcl find -r app"), "zlib/1 app/1\n");
    assert_eq!(
        context.ok("module tcl find --full-path app"),
        "[ROOT]/tree/app/1\n"
    );
    assert_eq!(
        context.ok("module tcl loads -r --input-only app"),
        "zlib/1\napp/1\n"
    );
    context.ok("module tcl setdefault zlib@2");
    context.ok("module tcl refresh -y");
    assert_eq!(tree(&context)["zlib/default"], "zlib/2");
    context.ok("uninstall -y zlib@2");
    assert_eq!(files(&context), "app/1 zlib/1");
}

#[test]
fn a_named_set_can_point_into_a_view() {
    let context = TestContext::new();
    let app = spec("app@1", []);
    context
        .recipe("app", "pass")
        .stock(&app)
        .lock("env", &[&app], "");
    let manifest = context
        .read("env/spack.yaml")
        .replace("view: false", "view: ./view");
    let set = format!(
        "{{use_view: true, arch_folder: false, roots: {{tcl: ../tree}}, tcl: {{{PLAIN}}}}}"
    );
    context.write(
        "env/spack.yaml",
        &format!("{manifest}  modules: {{mine: {set}}}\n"),
    );
    assert!(
        context
            .fails("-e env module tcl -n min refresh -y")
            .contains("`mine`")
    );
    let refresh = "-e env module tcl -n mine refresh -y";
    assert!(context.fails(refresh).contains("env view regenerate"));
    context.ok("-e env env view regenerate");
    context.ok(refresh);
    assert!(tree(&context)["app/1"].contains("PATH {[ROOT]/env/view/bin}"));
}

#[test]
fn an_upstreams_module_is_loaded_by_the_name_that_it_has_there() {
    let context = small();
    context.ok("module tcl refresh -y");
    let upstream =
        "upstreams: {site: {install_tree: '[ROOT]/store', modules: {tcl: '[ROOT]/tree'}}}";
    context
        .configure("upstreams", upstream)
        .configure("config", "config: {install_tree: {root: '[ROOT]/mine'}}")
        .configure(
            "modules",
            "modules: {default: {roots: {tcl: '[ROOT]/my-tree'}}}",
        );
    let tool = spec("tool@1", [links(&spec("zlib@1", []))]);
    context.recipe("tool", "pass").lock("env", &[&tool], "");
    context.ok("-e env install --fake");
    context.ok("module tcl refresh -y");
    assert_eq!(context.ok("module tcl find zlib"), "zlib/1\n");
    let file = context.ok("module tcl find --full-path tool");
    assert!(
        context
            .read(&file.trim_end()["[ROOT]/".len()..])
            .contains("depends-on zlib/1\n")
    );
}

#[test]
fn no_compiler_opens_the_folder_that_it_lies_in() {
    let context = TestContext::new();
    let by = |compiler| [acting_as("c", builds_with(compiler))];
    let system = spec("gcc@12", []);
    let first = spec("gcc@14", by(&system));
    let again = spec("gcc@14 +again", by(&first));
    context.recipe("gcc", "tags = ['compiler']").stock(&again);
    configure(&context, "lmod", "core_compilers: [gcc@12], hash_length: 0");
    context.ok("module lmod refresh -y");
    let moved = format!("Core/gcc/14-{}.lua", again.short_hash());
    assert_eq!(
        files(&context),
        format!("Core/gcc/12.lua {moved} Core/gcc/14.lua")
    );
    let tree = tree(&context);
    assert!(!tree["Core/gcc/12.lua"].contains("MODULEPATH"));
    assert!(tree[&moved].contains("prepend_path(\"MODULEPATH\", \"[ROOT]/tree/gcc/14\")"));
}

#[test]
fn a_dependency_out_of_sight_is_reported() {
    let (context, _) = site();
    configure(
        &context,
        "lmod",
        "core_compilers: [gcc@12], core_specs: [py-d], hash_length: 0",
    );
    let outcome = context.run("module lmod refresh -y");
    assert_eq!(outcome.status, Some(0), "{outcome}");
    let report = "`Core/py-d/1.lua` needs `gcc/14/python/3.lua`, which its place";
    assert!(outcome.stderr.contains(report), "{outcome}");
}

#[test]
fn loads_starts_with_the_compiler_and_mpi_and_gc_keeps_them() {
    let (context, _) = site();
    configure(&context, "lmod", "core_compilers: [gcc@12], hash_length: 0");
    context.ok("module lmod refresh -y");
    context.ok("gc -y");
    assert_eq!(context.ok("find --format {version} gcc"), "14\n");
    let names = context.ok("module lmod loads --input-only hdf5 %gcc@14 ^mpich");
    assert_eq!(names, "gcc/14\nmpich/4\nhdf5/1\n");
    context.ok("uninstall -y gcc");
    let outcome = context.run("module lmod refresh -y");
    assert!(outcome.stderr.contains("is not installed"), "{outcome}");
}
