use spkg_test::assert_has;

use super::site;
use crate::harness::TestContext;

fn locked(specs: &str) -> TestContext {
    let context = site();
    context.write("e/spack.yaml", &format!("spack:\n  specs:\n{specs}"));
    context.ok("-e e concretize");
    context
}

fn roots_in_lockfile(context: &TestContext) -> Vec<String> {
    let lockfile: serde_json::Value = serde_json::from_str(&context.read("e/spack.lock")).unwrap();
    let roots = lockfile["roots"].as_array().unwrap().iter();
    roots
        .map(|root| root["spec"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn change_replaces_only_what_it_names() {
    let context = locked("  - app@1.0+debug ^base@1.0  # old\n  - tool\n");
    context.ok("-e e change app@2.0 mode=b ^base@2.0");
    let after = "spack:\n  specs:\n  - app@2.0+debug mode=b ^base@2.0  # old\n  - tool\n";
    assert_eq!(context.read("e/spack.yaml"), after);
    assert_has(
        &context.fails("-e e change tool+typo"),
        &["no variant `typo`"],
    );
    assert_has(
        &context.fails("-e e change plugin@1.0"),
        &["nothing in `specs`"],
    );
    assert_has(
        &context.fails("-e e change --match-spec @: ~debug"),
        &["--all"],
    );
    assert_eq!(context.read("e/spack.yaml"), after);
    context.ok("-e e change --all --match-spec @: ~debug");
    assert_has(
        &context.read("e/spack.yaml"),
        &["app@2.0~debug", "tool~debug"],
    );
}

#[test]
fn a_locked_spec_is_changed_into_what_a_solve_would_give() {
    let context = locked("  - app\n");
    let solved = context.ok("spec --format {hash} app+debug ^base@1.0 mode=b");
    context.ok("-e e change -C base@1.0 mode=b");
    context.ok("-e e change -c app+debug");
    context.ok("-e e concretize --check");
    assert_eq!(context.ok("-e e spec --format {hash}"), solved);
    assert_has(&context.fails("-e e change -C base@3:"), &["a range"]);
}

#[test]
fn deconcretize_unlocks_the_roots_that_need_a_spec() {
    let context = locked("  - app\n  - plugin\n  - tool\n");
    assert_has(
        &context.fails("-e e deconcretize -y base"),
        &["several roots", "--all"],
    );
    assert_has(
        &context.fails("-e e deconcretize tool"),
        &["nothing was changed"],
    );
    context.ok("-e e deconcretize -y --root --all base");
    assert_eq!(roots_in_lockfile(&context), ["app", "plugin", "tool"]);
    context.ok("-e e deconcretize -y --all base");
    assert_eq!(roots_in_lockfile(&context), ["tool"]);
    context.ok("-e e deconcretize -y --all");
    assert!(roots_in_lockfile(&context).is_empty());
    assert_has(&context.read("e/spack.yaml"), &["- app"]);
    assert_eq!(context.run("-e e deconcretize").status, Some(2));
}

#[test]
fn make_installs_an_environment_from_its_depfile() {
    let context = locked("  - app\n  - tool\n");
    context.ok("-e e env depfile -o Makefile app");
    context.shell("make -j2");
    assert_eq!(context.ok("find --format {name}"), "app\nbase\n");
    assert_has(&context.shell("make"), &["Nothing to be done"]);
    context.shell("make clean");
    assert!(!context.path("e/.spack-env/makedeps/env").exists());
}

#[test]
fn the_builds_of_a_depfile_take_their_slots_from_make() {
    let context = locked("  - tool\n");
    // The build counts the free slots. It runs on the one that make took to start spkg.
    let counts = "has_code = False\nversion('1')\ndef install(self, spec, prefix):\n    \
        import os\n    pool = os.open(os.environ['SPKG_JOB_POOL'], os.O_RDWR | os.O_NONBLOCK)\n    \
        free = os.read(pool, 99)\n    os.write(pool, free)\n    touch(prefix.join(str(len(free))))";
    context.recipe("tool", counts).ok("-e e concretize -f");
    context.ok("-e e env depfile -o Makefile");
    context.shell("make -j40 SPACK_INSTALL_FLAGS=-j2");
    assert_eq!(context.shell("ls $(spkg location -i tool)"), "39\n");
}

#[test]
fn another_makefile_can_add_a_step_for_each_package() {
    let context = locked("  - app+debug\n");
    context.ok("-e e env depfile -o e.mk --make-prefix my");
    let hooks = "include e.mk\nhooks: $(addprefix my/hook/,$(my/SPACK_PACKAGE_IDS))\n\
        my/hook/%: my/install/%\n\t@echo 'hook $(SPEC)'\n";
    context.write("Makefile", hooks);
    assert_has(
        &context.shell("make hooks"),
        &["hook app@2.0+debug", "hook base@2.0~debug"],
    );
    assert_has(
        &context.fails("-e e env depfile --make-prefix 'a b'"),
        &["cannot name"],
    );
}

#[test]
fn env_loads_writes_a_script_for_the_roots() {
    let context = locked("  - tool\n  - app\n");
    let modules = "modules:\n  default:\n    enable: [tcl]\n    tcl: {hash_length: 0, projections: {all: '{name}'}}\n";
    context.configure("modules", modules).ok("-e e install");
    assert_has(&context.ok("-e e env loads"), &["source [ROOT]/e/loads"]);
    assert!(context.read("e/loads").ends_with("\nmodule load app\n"));
    context.ok("-e e env loads -r --input-only");
    assert_eq!(context.read("e/loads"), "tool\nbase\napp\n");
}

#[test]
fn a_forced_rename_replaces_another_environment_but_never_itself() {
    let context = site();
    context.shell("spkg env create a; spkg env create b; spkg -e a add tool");
    context.fails("env rename a b");
    context.fails("env rename -f a a");
    context.ok("env rename -f a b");
    assert_eq!(context.ok("env list").trim(), "b");
    assert_has(&context.ok("-e b config get"), &["- tool"]);
}
