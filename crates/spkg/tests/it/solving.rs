//! `spec`, `solve` and `why`. What the solver chooses is tested in `solver-tests`.

use insta::assert_snapshot;

use crate::harness::TestContext;

/// `app` needs `png` and a provider of `z`. Only the older `png` goes without `+simd`.
fn stack() -> TestContext {
    let context = TestContext::new().with_fixed_host();
    let recipe = |name, body: &str| context.recipe(name, &format!("has_code = False\n{body}"));
    recipe(
        "zlib",
        "version('2')\nversion('1')\nversion('0', deprecated=True)\nprovides('z')",
    );
    recipe("make", "version('1')");
    recipe(
        "png",
        "version('2')\nversion('1')\nvariant('simd', default=False)\nvariant('shared', default=True)\n\
         conflicts('~simd', when='@2')\ndepends_on('z')\ndepends_on('make', type='build')",
    );
    recipe(
        "app",
        "version('1')\ndepends_on('png~shared')\ndepends_on('z')",
    );
    context
}

#[test]
fn spec_prints_data_alone_on_standard_output() {
    let context = stack();
    assert_eq!(
        context.ok("spec --format '{name} {^png.version}' app"),
        "app 1\n"
    );
    let json: serde_json::Value = serde_json::from_str(&context.ok("spec --json app")).unwrap();
    assert_eq!(json["spec"]["nodes"].as_array().unwrap().len(), 4);
    assert_eq!(context.ok("spec -L app"), context.ok("spec -L app"));
}

#[test]
fn solve_scores_the_answer() {
    let table = stack().ok("solve --show opt app");
    let costs: Vec<_> = table
        .lines()
        .filter(|line| !line.contains("  0  "))
        .collect();
    assert_snapshot!(costs.join("\n"), @r"
    Priority  Value  Nodes   Criterion
           9    100  built   preferred providers (excluded compilers and language runtimes)
          12      1  built   version badness (non roots)
          22      4  all     number of packages to build (vs. reuse)
    ");
}

#[test]
fn installed_specs_are_reused_unless_something_rules_them_out() {
    let context = stack();
    context.ok("install --fake zlib@1");
    let zlib = |options: &str| context.ok(&format!("{options} --format '{{^zlib.version}}' app"));
    assert_eq!(zlib("spec"), "1\n");
    assert_eq!(zlib("spec --fresh"), "2\n");
    assert_eq!(zlib("-c packages:zlib:require:@2 spec"), "2\n");
    assert_eq!(
        context.ok("spec --reuse-deps --format {version} zlib"),
        "2\n"
    );
}

#[test]
fn a_preference_for_no_version_is_pointed_out() {
    let context = stack();
    context.configure("packages", "packages:\n  zlib:\n    version: [7, 1]\n");
    assert_snapshot!(context.run("spec --format {version} zlib"), @r"
    status: 0
    --- stdout
    1
    --- stderr
    warning: [ROOT]/home/.config/spkg/packages.yaml:3: zlib has no version 7, so this preference has no effect
    ");
}

#[test]
fn hints_about_versions_are_offered_only_if_they_solve() {
    let context = stack();
    assert_snapshot!(context.fails("spec zlib@0"), @r"
    error: cannot concretize `zlib@0`
      zlib@0 is deprecated ([ROOT]/repo/spack_repo/builtin/packages/zlib/package.py:10)
    hint: try `zlib@1`
    hint: `--deprecated` solves it, with zlib@0
    ");
    assert_snapshot!(context.fails("spec png@3~simd"), @r"
    error: cannot concretize `png@3~simd`
      png has no version 3
    hint: did you mean 2?
    hint: `spkg versions png` lists all
    ");
}

#[test]
fn a_build_tool_of_a_dependency_is_out_of_reach() {
    assert_snapshot!(stack().fails("spec app ^make"), @r"
    error: cannot concretize `app ^make`
      make only helps to build dependencies of app, where `^` does not reach; `packages:make:require` does
    hint: try `app`
    ");
}

#[test]
fn why_gives_the_path_and_what_stands_in_the_way() {
    let context = stack();
    assert_snapshot!(context.ok("why png app"), @r#"
    png@1/gcuknyi is in the graph because
      you asked for app
      app needs png~shared ([ROOT]/repo/spack_repo/builtin/packages/app/package.py:9)

    It is not png@2, the newest release, because
      that graph would take png+simd
      that graph scores 2, not 0, on "variant penalty (non-roots)"

    It is not png+shared, the default, because
      app needs png~shared ([ROOT]/repo/spack_repo/builtin/packages/app/package.py:9)
    "#);
    assert_snapshot!(context.ok("why z app"), @r"
    zlib@2/3vfvjkw is in the graph because
      you asked for app
      app needs z, which zlib@2 provides ([ROOT]/repo/spack_repo/builtin/packages/app/package.py:10)
      and it is also needed by png
    ");
    assert_snapshot!(context.ok("why zlib@1 app"), @r#"
    zlib@2/3vfvjkw is in the graph because
      you asked for app
      app needs z, which zlib@2 provides ([ROOT]/repo/spack_repo/builtin/packages/app/package.py:10)
      and it is also needed by png

    It is not zlib@1 because
      that graph scores 2, not 1, on "version badness (non roots)"
    "#);
    assert_snapshot!(context.fails("why app png"), @r"
    error: app is not in the graph of png
    ");
}

#[test]
fn why_reads_an_environment_from_its_lockfile() {
    let context = stack();
    context
        .write("e/spack.yaml", "spack:\n  specs: [make]\n  view: false\n")
        .ok("-e e concretize");
    context.recipe("make", "has_code = False\nversion('2')\nversion('1')");
    assert_snapshot!(context.ok("-e e why make"), @r"
    make@1/ojhqquo is in the graph because
      you asked for make

    It is not make@2, the newest release, because
      of a tie or an older lockfile: nothing speaks against it now
    ");
}

#[test]
fn a_variant_named_like_a_flag_is_one_key_in_the_spec_file() {
    let context = TestContext::new();
    let body = "version('1')\nvariant('cflags', default='opt', values=('opt',))\nvariant('x', default=True)";
    let json = context.recipe("app", body).ok("spec --json app");
    assert!(
        json.contains(r#""cflags":[],"x":true,"cppflags":[]"#),
        "{json}"
    );
    assert_eq!(json.matches("\"cflags\"").count(), 1);
}
