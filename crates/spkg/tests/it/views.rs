//! Views follow the commands that lock, install and remove.

use crate::harness::TestContext;

const VIEW: &str = "e/.spack-env/view";

fn environment(settings: &str) -> TestContext {
    let context = TestContext::new().with_fixed_host();
    for (name, directives) in [
        ("app", "depends_on('lib')\ndepends_on('tool', type='build')"),
        ("lib", ""),
        ("tool", ""),
    ] {
        context.recipe(
            name,
            &format!("has_code = False\nversion('1')\n{directives}"),
        );
    }
    context.write(
        "e/spack.yaml",
        &format!("spack:\n  specs: [app]\n{settings}"),
    );
    context
}

/// The programs in a view: `install --fake` makes one for each package.
fn programs(context: &TestContext, view: &str) -> String {
    let entries = fs_err::read_dir(context.path(view).join("bin"))
        .into_iter()
        .flatten();
    let mut names: Vec<_> = entries.map(|it| it.unwrap().file_name()).collect();
    names.sort();
    names.join(" ".as_ref()).into_string().unwrap()
}

#[test]
fn the_default_view_shows_what_is_locked_and_installed() {
    let context = environment("");
    for (arguments, expected) in [
        ("-e e concretize", ""),
        ("-e e install --fake", "app lib"),
        ("-e e add tool", "app lib"),
        ("-e e concretize", "app lib tool"),
        ("-e e remove -f tool", "app lib"),
        ("-e e uninstall -y app", "lib"),
    ] {
        context.ok(arguments);
        assert_eq!(programs(&context, VIEW), expected, "after {arguments}");
    }
    context.ok("env create -d copy e/spack.lock");
    assert_eq!(programs(&context, "copy/.spack-env/view"), "lib");
}

#[test]
fn each_view_has_its_own_settings() {
    let context = environment(
        "  view:
    roots: {root: roots, link: roots, link_type: hardlink}
    rest: {root: rest, exclude: [app], link_type: copy, projections: {all: '{name}-{version}'}}
",
    );
    context.ok("-e e install --fake");
    assert_eq!(programs(&context, "e/roots"), "app");
    assert_eq!(programs(&context, "e/rest/lib-1"), "lib");
    assert!(!context.path("e/rest/app-1").exists() && !context.path(VIEW).exists());
    for file in ["e/roots/bin/app", "e/rest/lib-1/bin/lib"] {
        assert!(!context.path(file).is_symlink(), "{file}");
    }
}

#[test]
fn a_view_is_enabled_moved_and_disabled() {
    let context = environment("  view: false\n");
    context.ok("-e e install --fake");
    context.ok("-e e env view enable");
    assert_eq!(programs(&context, VIEW), "app lib");
    context.ok("-e e env view enable elsewhere");
    assert_eq!(programs(&context, "elsewhere"), "app lib");
    assert!(!context.path(VIEW).exists());
    context.ok("-e e env view disable");
    assert!(!context.path("elsewhere").exists());
    assert!(context.read("e/spack.yaml").contains("view: false"));
}

#[test]
fn a_folder_that_is_no_view_is_left_alone() {
    let context = environment("  view: ../local\n");
    context.write("local/bin/mine", "precious");
    assert!(
        context
            .fails("-e e install --fake")
            .contains("is not a view")
    );
    context.ok("-e e env view disable");
    assert!(
        context
            .fails("-e e env view enable local")
            .contains("is not a view")
    );
    assert_eq!(programs(&context, "local"), "mine");
}

#[test]
fn a_store_below_the_root_outlives_every_update() {
    let context =
        environment("  view: ../site\n  config: {install_tree: {root: '[ROOT]/site/store'}}\n");
    context.ok("-e e concretize");
    context.ok("-e e install --fake");
    context.ok("-e e uninstall -y app");
    assert_eq!(programs(&context, "site"), "lib");
    context.ok("-e e env view disable");
    assert!(!context.path("site/bin").exists());
    context.ok("-e e verify manifest lib");
}

#[test]
fn a_root_is_refused_while_another_environment_has_it() {
    let context = environment("  view: ../shared\n");
    context.write(
        "f/spack.yaml",
        "spack:\n  specs: [tool]\n  view: ../shared\n",
    );
    context.ok("-e e install --fake");
    assert!(context.fails("-e f install --fake").contains("[ROOT]/e`"));
    assert_eq!(programs(&context, "shared"), "app lib");
    context.write("e/spack.yaml", "spack:\n  specs: [app]\n");
    context.ok("-e f install --fake");
    assert_eq!(programs(&context, "shared"), "tool");
}

#[test]
fn regenerating_puts_back_what_was_deleted() {
    let context = environment("");
    context.ok("-e e install --fake");
    fs_err::remove_file(context.path(VIEW).join("bin/app")).unwrap();
    context.ok("-e e env view regenerate");
    assert_eq!(programs(&context, VIEW), "app lib");
}
