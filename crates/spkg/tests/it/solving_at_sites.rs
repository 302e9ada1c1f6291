//! What a solve asks of the machine and the site: compilers, externals, GPUs and mirrors.
//!
//! The compilers and the GPU tools are stand-ins: scripts that note each run.

use std::path::Path;

use crate::harness::TestContext;

const GCC: &str = r#"has_code = False
tags = ['compiler']
version('7.5.0')
provides('c', 'fortran')
depends_on('c', type='build')

@classmethod
def runtime_constraints(cls, *, spec, pkg):
    built_by = f'%[deptypes=build] gcc@{spec.versions}'
    for language in ('c', 'fortran'):
        when = f'%[deptypes=build virtuals={language}] gcc@{spec.versions}'
        pkg('*').depends_on(f'gcc-runtime@{spec.version}:', when=when, type='link', description='')
    abi = 4 if spec.satisfies('@7') else 5
    pkg('*').depends_on(f'libgfortran@{abi}', when=when, type='link', description='')
    pkg('gcc-runtime').requires(f'@{spec.versions}', when=built_by)"#;

const GCC_RUNTIME: &str = "has_code = False
tags = ['runtime']
depends_on('gcc', type='build')
provides('libgfortran@4', when='@7')
provides('libgfortran@5', when='@8:')";

fn package(context: &TestContext, name: &str, body: &str) {
    context.recipe(name, &format!("has_code = False\nversion('1')\n{body}"));
}

/// `app` is written in C. Each of `versions` is a gcc that works unless `broken-VERSION` exists.
fn site(versions: &[u32], more_packages: &str) -> TestContext {
    let context = TestContext::new().with_fixed_host();
    let repos = "repos::\n  builtin: [ROOT]/repo/spack_repo/builtin\n  bundled: $bundled\n";
    context.write("system/repos.yaml", repos);
    context
        .recipe("gcc", GCC)
        .recipe("gcc-runtime", GCC_RUNTIME);
    package(&context, "app", "depends_on('c', type='build')");
    let mut packages = "packages:\n  gcc:\n    externals:\n".to_owned();
    for version in versions {
        let script = format!(
            "echo {version} >> [ROOT]/runs\n\
             if [ -e [ROOT]/broken-{version} ]; then echo no licence >&2; exit 1; fi\n\
             exec /usr/bin/cc \"$@\""
        );
        context.write_program(&format!("gcc-{version}/cc"), &script);
        let program = format!("\"[ROOT]/gcc-{version}/cc\"");
        packages += &format!(
            "    - spec: gcc@{version}.1.0\n      prefix: [ROOT]/gcc-{version}\n      \
             extra_attributes:\n        compilers: {{c: {program}, fortran: {program}}}\n"
        );
    }
    context.configure("packages", &(packages + more_packages));
    context
}

fn compiler_of(context: &TestContext, request: &str) -> String {
    context.ok(&format!("spec --format {{compiler.version}} {request}"))
}

#[test]
fn only_a_compiler_that_the_graph_uses_is_run() {
    let context = site(&[11, 12], "");
    context.write("broken-11", "");
    assert_eq!(compiler_of(&context, "app"), "12.1.0\n");
    assert_eq!(compiler_of(&context, "app"), "12.1.0\n");
    assert_eq!(context.read("runs"), "12\n");
}

#[test]
fn a_broken_compiler_is_passed_over_until_it_is_asked_for() {
    let context = site(&[11, 12], "");
    context.write("broken-12", "");
    let first = context.run("spec --format {compiler.version} app");
    assert_eq!(first.stdout, "11.1.0\n", "{first}");
    assert!(
        first
            .stderr
            .contains("gcc@12.1.0 is not used as a compiler")
    );
    assert_eq!(compiler_of(&context, "app"), "11.1.0\n");
    assert_eq!(context.read("runs"), "12\n11\n");

    assert!(context.fails("spec app %gcc@12").contains("no licence"));
    fs_err::remove_file(context.path("broken-12")).unwrap();
    assert_eq!(compiler_of(&context, "app %gcc@12"), "12.1.0\n");
    assert_eq!(compiler_of(&context, "app"), "12.1.0\n");
}

