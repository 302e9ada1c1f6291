//! `concretizer:splice:explicit`.

use spkg_test::assert_has;

use crate::harness::TestContext;

/// `app` links `solver` and an MPI, and `solver` links the MPI too. `vendor-mpi` is an external
/// that keeps its library in `lib64`.
fn stack() -> TestContext {
    let context = TestContext::new();
    context
        .write("src/mpi.c", "const char *vendor(void) { return NAME; }")
        .write(
            "src/solver.c",
            "const char *vendor(void); const char *solve(void) { return vendor(); }",
        )
        .write(
            "src/app.c",
            "#include <stdio.h>\nconst char *vendor(void), *solve(void);\n\
             int main(void) { printf(\"%s %s\", vendor(), solve()); }",
        );
    let provider = "version('1')\nprovides('mpi')";
    context
        .c_package("mpich", provider, "shared libmpi.so.12 -DNAME=\\\\\"mpich\\\\\" mpi.c")
        .c_package("vendor-mpi", provider, "false")
        .c_package("tool", "version('1')", "touch $P/bin/tool")
        .c_package(
            "solver",
            "version('1')\ndepends_on('mpi')",
            "shared libsolver.so.1 solver.c -lmpi",
        )
        .c_package(
            "app",
            "version('1')\ndepends_on('mpi')\ndepends_on('solver')\ndepends_on('tool', type='build')",
            "link app.c -lsolver -lmpi -o $P/bin/app; ln $P/bin/app $P/bin/twin\n\
             echo $P/lib > $P/paths; ln -s $P/bin/app $P/link",
        );
    context.shell(
        "mkdir -p vendor/lib64
         cc -shared -fPIC -DNAME='\"vendor\"' src/mpi.c -o vendor/lib64/libmpi.so.12",
    );
    context.configure(
        "packages",
        "packages:\n  mpi: {require: [{one_of: [mpich, vendor-mpi]}]}\n  vendor-mpi:\n    externals:\n    \
         - {spec: vendor-mpi@1, prefix: '[ROOT]/vendor'}\n",
    );
    context
}

fn splice_in(context: &TestContext, target: &str, replacement: &str, transitive: bool) {
    let entry = format!("target: {target}, replacement: {replacement}, transitive: {transitive}");
    let yaml = format!("concretizer:\n  splice:\n    explicit:\n    - {{{entry}}}\n");
    context.configure("concretizer", &yaml);
}

fn splice_in_vendor(context: &TestContext) {
    let replacement = format!("vendor-mpi/{}", context.hash_of("vendor-mpi"));
    splice_in(context, "mpich", &replacement, false);
}

#[test]
fn a_stack_that_is_not_installed_is_built_and_then_runs_on_the_external() {
    let context = stack();
    splice_in_vendor(&context);
    let plan = context.ok("install --dry-run app ^mpich");
    assert_has(&plan, &["build app@1", "rewire app@1", "rewire solver@1"]);
    let outcome = context.run("install app ^mpich");
    assert_has(&outcome.stderr, &["no longer satisfies `app ^mpich`"]);
    assert_eq!(context.take_builds(), "app mpich solver tool", "{outcome}");
    assert_eq!(context.output_of("app ^vendor-mpi", "app"), "vendor vendor");
    assert_eq!(context.output_of("app ^mpich", "app"), "mpich mpich");
    context.shell(
        "cd $(spkg location -i app ^vendor-mpi)
         test $(cat paths) = $PWD/lib; test $(readlink link) = $PWD/bin/app; test bin/app -ef bin/twin",
    );
    context.ok("verify manifest --all");

    // The copy needs nothing of its original, and the database can be made again without that.
    context.ok("gc -y");
    context.ok("reindex");
    assert_eq!(context.output_of("app", "app"), "vendor vendor");
}

#[test]
fn a_lockfile_with_splices_installs_from_a_cache_of_either_the_originals_or_the_copies() {
    for pushed in ["app ^mpich", "app ^vendor-mpi"] {
        let context = stack();
        splice_in_vendor(&context);
        context.write("e/spack.yaml", "spack: {specs: [app ^mpich]}\n");
        context.ok("-e e install");
        assert_has(&context.read("e/spack.lock"), &["build_spec"]);
        let listed = context.ok("-e e find --format {name}");
        assert_eq!(listed, "app\nsolver\nvendor-mpi\n");
        context.ok("mirror add --unsigned site [ROOT]/cache");
        context.ok(&format!("buildcache push site {pushed}"));
        context.take_builds();
        context.shell("rm -r store");
        context.configure("config", "config:\n  install_tree:\n    root: [ROOT]/new\n");
        context.ok("-e e install");
        assert_eq!(context.take_builds(), "");
        assert_eq!(context.shell("e/.spack-env/view/bin/app"), "vendor vendor");
    }
}

