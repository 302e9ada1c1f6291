//! `find` and `location`.

use super::{Stack, assert_says, stack};
use crate::harness::TestContext;
use crate::stock::{links, spec};

#[test]
fn packages_are_grouped_by_architecture_and_compiler() {
    let Stack { context, .. } = stack();
    assert_eq!(
        context.ok("find"),
        "-- linux-debian12-x86_64 / %c=gcc@12 ----------------------------\n\
         app@1.0\nzlib@1.3\n\n\
         -- linux-debian12-x86_64 / no compilers -------------------------\n\
         cmake@3.31\ngcc@12\n"
    );
}

#[test]
fn flags_choose_what_each_line_shows() {
    let Stack { context, zlib, app } = stack();
    let (hash, short) = (zlib.dag_hash(), zlib.short_hash());
    let prefix = format!("[ROOT]/store/linux-x86_64/zlib-1.3-{hash}");
    for (flags, expected) in [
        ("-lv", format!("{short} zlib@1.3+shared")),
        ("-LN", format!("{hash} builtin.zlib@1.3")),
        ("-p", format!("zlib@1.3  {prefix}")),
        ("-I", "[+]  zlib@1.3".to_owned()),
        ("-H", format!("/{hash}")),
        (
            "--format '{name}-{hash:3} {prefix}'",
            format!("zlib-{hash:.3} {prefix}"),
        ),
    ] {
        assert_eq!(
            context.ok(&format!("find --no-groups {flags} zlib")),
            expected + "\n"
        );
    }
    assert_eq!(
        context.ok("find --no-groups -d app"),
        "app@1.0\n    cmake@3.31\n    gcc@12\n    zlib@1.3\n\n"
    );
    let nodes: serde_json::Value = serde_json::from_str(&context.ok("find --json -d app")).unwrap();
    assert_eq!(nodes[0]["hash"], app.dag_hash());
    assert_eq!(nodes.as_array().unwrap().len(), 4);
}

#[test]
fn flags_and_specs_narrow_the_list() {
    let Stack { context, zlib, .. } = stack();
    context.recipe("zlib", "tags = ['small']\nversion('1.3')");
    context.ok("uninstall -y cmake");
    for (flags, expected) in [
        ("-x", "app"),
        ("-X", "gcc zlib"),
        ("-e", "gcc"),
        ("-M", "cmake"),
        ("-m", "app cmake gcc zlib"),
        ("-u", "app gcc"),
        ("-t small", "zlib"),
        ("--end-date 2001-01-01", ""),
        ("--start-date '2 days ago' %gcc", "app zlib"),
        ("+shared", "zlib"),
        ("app zlib@1", "app zlib"),
        (&format!("/{}", zlib.short_hash()), "zlib"),
    ] {
        assert_eq!(context.found(flags), expected, "{flags}");
    }
    assert_says(&context.fails("find zlip"), &["did you mean `zlib`?"]);
}

#[test]
fn an_environment_shows_its_roots_and_only_its_packages() {
    let Stack { context, zlib, .. } = stack();
    context.lock("env", &[&zlib, &spec("new@2", [links(&zlib)])], "");
    let listing = context.ok("-e env find --no-groups");
    assert_eq!(listing, " -  new\n[+] zlib\n\ngcc@12\nzlib@1.3\n");
    let listing = context.ok("-e env find -c --format {name}");
    assert_eq!(listing, "[e]  gcc\n -   new\n[+]  zlib\n");
    assert_says(&context.fails("-e env find app"), &["in the environment"]);
}

#[test]
fn looking_at_an_empty_store_creates_nothing() {
    let context = TestContext::new();
    assert_eq!(context.ok("find"), "");
    assert_eq!(context.ok("find --json"), "[]\n");
    context.ok("gc -y");
    assert!(!context.path("store").exists());
}

#[test]
fn a_location_needs_one_match_and_shows_what_tells_several_apart() {
    let Stack { context, zlib, .. } = stack();
    context.stock(&spec("zlib@1.3 ~shared", []));
    let prefix = format!("[ROOT]/store/linux-x86_64/zlib-1.3-{}\n", zlib.dag_hash());
    assert_eq!(context.ok("location -i zlib+shared"), prefix);
    assert_eq!(context.ok("location -i gcc"), "[ROOT]/system-gcc\n");
    assert_says(
        &context.fails("location -i zlib"),
        &[
            "matches 2 packages",
            zlib.short_hash(),
            "+shared",
            "~shared",
            "--first",
        ],
    );
    context.ok("location -i --first zlib");
}

#[test]
fn recipes_stages_and_environments_have_locations() {
    let Stack { context, zlib, .. } = stack();
    context
        .recipe("zlib", "version('1.3')")
        .lock("env", &[&zlib], "");
    let repository = "[ROOT]/repo/spack_repo/builtin";
    assert_eq!(context.ok("location -P"), format!("{repository}\n"));
    assert_eq!(
        context.ok("location -p zlib"),
        format!("{repository}/packages/zlib\n")
    );
    assert_eq!(context.ok("-e env location -e"), "[ROOT]/env\n");

    let stages = context.ok("location -S");
    let stage = format!(
        "{}/spack-stage-zlib-1.3-{}",
        stages.trim_end(),
        zlib.dag_hash()
    );
    assert_eq!(context.ok("-e env location -s zlib").trim_end(), stage);
    assert_says(
        &context.fails("-e env location zlib"),
        &["not unpacked", "`-i`"],
    );
    context.write(format!("{}/spack-src/file", &stage["[ROOT]/".len()..]), "");
    assert_eq!(
        context.ok("-e env location zlib"),
        format!("{stage}/spack-src\n")
    );
}

#[test]
fn without_a_build_folder_of_its_own_a_package_builds_in_its_sources() {
    let context = TestContext::new();
    context.recipe("app", "has_code = False\nversion('1')");
    let stage = context.ok("location -s app");
    assert_eq!(
        context.ok("location -b app"),
        format!("{}/spack-src\n", stage.trim_end())
    );
}

#[test]
fn cd_changes_the_folder_of_the_shell() {
    let Stack { context, .. } = stack();
    let script = "eval \"$(spkg shell init sh)\"; spkg cd -i gcc; pwd";
    let outcome = context.outcome(context.program("sh").args(["-c", script]));
    assert_eq!(outcome.stdout, "[ROOT]/system-gcc\n", "{outcome}");
}