#[test]
fn a_compiler_that_rejects_its_flags_is_used_only_by_name() {
    let context = site(&[11, 12], "        flags: {cflags: --no-such-flag}\n");
    assert_eq!(compiler_of(&context, "app"), "11.1.0\n");
    let named = context.run("spec --format '{compiler.version}{compiler_flags}' app %gcc@12");
    assert_eq!(named.stdout, "12.1.0\n", "{named}");
    assert!(
        named
            .stderr
            .contains("rejects its configured flags `--no-such-flag`")
    );
}

#[test]
fn a_broken_external_stops_only_a_build_of_its_package() {
    let broken = "    - {spec: gcc@13.1.0 %missing, prefix: /usr}
  lib: {externals: [{spec: lib@1 %missing, prefix: /usr}]}";
    let context = site(&[12], broken);
    package(&context, "lib", "");
    let outcome = context.run("spec --format {compiler.version} app");
    assert_eq!(outcome.stdout, "12.1.0\n", "{outcome}");
    assert!(
        outcome
            .stderr
            .contains("the external `gcc@13.1.0 %missing` depends on")
    );
    assert!(
        context
            .fails("spec lib")
            .contains("the external `lib@1 %missing` depends on")
    );
}

#[test]
fn an_external_whose_module_is_missing_is_solved_with_a_warning() {
    let context = site(
        &[12],
        "  lib: {externals: [{spec: lib@1, modules: [no-such/1]}]}",
    );
    package(&context, "lib", "");
    let outcome = context.run("spec lib");
    assert!(outcome.stdout.starts_with("[e]"), "{outcome}");
    assert!(outcome.stderr.contains("the prefix of lib@1 is unknown"));
}

#[test]
fn an_external_runtime_is_used_if_it_is_new_enough() {
    let context = site(
        &[11, 12],
        "  gcc-runtime: {externals: [{spec: gcc-runtime@11.1.0, prefix: /usr}]}",
    );
    let runtime = |request: &str| {
        context.ok(&format!(
            "spec --format '{{^gcc-runtime.version}} {{^gcc-runtime.external_path}}' {request}"
        ))
    };
    assert_eq!(runtime("app %gcc@11"), "11.1.0 /usr\n");
    assert!(runtime("app %gcc@12").starts_with("12.1.0"));
}

#[test]
fn an_old_gcc_that_a_newer_one_built_compiles_fortran() {
    let context = site(&[12], "");
    package(&context, "lapack", "depends_on('fortran', type='build')");
    context.ok("install --fake gcc@7.5.0");
    let runtime = context.ok("spec --format {^gcc-runtime.version} lapack %gcc@7.5.0");
    assert_eq!(runtime, "7.5.0\n");
}

#[test]
fn what_an_overlay_hides_is_reused_only_on_request() {
    let context = TestContext::new().with_fixed_host();
    package(&context, "lib", "");
    package(&context, "app", "depends_on('lib')");
    context.ok("install --fake app");
    let installed = context.ok("spec --format {hash} lib");
    let recipe = context.read("repo/spack_repo/builtin/packages/lib/package.py");
    context
        .write(
            "spack_repo/over/repo.yaml",
            "repo:\n  namespace: over\n  api: v2.2\n",
        )
        .write("spack_repo/over/packages/lib/package.py", &recipe)
        .configure("repos", "repos:\n  over: [ROOT]/spack_repo/over\n");
    let namespace =
        |request: &str| context.ok(&format!("spec --format {{^lib.namespace}} {request}"));
    assert_eq!(namespace("app"), "over\n");
    assert_eq!(namespace(&format!("app ^/{installed}")), "builtin\n");
    assert_eq!(context.ok("spec --format {hash} builtin.lib"), installed);
}

