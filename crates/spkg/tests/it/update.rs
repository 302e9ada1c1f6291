//! `spkg update`.

use crate::harness::TestContext;

/// `app` needs `png` and `zlib`, `png` needs `zlib`, and `tool` stands alone. All are locked at
/// version 1, and then each gets a version 2.
fn outdated(unify: &str, app: &str) -> TestContext {
    let context = TestContext::new().with_fixed_host();
    let write = |newer: &str, default: &str, app: &str| {
        let common = format!("has_code = False\n{newer}version('1')\n");
        let png = format!("{common}variant('fast', default={default})\ndepends_on('zlib')");
        context
            .recipe("zlib", &common)
            .recipe("tool", &common)
            .recipe("png", &png);
        context.recipe(
            "app",
            &format!("{common}depends_on('png')\ndepends_on('zlib')\n{app}"),
        );
    };
    write("", "False", "");
    let manifest = format!("spack:\n  specs: [app, tool]\n  concretizer: {{unify: {unify}}}\n");
    context
        .write("e/spack.yaml", &manifest)
        .ok("-e e concretize");
    write("version('2', sha256='a' * 64)\n", "True", app);
    context
}

#[test]
fn dependents_keep_their_versions_and_variants() {
    for unify in ["true", "false", "when_possible"] {
        let context = outdated(unify, "");
        assert_eq!(
            context.ok("-e e update zlib"),
            "rebuild  app@1 (png, zlib changed)\nrebuild  png@1 (zlib changed)\nupdate   zlib@1 -> zlib@2\n"
        );
        context.ok("-e e concretize --check");
        assert_eq!(context.ok("-e e update zlib"), "");
    }
}

#[test]
fn dependencies_stay_if_they_can() {
    let context = outdated("true", "");
    assert_eq!(context.ok("-e e update app"), "update   app@1 -> app@2\n");
}

#[test]
fn dependencies_move_only_as_far_as_they_must() {
    let needs = "depends_on('zlib@2', when='@2')\ndepends_on('tool', when='@2')";
    let context = outdated("true", needs);
    assert_eq!(
        context.ok("-e e update app"),
        "update   app@1 -> app@2\nrebuild  png@1 (zlib changed)\nupdate   zlib@1 -> zlib@2\n"
    );
}

#[test]
fn a_package_that_is_held_back_is_named() {
    let context = outdated("true", "depends_on('zlib@1', when='@1')");
    let outcome = context.run("-e e update zlib");
    assert_eq!(outcome.stdout, "");
    assert!(outcome.stderr.contains("zlib is at 1, not 2"), "{outcome}");
}

#[test]
fn without_names_everything_moves_even_if_it_is_installed() {
    let context = outdated("true", "");
    context.ok("-e e install --fake");
    let before = context.read("e/spack.lock");
    let expected = "update   app@1 -> app@2\nupdate   png@1 ~fast -> png@2 +fast\n\
                    update   tool@1 -> tool@2\nupdate   zlib@1 -> zlib@2\n";
    assert_eq!(context.ok("-e e update --dry-run"), expected);
    assert_eq!(context.read("e/spack.lock"), before);
    assert_eq!(context.ok("-e e update"), expected);
}

#[test]
fn a_provider_changes_only_if_its_virtual_is_named() {
    let context = TestContext::new().with_fixed_host();
    context.recipe("app", "version('1')\ndepends_on('mpi')");
    context.recipe("mpich", "version('1')\nprovides('mpi')");
    context
        .write("e/spack.yaml", "spack: {specs: [app]}\n")
        .ok("-e e concretize");
    context.recipe("openmpi", "version('1')\nprovides('mpi')");
    assert_eq!(context.ok("-e e update app mpich"), "");
    assert_eq!(
        context.ok("-e e update mpi"),
        "rebuild  app@1 (mpich, openmpi changed)\nremove   mpich@1\nadd      openmpi@1\n"
    );
}

#[test]
fn a_name_that_is_not_locked_is_refused() {
    let context = outdated("true", "");
    assert!(
        context
            .fails("-e e update zlip")
            .contains("did you mean `zlib`?")
    );
    assert!(
        context
            .fails("-e e update zlib@2")
            .contains("give only the name")
    );
}
