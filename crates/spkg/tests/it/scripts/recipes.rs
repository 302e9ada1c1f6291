use spkg_test::assert_has;

use super::site;

#[test]
fn only_what_is_not_a_default_is_highlighted() {
    let context = site();
    let tree = context.ok("--color always spec --non-defaults app@1.0 mode=b ^base+debug");
    let marked = tree.split("\x1b[4m\x1b[91m").skip(1);
    let marked: Vec<_> = marked
        .filter_map(|rest| rest.split('\x1b').next())
        .collect();
    assert_eq!(marked, ["@1.0", "mode=b", "+debug"]);
    assert_eq!(
        context.ok("spec --non-defaults app@1.0"),
        context.ok("spec app@1.0")
    );
    context.write("e/spack.yaml", "spack: {specs: [tool+debug]}");
    assert_has(
        &context.ok("--color always -e e concretize --non-defaults"),
        &["\x1b[91m+debug"],
    );
}

#[test]
fn tags_and_their_packages_are_listed() {
    let context = site();
    assert_eq!(context.ok("tags"), "    core\n    science\n\n");
    assert_eq!(
        context.ok("tags core odd"),
        "    app\n    base\n\n    None\n\n\n"
    );
    context.ok("install base");
    assert_eq!(context.ok("tags -i"), "    core\n\n");
}

#[test]
fn maintainers_are_listed_both_ways() {
    let context = site();
    assert_eq!(context.ok("maintainers app base"), "Ann\nbob\n");
    assert_eq!(context.ok("maintainers --by-user ann"), "app\nbase\n");
    assert_eq!(
        context.ok("maintainers --all"),
        "app: Ann\nbase: Ann, bob\n"
    );
    assert_eq!(context.ok("maintainers --unmaintained"), "plugin\ntool\n");
    assert_eq!(context.fails("maintainers tool"), "");
}

#[test]
fn extensions_are_those_that_extend_and_not_all_dependents() {
    let context = site();
    assert_eq!(context.ok("extensions"), "    base\n");
    context.ok("install app plugin");
    assert_eq!(context.ok("extensions -s packages base"), "plugin\n");
    assert!(
        context
            .ok("extensions -s installed base")
            .ends_with("-\nplugin@2.0\n")
    );
    assert_has(&context.fails("extensions app"), &["not an extendable"]);
}

#[test]
fn a_patch_is_found_by_its_checksum() {
    let context = site();
    let checksum = "ab".repeat(32);
    let patch = format!("patch('https://example.org/fix.patch', sha256='{checksum}')");
    context.recipe(
        "user",
        &format!("version('1')\ndepends_on('base', patches=[{patch}])"),
    );
    assert_eq!(
        context.ok("resource list --only-hashes"),
        format!("{checksum}\n")
    );
    let shown = context.ok("resource show abab");
    assert_has(
        &shown,
        &[
            "url:        https://example.org/fix.patch\n    applies to: builtin.base\n    patched by: builtin.user\n",
        ],
    );
    assert_has(&context.fails("resource show cd"), &["matches 0 patches"]);
}

#[test]
fn a_log_is_reduced_to_its_errors_and_warnings() {
    let context = site();
    context.write(
        "log",
        "a\r\nb\r\nx.c:1: error: no\r\nc\r\nd\r\ne\r\nx.c:2: warning: hm\r\nf",
    );
    let errors = "1 errors\n-- lines 2 to 4 --\n  b\n> x.c:1: error: no\n  c\n";
    assert_eq!(context.ok("log-parse -c 1 log"), errors);
    let warnings = "1 warnings\n-- lines 7 to 8 --\n> x.c:2: warning: hm\n  f\n";
    assert_eq!(
        context.shell("spkg log-parse --show warnings -c 0 -t 1 - < log"),
        warnings
    );
}

#[test]
fn an_address_gives_a_name_and_a_version() {
    let parsed = site().ok("url parse https://example.org/pub/my-lib-1.2.3.tar.gz");
    assert_eq!(parsed, "    name:    my-lib\n    version: 1.2.3\n");
}

#[test]
fn the_addresses_of_all_recipes_are_surveyed() {
    let context = crate::harness::TestContext::new();
    let (good, odd) = (
        "https://example.org/good-1.2.tgz",
        "http://example.org/other-9.tgz",
    );
    let md5 = "0".repeat(32);
    context
        .recipe("py-good", &format!("url = '{good}'\nversion('1.2', sha256='{md5}{md5}')"))
        .recipe(
            "odd",
            &format!("version('1', md5='{md5}', url='{odd}')\nresource(name='r', git='file:///r', tag='v1')"),
        );
    for (option, expected) in [("-n", odd), ("-v", odd), ("-N", good), ("-V", good)] {
        assert_eq!(context.ok(&format!("url list {option}")).trim(), expected);
    }
    assert_eq!(context.ok("url list"), format!("{odd}\n{good}\n"));
    assert_has(
        &context.ok("url summary"),
        &["Names correctly parsed:       1/   2 (50.00%)"],
    );
    let table = context.ok("url stats --show-issues");
    let words = Vec::from_iter(table.split_whitespace()).join(" ");
    assert_has(
        &words,
        &[
            "tag 0 0.0% 1 100.0%",
            "sha256 1 ",
            &format!("md5 hashes odd {odd}"),
        ],
    );
}

#[test]
fn info_names_the_tests_of_a_package() {
    let context = site();
    let methods = "version('1')\ninstall_time_test_callbacks = ['verify', 'absent']\n\
                   def verify(self): pass\ndef test_runs(self): pass";
    let shown = context.recipe("tried", methods).ok("info --tests tried");
    assert_has(
        &shown,
        &[
            "Install Phase Test Methods:\n    verify\n",
            "    Tried.test_runs\n",
        ],
    );
}

#[test]
fn restaging_drops_the_changes_made_in_a_stage() {
    let context = site();
    context.write("src-1/greeting", "hello\n");
    let sum = context.shell("tar czf src-1.tgz src-1; sha256sum src-1.tgz");
    let source = format!(
        "url = 'file://[ROOT]/src-1.tgz'\nversion('1', sha256='{}')",
        &sum[..64]
    );
    context.recipe("src", &source).ok("stage src");
    let greeting = "\"$(spkg location src)/greeting\"";
    context.shell(&format!("echo changed > {greeting}; spkg restage src"));
    assert_eq!(context.shell(&format!("cat {greeting}")), "hello\n");
}

#[test]
fn a_list_of_packages_can_be_kept_in_a_file() {
    let context = site();
    assert_eq!(context.ok("list --update names p"), "");
    assert_eq!(context.read("names"), "app\nplugin\n");
}

#[test]
fn a_new_repository_can_keep_its_recipes_in_another_folder() {
    let context = site();
    context.fails("repo create -d ../up r mine");
    context.ok("repo create -d recipes r mine");
    let recipe = "from spack.package import *\nclass Extra(Package):\n    version('1')\n";
    context.write("r/spack_repo/mine/recipes/extra/package.py", recipe);
    context.ok("repo add r/spack_repo/mine");
    assert_eq!(context.ok("versions extra").trim(), "1");
}

#[test]
fn info_names_the_phases_of_a_build() {
    let context = site();
    context.recipe("steps", "version('1')\nphases = ['edit', 'install']");
    assert_has(
        &context.ok("info --phases steps"),
        &["Phases:\n    edit    install\n"],
    );
    assert_has(
        &context.ok("info --phases app"),
        &["Phases:\n    install\n"],
    );
}