#[test]
fn a_branch_is_pinned_from_the_mirror_when_its_repository_is_out_of_reach() {
    let context = TestContext::new().with_fixed_host();
    context.recipe(
        "wave",
        "git = 'file://[ROOT]/up'\nversion('develop', branch='main')",
    );
    context.recipe("lost", "version('develop', branch='main')");
    let script = "git init -qb main up; git -C up -c user.name=test -c user.email=test@example.invalid \
                  commit -q --allow-empty -m first";
    assert!(
        context
            .program("sh")
            .args(["-ec", script])
            .status()
            .unwrap()
            .success()
    );
    let online = context.ok("spec -L wave");
    assert!(online.contains("commit="));
    context.ok("mirror create -d mirror wave");
    fs_err::rename(context.path("up"), context.path("away")).unwrap();
    context.configure(
        "mirrors",
        "mirrors:\n  local: {url: 'file://[ROOT]/mirror', binary: false}\n",
    );
    assert_eq!(context.ok("spec -L wave"), online);

    assert!(
        context
            .fails("spec wave commit=abc123")
            .contains("40 hexadecimal digits")
    );
    assert!(
        context
            .fails("spec lost")
            .contains("cannot tell where lost@develop comes from")
    );
}

#[test]
fn a_forced_mix_of_rocm_releases_is_reported() {
    let externals = "packages:
  hip: {buildable: false, externals: [{spec: hip@6.3.2, prefix: /a}, {spec: hip@6.4.3, prefix: /b}]}
  rocblas: {buildable: false, externals: [{spec: rocblas@6.3.2, prefix: /a}]}";
    let context = TestContext::new().with_fixed_host();
    context.configure("packages", externals);
    for part in ["hip", "rocblas"] {
        context.recipe(
            part,
            "has_code = False\ntags = ['rocm']\nversion('6.4.3')\nversion('6.3.2')",
        );
    }
    package(&context, "app", "depends_on('hip')\ndepends_on('rocblas')");
    let matched = context.run("spec --format {^hip.version} app");
    assert_eq!((&*matched.stdout, &*matched.stderr), ("6.3.2\n", ""));
    let mixed = context.run("spec app ^hip@6.4.3").stderr;
    assert!(
        mixed.contains("hip@6.4.3 is used with rocblas@6.3.2"),
        "{mixed}"
    );
}

#[test]
fn the_machines_gpus_are_printed_and_offered() {
    let context = TestContext::new().with_variable("PATH", "[ROOT]/bin:/usr/bin:/bin");
    let gpu_package = "variant('cuda', default=False)
variant('cuda_arch', values=any_combination_of('80', '90'), sticky=True, when='+cuda')
conflicts('cuda_arch=none', when='+cuda')";
    package(&context, "lib", gpu_package);
    package(
        &context,
        "app",
        &format!("{gpu_package}\ndepends_on('lib+cuda', when='+cuda')"),
    );
    context.write_program("bin/nvidia-smi", "exit 9");
    assert!(context.fails("spec lib+cuda").contains("`spkg arch --gpu`"));

    context
        .write_program("bin/nvidia-smi", r"printf '8.0\n8.0\n[N/A]\n'")
        .write_program("bin/rocm_agent_enumerator", r"printf 'gfx000\ngfx90a\n'");
    let printed = context.ok("arch --gpu");
    assert!(printed.ends_with(" cuda_arch=80\n"), "{printed}");
    // The kernel's answer comes before that of AMD's tool.
    assert!(printed.starts_with("amdgpu_target=gfx90a ") || Path::new("/sys/class/kfd").exists());
    for (request, advice) in [
        ("lib+cuda", "lib+cuda cuda_arch=80"),
        (
            "app+cuda cuda_arch=90",
            "app+cuda cuda_arch=90 ^lib cuda_arch=90",
        ),
        ("app+cuda", "app+cuda cuda_arch==80"),
    ] {
        let refusal = context.fails(&format!("spec {request}"));
        assert!(
            refusal.contains(&format!("hint: try `{advice}`")),
            "{refusal}"
        );
    }
}

#[test]
fn a_compilers_short_name_works_after_a_caret_and_in_preferences() {
    let llvm = "  llvm:
    externals:
    - {spec: clang@15.0.7+clang, prefix: /usr, extra_attributes: {compilers: {c: /usr/bin/cc}}}";
    let context = site(&[12], llvm);
    assert_eq!(compiler_of(&context, "app"), "12.1.0\n");
    assert_eq!(compiler_of(&context, "app ^c=clang"), "15.0.7\n");
    context.write(
        "system/packages.yaml",
        "packages:\n  c: {prefer: [clang]}\n",
    );
    assert_eq!(compiler_of(&context, "app"), "15.0.7\n");
}
