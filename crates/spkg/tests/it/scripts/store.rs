use spkg_test::assert_has;

use super::site;
use crate::harness::TestContext;

fn files(context: &TestContext, folder: &str) -> String {
    context.shell(&format!(
        "cd {folder}; find . -name '.sp*' -prune -o ! -type d -print | sort"
    ))
}

#[test]
fn packages_join_and_leave_a_view_beside_other_files() {
    let context = site();
    context.write("v/bin/mine", "").ok("install app tool");
    context.ok("view symlink v app");
    context.ok("view add v tool");
    let all = "./bin/app-2.0\n./bin/base-2.0\n./bin/mine\n./bin/tool-2.0\n";
    assert_eq!(files(&context, "v"), all);
    assert_has(
        &context.ok("view -d no status v tool"),
        &["    tool@2.0~debug", "  [ROOT]/v\n"],
    );
    context.ok("view rm v base");
    assert_eq!(files(&context, "v"), "./bin/mine\n./bin/tool-2.0\n");
    context.ok("view rm --all v");
    assert_eq!(files(&context, "v"), "./bin/mine\n");
    context.fails("view rm --all home");
}

#[test]
fn a_view_remembers_its_projections_and_its_kind_of_link() {
    let context = site();
    context
        .write("p.yaml", "projections:\n  all: '{name}'\n")
        .ok("install app tool");
    context.ok("view -e 'ba.e' copy --projection-file p.yaml v app");
    context.ok("view copy v tool");
    assert_eq!(
        files(&context, "v"),
        "./app/bin/app-2.0\n./tool/bin/tool-2.0\n"
    );
    context.ok("view rm v app");
    assert!(
        context
            .path("v/tool/bin/tool-2.0")
            .symlink_metadata()
            .unwrap()
            .is_file()
    );
}

#[test]
fn a_view_refuses_a_clash_and_an_environments_folder() {
    let context = site();
    let twin = "has_code = False\nversion('1')\ndef install(self, spec, prefix):\n    mkdirp(prefix.bin)\n    touch(prefix.bin.join('tool-2.0'))";
    context.recipe("twin", twin).ok("install tool twin base");
    context.ok("view add v tool");
    assert_has(
        &context.fails("view add v twin"),
        &["tool-2.0", "--ignore-conflicts"],
    );
    context.ok("view add -i v twin");
    context.ok("view add v base");
    assert_has(&context.shell("readlink v/bin/tool-2.0"), &["/tool-2.0-"]);
    context
        .write("e/spack.yaml", "spack: {specs: [base], view: ../w}")
        .ok("-e e install");
    assert_has(
        &context.fails("view add w tool"),
        &["a view of the environment"],
    );
}

#[test]
fn a_deprecated_prefix_leads_to_its_replacement_even_after_a_reindex() {
    let context = site();
    context.ok("install app ^base@1.0");
    let old = context.ok("location -i base").trim().replace("[ROOT]/", "");
    context.fails("deprecate -y base@1.0 base@2.0");
    context.fails("deprecate -y base app");
    context.ok("deprecate -y -i base@1.0 base@2.0+debug");
    assert_eq!(files(&context, &old), "./bin/base-2.0\n");
    context.ok("install --fresh base@2.0~debug");
    context.ok("deprecate -y base@2.0+debug base@2.0~debug");
    context.shell("rm store/.spack-db/index.json; spkg reindex");
    let target = context.shell(&format!("readlink {old}"));
    assert_eq!(target, context.ok("location -i base"));
    assert_eq!(
        context.ok("find --only-deprecated --format {version}"),
        "1.0\n2.0\n"
    );
    context.ok("gc -y");
    assert_eq!(files(&context, &old), "./bin/base-2.0\n");
}

#[test]
fn dev_build_builds_in_the_users_folder() {
    let context = site();
    let recipe = "version('1', sha256='0' * 64)\nurl = 'file:///none-1.tgz'\ndepends_on('base')\n\
        phases = ['build', 'install']\n\
        def patch(self):\n    touch('patched')\n\
        def build(self, spec, prefix):\n    touch('built')\n\
        def install(self, spec, prefix):\n    install('built', prefix)";
    context.recipe("mine", recipe).write("src/main.c", "");
    assert_eq!(context.run("dev-build -d src mine").status, Some(2));
    context.ok("dev-build -d src --skip-patch --before install mine@1");
    assert!(context.path("src/built").exists() && !context.path("src/patched").exists());
    assert_eq!(context.ok("find --format {name}"), "base\n");
    context.write("e/spack.yaml", "spack: {}");
    let output = context.shell("cd src; spkg -e ../e dev-build -q --drop-in env mine@1");
    assert_has(&output, &["CMAKE_PREFIX_PATH="]);
    assert_has(&context.ok("find -v mine"), &["dev_path=[ROOT]/src"]);
    assert!(context.path("src/patched").exists());
}

#[test]
fn destroying_a_mirror_spares_other_files() {
    let context = site();
    context.ok("install tool");
    context.ok("buildcache push --unsigned ./m tool");
    context.shell("mkdir -p m/x m/_source-cache; touch m/_source-cache/a; ln -s ../_source-cache/a m/x/x-1.tgz");
    context.write("m/notes/mine", "").ok("mirror add mine ./m");
    assert_has(
        &context.run("mirror destroy -m mine").stderr,
        &["other files"],
    );
    assert_eq!(context.shell("find m | sort"), "m\nm/notes\nm/notes/mine\n");
    context.ok("buildcache push --unsigned ./n tool");
    context.ok("mirror destroy --mirror-url file://[ROOT]/n");
    assert!(!context.path("n").exists());
}

#[test]
fn signing_keys_are_listed_as_gnupg_lists_them() {
    let context = site();
    context.ok("gpg init -y");
    context.ok("gpg create Ann ann@example.org");
    let filtered = context.shell("spkg gpg list --signing | awk 'f {print $1; f=0} /^sec /{f=1}'");
    assert_eq!(
        (filtered.len(), &filtered),
        (41, &context.ok("gpg list --fmt fpr"))
    );
    assert_has(
        &context.ok("gpg list -f colons"),
        &[&format!("fpr:::::::::{}:", filtered.trim())],
    );
}

#[test]
fn compilers_in_binary_caches_are_listed_on_request() {
    let context = site();
    let compiler = "has_code = False\nversion('9')\ntags = ['compiler']\nprovides('c')\n\
        def install(self, spec, prefix):\n    touch(prefix.cc)";
    let external = "{spec: mycc@1, prefix: /usr, extra_attributes: {compilers: {c: /usr/bin/cc}}}";
    context.configure(
        "packages",
        &format!("packages: {{mycc: {{externals: [{external}]}}}}"),
    );
    context.recipe("mycc", compiler).ok("install mycc@9");
    context.ok("buildcache push --unsigned --update-index ./m mycc");
    context.ok("mirror add --unsigned m ./m");
    context.ok("uninstall -y mycc@9");
    assert_eq!(context.ok("compiler list"), "mycc@1\n");
    assert_eq!(context.ok("compilers --remote"), "mycc@1\nmycc@9\n");
    assert_has(&context.ok("compiler info --remote mycc"), &["[b]  mycc@9"]);
}
