//! Generated modules in the real Lmod and Environment Modules.

use std::collections::BTreeMap;
use std::path::Path;

use spkg_spec::{ConcreteSpec, DepTypes, Order};

use super::{configure, site};
use crate::harness::TestContext;
use crate::stock::spec;

const LMOD: &str = "/usr/share/lmod/lmod/libexec/lmod";
/// Its Debian package conflicts with Lmod's, so `.ci/run` only unpacks it, here.
const ENVIRONMENT_MODULES: &str = "/opt/environment-modules/usr/lib/modulecmd.tcl";
/// Each kind of tree, with each system that reads it.
const PAIRS: [(&str, &str); 3] = [("lmod", LMOD), ("tcl", LMOD), ("tcl", ENVIRONMENT_MODULES)];

const ROOTS: &str = "all: {environment: {set: {'{name}_ROOT': '{prefix}'}}}";
const HIERARCHY: &str = "core_compilers: [gcc@12], hash_length: 0";

/// Runs a bash script that has a `module` function, and stops at the first failure.
#[track_caller]
fn with_modules(context: &TestContext, system: &str, script: &str) -> String {
    assert!(
        Path::new(system).exists(),
        "{system} is missing: see .ci/run"
    );
    let is_hierarchy = context.path("tree/Core").exists();
    let top = context.path(if is_hierarchy { "tree/Core" } else { "tree" });
    let function = format!("module() {{ code=$({system} bash \"$@\"); eval \"$code\"; }}");
    let mut bash = context.program("bash");
    bash.args(["-ec", &format!("{function}\n{script}")])
        .env("MODULEPATH", top)
        .env("LANG", "C.UTF-8");
    // Lmod drops the repeats that the caller's PATH may have.
    let outcome = context.outcome(bash.env("PATH", "/usr/bin:/bin"));
    assert_eq!(outcome.status, Some(0), "{system}\n{script}\n{outcome}");
    outcome.stdout
}

/// The output of `env`, without the module systems' own notes.
fn variables(text: &str) -> BTreeMap<&str, &str> {
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    pairs
        .filter(|(name, value)| !name.starts_with('_') && !value.is_empty())
        .collect()
}

/// Loads a spec's module as `module loads` says, and then unloads the same names.
fn assert_round_trip(context: &TestContext, (kind, system): (&str, &str), spec: &ConcreteSpec) {
    let names = context.ok(&format!(
        "module {kind} loads --input-only /{}",
        spec.dag_hash()
    ));
    let each = |verb: &str, names: Vec<&str>| -> String {
        names
            .iter()
            .map(|name| format!("module {verb} {name}\n"))
            .collect()
    };
    let (load, unload) = (
        each("load", names.lines().collect()),
        each("unload", names.lines().rev().collect()),
    );
    let output = with_modules(
        context,
        system,
        &format!("env; echo ----\n{load}env; echo ----\n{unload}env; echo ----"),
    );
    let [before, loaded, after] =
        [0, 1, 2].map(|n| variables(output.split("----\n").nth(n).unwrap()));
    for needed in spec
        .traverse(Order::Pre, DepTypes::LINK_RUN)
        .iter()
        .filter(|s| !s.is_external())
    {
        let root =
            loaded.get(format!("{}_ROOT", needed.name.to_uppercase().replace('-', "_")).as_str());
        assert!(
            root.is_some_and(|root| root.ends_with(needed.dag_hash())),
            "{names}{loaded:#?}"
        );
    }
    assert_eq!(before, after, "{system}: {names}");
}

fn assert_all_load(pair: (&str, &str), settings: &str) {
    let (context, specs) = site();
    configure(&context, pair.0, &format!("{settings}, {ROOTS}"));
    context.ok(&format!("module {} refresh -y", pair.0));
    specs
        .iter()
        .for_each(|spec| assert_round_trip(&context, pair, spec));
}

#[test]
#[ignore = "needs Lmod"]
fn every_module_of_a_hierarchy_loads_and_unloads() {
    assert_all_load(
        ("lmod", LMOD),
        &format!("{HIERARCHY}, hide_implicits: true, core_specs: [py-d]"),
    );
}

#[test]
#[ignore = "needs Lmod"]
fn every_module_of_a_hierarchy_of_two_virtuals_loads_and_unloads() {
    assert_all_load(
        ("lmod", LMOD),
        "core_compilers: [gcc@4], core_specs: [gcc], hierarchy: [mpi, lapack]",
    );
}

#[test]
#[ignore = "needs Lmod"]
fn every_tcl_module_loads_and_unloads_in_lmod() {
    assert_all_load(("tcl", LMOD), "hide_implicits: true");
}

#[test]
#[ignore = "needs Environment Modules"]
fn every_tcl_module_loads_and_unloads_in_environment_modules() {
    assert_all_load(
        ("tcl", ENVIRONMENT_MODULES),
        "hide_implicits: true, petsc: {autoload: all}",
    );
}

