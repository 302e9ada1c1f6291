//! Commands leave alone what spkg did not make, wherever its folders are configured to be.

use std::path::PathBuf;

use spkg_store::LockFile;

use super::support::assert_has;
use crate::harness::TestContext;

fn stage_of(context: &TestContext, spec: &str) -> PathBuf {
    let path = context.ok(&format!("location --stage-dir {spec}"));
    context.path(path.trim().trim_start_matches("[ROOT]/"))
}

#[test]
fn a_folder_with_the_name_of_a_stage_is_not_a_stage() {
    let context = TestContext::new();
    context.package("base", &[], "");
    let mine = stage_of(&context, "base").join("work.c");
    context.write(&mine, "mine");
    assert_has(&context.fails("install base"), &["is not a stage"]);
    assert_has(&context.run("clean base").stderr, &["is not a stage"]);
    context.ok("clean --all");
    assert_eq!(context.read(&mine), "mine");
}

#[test]
fn a_stage_that_its_recipe_destroyed_is_still_ours() {
    let context = TestContext::new();
    let work = "self.stage.destroy()\n\
                mkdirp(join_path(self.stage.path, 'later'))\n\
                raise InstallError('gave up')";
    context.package("base", &[], work);
    assert_has(&context.fails("install base"), &["gave up"]);
    assert!(stage_of(&context, "base").join("later").exists());
    assert_has(&context.fails("install base"), &["gave up"]);
    context.ok("clean base");
    assert!(!stage_of(&context, "base").exists());
}

#[test]
fn spacks_stage_goes_only_when_spack_has_done_with_it() {
    let context = TestContext::new();
    context.package("base", &[], "");
    let stage = stage_of(&context, "base");
    let locks = stage.with_file_name(".lock");
    context.write(stage.join("spack-src/work.o"), "");
    context.write(&locks, "");
    let held = LockFile::try_name(&locks, stage.file_name().unwrap().as_encoded_bytes());
    assert_has(&context.run("clean").stderr, &["a build is using"]);
    assert!(stage.join("spack-src/work.o").exists());
    drop(held);
    context.ok("clean");
    assert!(!stage.exists());
}

#[test]
fn cleaning_takes_only_our_files_from_configured_caches() {
    let context = TestContext::new();
    let settings = "-c config:misc_cache:project -c config:source_cache:project";
    let [cached, mirrored] = ["cached", "mirrored"].map(|name| {
        let sum = context.package_from_archive(name, name, "version('1.0', sha256='[SUM]')");
        context.path(format!(
            "project/_source-cache/archive/{}/{sum}.tgz",
            &sum[..2]
        ))
    });
    let mine = [
        "index/notes",
        "answers/a",
        "_source-cache/archive/notes",
        "cached/cached-1.0.tgz",
    ];
    for file in mine {
        context.write(format!("project/{file}"), "mine");
    }
    context.ok("mirror create -d project cached mirrored");
    context.ok(&format!("{settings} install cached"));
    assert!(cached.exists() && context.path("project/.spkg-cache/index").exists());
    context.ok(&format!("{settings} clean --all"));
    assert!(!cached.exists() && !context.path("project/.spkg-cache/index").exists());
    assert!(mirrored.exists());
    for file in mine {
        assert_eq!(context.read(format!("project/{file}")), "mine");
    }
}

#[test]
fn a_folder_with_spacks_settings_is_not_a_broken_prefix() {
    let context = TestContext::new();
    context.package("base", &[], "");
    context.write("store/base/.spack/config.yaml", "mine");
    context.write(
        "named.yaml",
        "config: {install_tree: {projections: {all: '{name}'}}}",
    );
    assert_has(
        &context.fails("-c named.yaml install base"),
        &["no installation put there"],
    );
    assert_eq!(context.read("store/base/.spack/config.yaml"), "mine");
}

#[test]
fn what_is_missing_upstream_is_built_downstream() {
    let context = TestContext::new();
    context.package("base", &[], "");
    context.ok("install base");
    let upstream = context.location("base");
    context.shell(&format!("rm -r {}", upstream.display()));
    context.write(
        "down.yaml",
        "{config: {install_tree: {root: '[ROOT]/down'}}, upstreams: {up: {install_tree: '[ROOT]/store'}}}",
    );
    context.ok("-c down.yaml install base");
    assert!(!upstream.exists());
    context.shell("test -e down/*/base-*/bin/base");
}

#[test]
fn a_store_that_builds_cannot_use_is_refused_before_any_work() {
    let context = TestContext::new();
    context.package("base", &[], "");
    for (tree, cause) in [
        ("root: '[ROOT]/12:30'", "':'"),
        ("root: '[ROOT]/a,b'", "','"),
        ("root: '[ROOT]/a b'", "' '"),
        ("padded_length: 4000", "4000 bytes"),
        ("padded_length: 99999999999", "padded_length"),
    ] {
        context.write("odd.yaml", &format!("config: {{install_tree: {{{tree}}}}}"));
        assert_has(&context.fails("-c odd.yaml install base"), &[cause]);
    }
    assert!(context.noted("start").is_empty());
}