#[test]
fn the_roots_of_an_environment_share_their_spliced_dependencies() {
    let context = stack();
    let replacement = format!("vendor-mpi/{}", context.hash_of("vendor-mpi"));
    splice_in(&context, "mpich", &replacement, true);
    context.c_package(
        "top",
        "version('1')\ndepends_on('solver')",
        "touch $P/bin/top",
    );
    let manifest = "spack: {specs: [solver ^mpich, top ^mpich], concretizer: {unify: false}}\n";
    context.write("e/spack.yaml", manifest).ok("-e e install");
    assert_eq!(
        context.ok("-e e find --format {name}"),
        "solver\ntop\nvendor-mpi\n"
    );
    let script = "s, = spack.store.STORE.db.query('top ^vendor-mpi'); b = s.build_spec; \
                  print(s.spliced, b.spliced, b['mpi'].name, b.build_spec is b, b.prefix != s.prefix)";
    let answers = context.ok(&format!("python -c \"{script}\""));
    assert_eq!(answers, "True False mpich True True\n");
}

#[test]
fn a_lockfile_that_gives_an_installed_hash_to_another_splice_is_refused() {
    let context = stack();
    splice_in_vendor(&context);
    context.write("e/spack.yaml", "spack: {specs: [solver ^mpich]}\n");
    context.ok("-e e install");
    let [vendor, mpich] = ["vendor-mpi", "mpich"].map(|name| {
        let hash = context.ok(&format!("find --format {{hash}} {name}"));
        format!("\"hash\":\"{}\",\"parameters\"", hash.trim())
    });
    let lockfile: serde_json::Value = context.read("e/spack.lock").parse().unwrap();
    context.write(
        "e/spack.lock",
        &lockfile.to_string().replace(&vendor, &mpich),
    );
    assert_has(
        &context.fails("-e e install"),
        &["is installed, but with vendor-mpi@1"],
    );
}

#[test]
fn a_transitive_splice_brings_the_dependencies_of_the_replacement() {
    let context = TestContext::new();
    let plain = "has_code = False\nversion('1')\nvariant('new', default=False)\n";
    context
        .recipe("low", plain)
        .recipe("mid", &format!("{plain}depends_on('low')"))
        .recipe(
            "top",
            &format!("{plain}depends_on('low')\ndepends_on('mid')"),
        );
    context.ok("install --fake mid+new ^low+new");
    let replacement = format!("/{}", context.hash_of("mid+new"));
    let shape =
        "spec --fresh --format '{^mid.variants.new} {^mid.spliced} {^low.variants.new}' top";
    splice_in(&context, "mid", &replacement, true);
    assert_eq!(context.ok(shape), "+new False +new\n");
    splice_in(&context, "mid", &replacement, false);
    assert_eq!(context.ok(shape), "+new True ~new\n");
}

#[test]
fn a_replacement_must_have_a_hash_and_exist_and_fit() {
    let context = stack();
    splice_in(&context, "mpi", "vendor-mpi", false);
    assert_has(
        &context.fails("spec app"),
        &["concretizer.yaml:4", "has no hash"],
    );
    splice_in(&context, "mpi", "vendor-mpi/nowhere", false);
    assert_has(
        &context.fails("spec app"),
        &["cannot find what to splice in"],
    );
    context.ok("install tool");
    splice_in(
        &context,
        "mpi",
        &format!("/{}", context.hash_of("tool")),
        false,
    );
    assert_has(&context.fails("spec app"), &["cannot splice tool@1"]);
}

#[test]
fn the_mirror_of_a_spliced_environment_has_the_sources_of_the_originals() {
    let context = stack();
    context.shell("tar czf mpich-1.tgz src");
    let sum = &context.shell("sha256sum mpich-1.tgz")[..64];
    let source = format!("url = 'file://[ROOT]/mpich-1.tgz'\nversion('1', sha256='{sum}')");
    context.recipe("mpich", &format!("{source}\nprovides('mpi')"));
    splice_in_vendor(&context);
    context.write("e/spack.yaml", "spack: {specs: [app ^mpich]}\n");
    context.ok("-e e concretize");
    context.ok("-e e mirror create --all -d [ROOT]/mirror");
    assert_has(&context.shell("ls mirror/mpich"), &["mpich-1"]);
}
