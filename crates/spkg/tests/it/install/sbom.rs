//! Software bills of materials.

use serde_json::{Value, json};

use super::support::assert_has;
use crate::harness::TestContext;

const PATCH: &str = "--- a/greeting\n+++ b/greeting\n@@ -1 +1 @@\n-hello\n+howdy\n";

/// `app` links `hello`, which has an archive and a patch, and is built with `tool`. Returns the
/// archive's checksum.
fn site(context: &TestContext) -> String {
    let directives = "version('1.0', sha256='[SUM]')\nlicense('mit or BSD')\npatch('howdy.patch')";
    let needs = "has_code = False\nversion('1.0')\ndepends_on('hello')\ndepends_on('tool', type='build')\n\
                 supplier = 'Organization: The site'";
    context
        .write("repo/spack_repo/builtin/packages/hello/howdy.patch", PATCH)
        .package("tool", &[], "")
        .package_with("app", needs, "")
        .package_from_archive("hello", "hello\n", directives)
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn in_prefix(context: &TestContext, name: &str) -> Value {
    parsed(&context.read(context.location(name).join(".spack/sbom/spdx-2.3.json")))
}

fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    let mut entries = list.as_array().unwrap().iter();
    entries.find(|entry| entry["name"] == name).unwrap()
}

#[test]
fn a_prefix_lists_its_dependencies_as_they_were_built() {
    let context = TestContext::new();
    let sum = site(&context);
    context.ok("install hello");
    let recipe = "repo/spack_repo/builtin/packages/hello/package.py";
    context.write(recipe, &context.read(recipe).replace("mit or BSD", "Zlib"));
    context.ok("install app");

    let document = in_prefix(&context, "app");
    assert_eq!(document["packages"].as_array().unwrap().len(), 3);
    assert_eq!(
        document["packages"][0]["supplier"],
        "Organization: The site"
    );
    let hello = named(&document["packages"], "hello");
    assert_eq!(hello["licenseDeclared"], "MIT OR LicenseRef-BSD");
    assert_eq!(
        hello["checksums"],
        json!([{"algorithm": "SHA256", "checksumValue": sum}])
    );
    assert_eq!(hello["downloadLocation"], "NOASSERTION");
    assert_eq!(
        document["hasExtractedLicensingInfos"][0]["licenseId"],
        "LicenseRef-BSD"
    );
    let relations = document["relationships"].to_string();
    assert_has(
        &relations,
        &["DESCRIBES", "DEPENDS_ON", "BUILD_DEPENDENCY_OF"],
    );
    context.ok("verify manifest --all");
}

#[test]
fn a_prefix_that_was_not_built_here_has_a_document_too() {
    let context = TestContext::new();
    site(&context);
    context.ok("install hello");
    let built = in_prefix(&context, "hello");
    context.ok("mirror add --unsigned cache [ROOT]/cache");
    context.ok("buildcache push --update-index cache hello");
    context.ok("uninstall -y hello");
    context.ok("install --cache-only hello");
    assert_eq!(in_prefix(&context, "hello"), built);
    context.ok("install --fake tool");
    assert_eq!(in_prefix(&context, "tool")["packages"][0]["name"], "tool");
}

#[test]
fn an_environment_has_one_document_with_patches_in_either_standard() {
    let context = TestContext::new();
    let sum = site(&context);
    let patch_sum = &context.shell("sha256sum repo/*/*/*/hello/howdy.patch")[..64];
    context.write(
        "e/spack.yaml",
        "spack: {specs: [app, hello], view: false}\n",
    );
    assert_has(&context.fails("-e e sbom"), &["spkg concretize"]);
    context.ok("-e e concretize");

    let spdx = parsed(&context.ok("-e e sbom"));
    assert_eq!(spdx["packages"].as_array().unwrap().len(), 4);
    assert_eq!(
        named(&spdx["packages"], "howdy.patch")["checksums"][0]["checksumValue"],
        patch_sum
    );
    assert_eq!(
        spdx["relationships"]
            .to_string()
            .matches("DESCRIBES")
            .count(),
        2
    );

    let cyclonedx = parsed(&context.ok("-e e sbom --format cyclonedx"));
    let hello = named(&cyclonedx["components"], "hello");
    assert_eq!(
        hello["purl"],
        format!("pkg:generic/hello@1.0?checksum=sha256:{sum}")
    );
    assert_eq!(hello["components"][0]["hashes"][0]["content"], patch_sum);
    assert_eq!(hello["scope"], "required");
    assert_eq!(named(&cyclonedx["components"], "tool")["scope"], "excluded");
}

#[test]
fn a_document_holds_no_credentials_and_says_when_nothing_is_installed() {
    let context = TestContext::new();
    let commit = "1".repeat(40);
    let source =
        format!("git = 'https://me:made-up@a.example/b.git'\nversion('1.0', commit='{commit}')");
    context.package_with("private", &source, "");
    let outcome = context.run("sbom private");
    assert_has(&outcome.stderr, &["is not installed"]);
    assert_has(
        &outcome.stdout,
        &[&format!("git+https://a.example/b.git@{commit}")],
    );
    assert!(!outcome.stdout.contains("made-up"), "{outcome}");
}

#[test]
fn an_address_that_spdx_does_not_admit_is_given_in_words() {
    let context = TestContext::new();
    for url in ["s3://bucket/a-1.0.tgz", "http://10.0.0.1:80/a-1.0.tgz"] {
        context.package_with("a", &format!("version('1.0', url='{url}')"), "");
        let package = &parsed(&context.ok("sbom a"))["packages"][0];
        assert_eq!(package["downloadLocation"], "NOASSERTION");
        assert_eq!(package["sourceInfo"], format!("Downloaded from {url}"));
    }
}
