//! A site's configuration, followed through to what is installed.

use std::os::unix::fs::MetadataExt;

use crate::harness::TestContext;

const LMOD: &str = "/usr/share/lmod/lmod/libexec/lmod";

/// A program that prints the macro `WORD`. Its build keeps `$SITE` and `$MODULE` in a file.
const GREET: &str = r#"has_code = False
version('1')
depends_on('c', type='build')

def install(self, spec, prefix):
    mkdirp(prefix.bin)
    script = f'$CC [ROOT]/greet.c -o {prefix.bin}/greet; echo $SITE $MODULE > {prefix}/seen'
    Executable('sh')('-ec', script)"#;

/// Two compilers as Spack 0.x described them. Both are this machine's `cc`.
fn with_old_compilers(modules: &str) -> TestContext {
    let context = TestContext::new();
    let entry = |version: u32, rest: &str| {
        format!(
            "- compiler:
    spec: gcc@={version}.1.0
    paths: {{cc: /usr/bin/cc, cxx: /usr/bin/cc, f77: null, fc: null}}
    flags: {{cflags: -DWORD={version}}}
    target: any
{rest}"
        )
    };
    let extras = format!(
        "    modules: [{modules}]\n    environment: {{set: {{SITE: here}}}}\n    \
         extra_rpaths: [\"[ROOT]/extra\"]\n"
    );
    let source = "#include <stdio.h>\nint main(void) { printf(\"%d\\n\", WORD); }\n";
    let repos = "repos::\n  builtin: [ROOT]/repo/spack_repo/builtin\n  bundled: $bundled\n";
    context
        .configure(
            "compilers",
            &format!("compilers:\n{}{}", entry(12, ""), entry(11, &extras)),
        )
        .write("system/repos.yaml", repos)
        .write("extra/libextra.so", "")
        .write("greet.c", source)
        .recipe("greet", GREET);
    context
}

fn in_prefix(context: &TestContext, package: &str, script: &str) -> String {
    let script = format!("cd \"$(spkg location -i {package})\"; {script}");
    let outcome = context.outcome(context.program("sh").args(["-ec", &script]));
    assert_eq!(outcome.status, Some(0), "{outcome}");
    outcome.stdout
}

#[test]
fn old_compiler_settings_reach_the_build_and_survive_an_update() {
    let context = with_old_compilers("");
    context.configure(
        "packages",
        "packages:\n  all:\n    compiler: [gcc@11, gcc@12]\n",
    );
    context.write("e/spack.yaml", "spack: {specs: [greet], view: false}\n");
    context.ok("-e e install");
    assert_eq!(
        in_prefix(&context, "greet", "bin/greet; cat seen"),
        "11\nhere\n"
    );
    assert!(in_prefix(&context, "greet", "readelf -d bin/greet").contains("[ROOT]/extra"));

    context.configure("packages", "");
    assert_eq!(context.ok("-e e update greet"), "");
    let changes = context.ok("-e e update gcc");
    assert!(changes.contains("%gcc@11.1.0 -> greet@1"), "{changes}");

    let manifest = "spack:\n  toolchains: {old: '%c=gcc@11'}\n  specs: [greet %old]\n";
    context
        .write("e/spack.yaml", manifest)
        .ok("-e e concretize");
    context.ok("-e e concretize --check");
    assert_eq!(
        context.ok("-e e spec --format {compiler.version}"),
        "11.1.0\n"
    );
}

#[test]
#[ignore = "needs Lmod"]
fn lmod_gives_a_compiler_its_environment_and_an_external_its_prefix() {
    let context = with_old_compilers("gnu")
        .with_variable("LMOD_CMD", LMOD)
        .with_variable("MODULEPATH", "[ROOT]/core");
    let packages =
        "packages:\n  vendor:\n    externals:\n    - {spec: vendor@2, modules: [gnu, vendor/2]}\n";
    context
        .write(
            "core/gnu.lua",
            "setenv('MODULE', 'loaded')\nprepend_path('MODULEPATH', '[ROOT]/gnu')\n",
        )
        .write(
            "gnu/vendor/2.lua",
            "prepend_path('PATH', '[ROOT]/opt/vendor/bin')\n",
        )
        .write("opt/vendor/bin/tool", "")
        .recipe("vendor", "version('2')")
        .configure("packages", packages);
    assert_eq!(
        context.ok("spec --format {prefix} vendor"),
        "[ROOT]/opt/vendor\n"
    );
    context.ok("install greet %gcc@11");
    assert_eq!(in_prefix(&context, "greet", "cat seen"), "here loaded\n");

    context.configure("packages", &packages.replace("vendor/2", "vendor/3"));
    // The module may exist where the graph is installed, so only a build can fail for want of it.
    let solved = context.run("spec vendor");
    assert_eq!(solved.status, Some(0), "{solved}");
    assert!(solved.stderr.contains("vendor/3"), "{solved}");
    context.recipe(
        "user",
        "has_code = False\nversion('1')\ndepends_on('vendor')",
    );
    let log = context.fails("install user");
    assert!(log.contains("`module load vendor/3` failed"), "{log}");
}

