//! What sites have in and around their trees: modules of their own, odd values, broken recipes.

use spkg_test::assert_has;

use super::{configure, files, tree};
use crate::harness::TestContext;

const PLAIN: &str = "has_code = False\nversion('1')\nhomepage = 'https://example.org'\n\
                     def install(self, spec, prefix): touch(prefix.file)\n";

const SHORT_NAMES: &str = "hash_length: 0, projections: {all: '{name}/{version}'}";

/// `app` needs `mpich`, which the site provides with the module `name`.
fn with_site_mpi(name: &str) -> TestContext {
    let context = TestContext::new()
        .with_variable("LMOD_CMD", "/usr/share/lmod/lmod/libexec/lmod")
        .with_variable("MODULEPATH", "[ROOT]/site:[ROOT]/tree");
    let external = format!("{{spec: mpich@4, prefix: '[ROOT]/mpi', modules: [{name}]}}");
    context
        .write("mpi/bin/mpirun", "")
        .write(format!("site/{name}"), "#%Module\nsetenv FABRIC cxi\n")
        .recipe("mpich", "version('4')")
        .recipe("app", &format!("{PLAIN}depends_on('mpich')"))
        .configure(
            "packages",
            &format!("packages: {{mpich: {{buildable: false, externals: [{external}]}}}}\n"),
        );
    context
}

fn loads(context: &TestContext, module: &str) -> String {
    let text = &tree(context)[module];
    let names = text.lines().filter_map(|it| it.strip_prefix("depends-on "));
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn a_dependent_loads_the_modules_of_an_external() {
    for (name, settings, expected) in [
        ("fabric/2", "", "fabric/2 mpich/4"),
        ("fabric/2", ", exclude: [mpich]", "fabric/2"),
        // Two modules of one name would evict each other.
        ("mpich/4.0-site", "", "mpich/4.0-site"),
        ("fabric/2", ", all: {autoload: none}", ""),
    ] {
        let context = with_site_mpi(name);
        configure(&context, "tcl", &format!("{SHORT_NAMES}{settings}"));
        context.ok("install --fake app");
        assert_eq!(loads(&context, "app/1"), expected, "{name}{settings}");
    }
}

#[test]
#[ignore = "needs Lmod"]
fn the_modules_of_an_external_come_and_go_with_its_dependents() {
    let context = with_site_mpi("fabric/2");
    configure(&context, "tcl", SHORT_NAMES);
    context.write("e/spack.yaml", "spack: {specs: [app]}\n");
    context.ok("-e e install");
    context.write(
        "script",
        "module() { eval \"$($LMOD_CMD bash \"$@\")\"; }; eval \"$(spkg shell init bash)\"\n\
         show() { printf '%s ' \"${FABRIC-none}\"; }\n\
         spkg load app; show; spkg unload app; show\n\
         spkg env activate e; show; spkg env deactivate; show\n\
         module load app; show; module unload app; show\n\
         module load fabric/2; spkg load app; spkg unload app; show\n",
    );
    assert_eq!(
        context.shell("bash -e script"),
        "cxi none cxi none cxi none cxi "
    );
}

#[test]
#[ignore = "needs Lmod"]
fn the_module_of_an_mpi_runs_the_one_of_its_name_that_the_site_has() {
    let context = with_site_mpi("mpich/4");
    context
        .recipe("mpich", "version('4')\nprovides('mpi')")
        .recipe("app", &format!("{PLAIN}depends_on('mpi')"));
    configure(
        &context,
        "lmod",
        &format!("core_compilers: [gcc@12], {SHORT_NAMES}"),
    );
    let messages = context.run("install app").stderr;
    assert!(!messages.contains("evict"), "{messages}");
    context.write(
        "script",
        "module() { eval \"$($LMOD_CMD bash \"$@\")\"; }\n\
         show() { printf '%s:%s ' \"${FABRIC-none}\" \"$LOADEDMODULES\"; }\n\
         module use [ROOT]/tree/Core; module load mpich app; show; module purge; show\n\
         module unuse [ROOT]/site; module load mpich app; show\n",
    );
    assert_eq!(
        context.shell("bash -e script"),
        "cxi:mpich/4:app/1 none: none:mpich/4:app/1 "
    );
}

#[test]
fn a_recipe_that_raises_costs_only_its_own_module() {
    let context = TestContext::new();
    let raises = "def setup_run_environment(self, env): raise RuntimeError('gone')";
    context
        .recipe("odd", &format!("{PLAIN}{raises}"))
        .recipe("app", &format!("{PLAIN}depends_on('odd')"));
    context.ok("install --fake app");
    configure(&context, "tcl", SHORT_NAMES);
    let outcome = context.run("module tcl refresh -y");
    assert_eq!(outcome.status, Some(0), "{outcome}");
    assert_has(&outcome.stderr, &["warning: odd@1", "gone"]);
    assert_eq!(
        (files(&context), loads(&context, "app/1")),
        ("app/1".into(), String::new())
    );
}

#[test]
fn a_value_that_would_run_lua_stays_text_with_a_warning() {
    let context = TestContext::new();
    context.recipe("app", PLAIN);
    let values = r#"LOGS: '/logs/"..os.getenv("USER").."', WORDS: 'say "a" .. b'"#;
    configure(
        &context,
        "lmod",
        &format!("core_compilers: [gcc@12], all: {{environment: {{set: {{{values}}}}}}}"),
    );
    let messages = context.run("install app").stderr;
    assert_has(&messages, &["`LOGS`", "modules/modulefile.lua"]);
    assert!(!messages.contains("WORDS"), "{messages}");
}

#[test]
fn formats_can_name_attributes_of_the_recipe() {
    let context = TestContext::new();
    context.recipe("app", &format!("{PLAIN}category = 'tools'"));
    configure(
        &context,
        "tcl",
        "hash_length: 0, projections: {all: '{package.category}/{name}'}, \
         all: {environment: {set: {HOME_PAGE: '{package.homepage}'}}}",
    );
    context
        .write("templates/modules/modulefile.tcl", "{{ spec.format('in {package.category}') }} {{ environment_statements }}")
        .configure(
            "config",
            "config:\n  template_dirs: ['[ROOT]/templates']\n  install_tree:\n    root: [ROOT]/store\n    \
             projections: {all: '{package.category}/{name}'}\n",
        )
        .write(
            "e/spack.yaml",
            "spack: {specs: [app], view: {default: {root: v, projections: {all: '{package.category}'}}}}\n",
        );
    context.ok("-e e install");
    context.shell("test -f store/tools/app/file; test -f e/v/tools/file");
    assert_has(
        &tree(&context)["tools/app"],
        &["in tools", "https://example.org"],
    );
    for command in ["find", "spec"] {
        let line = format!("{command} --format '{{package.homepage}} {{package.category}}' app");
        assert_eq!(context.ok(&line), "https://example.org tools\n");
    }
    assert_has(
        &context.fails("find --format {package.nothing}"),
        &["nothing"],
    );
}