#[test]
#[ignore = "needs Lmod"]
fn swapping_the_mpi_reloads_hdf5() {
    let (context, _) = site();
    configure(&context, "lmod", &format!("{HIERARCHY}, {ROOTS}"));
    context.ok("module lmod refresh -y");
    let script = "module load gcc/14 mpich hdf5; echo $HDF5_ROOT
                  module swap mpich openmpi; echo $HDF5_ROOT
                  module swap gcc/14 gcc/12; echo $HDF5_ROOT";
    let expected = ["%gcc@14 ^mpich", "%gcc@14 ^openmpi", "%gcc@12 ^openmpi"]
        .map(|rest| context.ok(&format!("location -i hdf5 {rest}")));
    assert_eq!(with_modules(&context, LMOD, script), expected.concat());
}

#[test]
#[ignore = "needs Lmod"]
fn autoloading_never_evicts_the_users_compiler() {
    let (context, _) = site();
    configure(&context, "lmod", HIERARCHY);
    context.ok("module lmod refresh -y");
    let script = "module load gcc/14; before=$CC; module load rocprim
                  test $CC = $before; echo $LOADEDMODULES; echo $PATH | grep -o '/llvm[a-z-]*'";
    assert_eq!(
        with_modules(&context, LMOD, script),
        "gcc/14:rocprim/7\n/llvm-amdgpu-\n/llvm-\n"
    );
}

#[test]
#[ignore = "needs Lmod and Environment Modules"]
fn a_program_that_spkg_built_runs_after_module_load() {
    let context = TestContext::new();
    let recipe = |source: &str, words: &str| {
        format!(
            "has_code = False\nversion('1')\n\
             def install(self, spec, prefix):\n    \
                 mkdirp(prefix.bin, prefix.lib)\n    \
                 with open('source.c', 'w') as file: file.write({source:?})\n    \
                 Executable('cc')('source.c', {words})\n"
        )
    };
    let library = recipe(
        "int answer(void) { return 42; }",
        "'-shared', '-fPIC', '-o', prefix.lib.join('libanswer.so')",
    );
    let program = recipe(
        "#include <stdio.h>\nint answer(void);\nint main(void) { printf(\"%d\\n\", answer()); }",
        "'-o', prefix.bin.ask, spec['answer'].libs[0]",
    );
    context
        .recipe("answer", &library)
        .recipe("ask", &format!("{program}depends_on('answer')"));
    for (kind, system) in PAIRS {
        configure(&context, kind, "");
        context.ok("install ask");
        assert_eq!(
            with_modules(&context, system, "module load ask; ask"),
            "42\n"
        );
        context.ok("uninstall -ya");
    }
}

#[test]
#[ignore = "needs Lmod and Environment Modules"]
fn hostile_text_stays_text() {
    let ascii =
        "it's \"$HOME\" `touch ran` $(touch ran) [exec touch ran] ]] ]===] } { !x \\ * ;  \\";
    for (kind, system) in PAIRS {
        // Lmod reads any Tcl file as Latin-1.
        let accent = if (kind, system) == ("tcl", LMOD) {
            ""
        } else {
            "é "
        };
        assert_text_survives(kind, system, &format!("{accent}{ascii}"));
    }
}

fn assert_text_survives(kind: &str, system: &str, line: &str) {
    let lines = format!("{line}\ntouch ran\n\t{line}");
    let recipe = format!(
        "__doc__ = {lines:?}\n\
         def setup_run_environment(self, env):\n    \
             env.set('LINE', {line:?})\n    \
             env.set('LINES_OF_TEXT', {lines:?})\n    \
             env.prepend_path('LIST', {line:?})\n    \
             env.prepend_path('LIST', {lines:?})"
    );
    let context = TestContext::new();
    context.recipe("app", &recipe).stock(&spec("app@1", []));
    let configured = serde_json::json!(
        line.replace('\\', "\\\\")
            .replace('{', "\\{")
            .replace('}', "\\}")
    );
    configure(
        &context,
        kind,
        &format!("app: {{environment: {{set: {{CONFIGURED: {configured}}}}}}}"),
    );
    let outcome = context.run(&format!("module {kind} refresh -y"));
    assert!(
        outcome.stderr.contains("does not change \"LIST\""),
        "{outcome}"
    );
    let script = "module load app; printenv LINE LINES_OF_TEXT LIST CONFIGURED
                      module unload app; echo \"${LINE-}${LINES_OF_TEXT-}${LIST-}\"
                      module help app 2> help; module whatis app 2>> help";
    let expected = format!("{line}\n{lines}\n{line}\n{line}\n\n");
    assert_eq!(
        with_modules(&context, system, script),
        expected,
        "{kind} {system}"
    );
    let help = context.read("help");
    assert!(
        help.matches("$(touch ran) [exec touch ran]").count() >= 2,
        "{help}"
    );
    assert!(!context.path("ran").exists());
}