fn with_plain_recipes() -> TestContext {
    let context = TestContext::new().with_fixed_host();
    let plain = "has_code = False\nversion('1')\n\
                 def install(self, spec, prefix): touch(prefix.file)\n";
    context
        .recipe("zlib", plain)
        .recipe("app", &format!("{plain}depends_on('zlib')"));
    context
}

#[test]
fn prefixes_follow_projections_padding_and_permissions() {
    let context = with_plain_recipes();
    let group = nix::unistd::Group::from_gid(nix::unistd::getgid()).unwrap();
    let group = group.map_or(String::new(), |it| format!(", group: '{}'", it.name));
    let tree = "config:
  install_tree:
    padded_length: 200
    projections: {all: '{name}/{version}', ^zlib: 'on-zlib-{^zlib.version}/{name}'}
";
    let packages =
        format!("packages:\n  app:\n    permissions: {{read: group, write: group{group}}}\n");
    context
        .configure("config", tree)
        .configure("packages", &packages);
    context.ok("install app");
    let prefix = |name: &str| {
        let shown = context.ok(&format!("location -i {name}"));
        context.path(shown.trim().trim_start_matches("[ROOT]/"))
    };
    let (app, zlib) = (prefix("app"), prefix("zlib"));
    assert!(
        app.ends_with("on-zlib-1/app") && zlib.ends_with("zlib/1"),
        "{app:?} {zlib:?}"
    );
    assert_eq!(zlib.as_os_str().len(), 200 + "/zlib/1".len());
    let mode = |path: &std::path::Path| path.metadata().unwrap().mode() & 0o7777;
    assert_eq!([mode(&app), mode(&app.join("file"))], [0o2770, 0o660]);
    assert_eq!(mode(&zlib.join("file")), 0o644);
}

#[test]
fn what_an_upstream_has_is_reused_and_not_built() {
    let context = with_plain_recipes();
    context.ok("-c config:install_tree:root:[ROOT]/central install zlib");
    context.configure(
        "upstreams",
        "upstreams:\n  central:\n    install_tree: [ROOT]/central\n",
    );
    context.recipe("zlib", "version('2')\nversion('1')");
    context.ok("install app");
    assert!(
        context
            .ok("location -i zlib@1")
            .starts_with("[ROOT]/central/")
    );
    assert!(context.ok("location -i app").starts_with("[ROOT]/store/"));
}

#[test]
fn indexes_go_to_the_misc_cache() {
    let context = with_plain_recipes();
    context
        .configure("config", "config:\n  misc_cache: [ROOT]/misc\n")
        .ok("spec app");
    assert!(context.path("misc").is_dir());
    assert!(!context.path("home/.cache").exists());
}

#[test]
fn a_key_without_effect_is_reported() {
    let context = with_plain_recipes();
    for setting in [
        "concretizer:static_analysis:true",
        "concretizer:error_on_timeout:false",
        "config:url_fetch_method:curl",
    ] {
        let outcome = context.run(&format!("-c {setting} spec zlib"));
        let (keys, _) = setting.rsplit_once(':').unwrap();
        assert!(
            outcome.stderr.contains(&format!("`{keys}` has no effect")),
            "{outcome}"
        );
    }
    assert_eq!(
        context
            .run("-c concretizer:static_analysis:false spec zlib")
            .stderr,
        ""
    );
}

#[test]
fn a_variant_after_the_compiler_gets_todays_spelling() {
    let context = with_old_compilers("");
    context.recipe("hdf5", "version('1')\nvariant('mpi', default=False)");
    context.write("e/spack.yaml", "spack: {specs: [greet, hdf5%gcc+mpi]}\n");
    for command in ["spec hdf5%gcc+mpi", "-e e concretize"] {
        let error = context.fails(command);
        assert!(error.contains("write `hdf5+mpi %gcc`"), "{error}");
    }
}
