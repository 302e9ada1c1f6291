//! Definitions of container images.

use spkg_test::assert_has;

use crate::harness::TestContext;

const MANIFEST: &str = r#"spack:
  specs: [hello]
  include: [site.yaml]
  env_vars: {set: {NOTE: "it's $HOME \\ `x`"}}
  modules: {default: {enable: [tcl]}}
  container:
    images: {os: 'ubuntu:24.04', spack: develop}
    os_packages: {final: [libgomp1]}
    labels: {costs: 'a "$5" note'}
    singularity: {runscript: 'exec hello "$@"'}
"#;

fn project() -> TestContext {
    let context = crate::caches::site();
    context
        .write("spack.yaml", MANIFEST)
        .write("site.yaml", "config: {build_jobs: 1}");
    context
}

/// A shell stands in for the builder, and a folder of the test for `/opt`.
#[test]
fn the_commands_of_a_dockerfile_install_the_environment() {
    let context = project();
    let file = context.ok("containerize");
    assert_has(
        &file,
        &[
            "FROM ubuntu:24.04 AS bootstrap\nRUN apt-get update && ",
            r#"COPY ["site.yaml", "/opt/spack-environment/site.yaml"]"#,
            "install --yes libgomp1",
            r#"LABEL "costs"="a \"\$5\" note""#,
        ],
    );
    let stage = file
        .split("\nFROM ")
        .find(|it| it.starts_with("bootstrap AS builder"));
    let stage = stage
        .unwrap()
        .replace("\\\n", "")
        .replace("/opt/", &context.expand("[ROOT]/opt/"));
    context.write("opt/spack-environment/site.yaml", "config: {build_jobs: 1}");
    for command in stage.lines().filter_map(|it| it.strip_prefix("RUN ")) {
        context.shell(command);
    }
    let said = context.shell(". opt/spack-environment/activate.sh; hello; ls opt/software/*");
    assert_has(&said, &["[ROOT]/opt/software/", "hello-1.0"]);
    assert!(!said.contains("helper"), "{said}");
    let manifest = context.read("opt/spack-environment/spack.yaml");
    assert_has(&manifest, &[r"it's $HOME \ `x`"]);
    assert!(!manifest.contains("container") && !manifest.contains("modules"));
}

#[test]
fn formats_stages_and_templates_are_chosen() {
    let context = project();
    assert_has(&context.ok("containerize --list-os"), &["rockylinux:9\n"]);
    assert!(
        !context
            .ok("containerize --last-stage bootstrap")
            .contains("builder")
    );
    assert!(
        !context
            .ok("containerize --last-stage build")
            .contains("ENTRYPOINT")
    );
    assert_has(
        &context.ok("-c container:format:singularity containerize"),
        &[
            "From: ubuntu:24.04\nStage: build",
            "    spkg /usr/local/bin/spkg\n",
            "%runscript\nexec hello \"$@\"\n",
        ],
    );
    context.write(
        "templates/own",
        "{% extends 'container/Dockerfile' %}\n{% block final_stage %}\nRUN ls {{ paths.view }}\n{{ super() }}\n{% endblock %}",
    );
    let own = context
        .ok("-c 'config:template_dirs:[[ROOT]/templates]' -c container:template:own containerize");
    assert_has(&own, &["RUN ls /opt/views/view\n", "libgomp1"]);
}

#[test]
fn what_no_image_can_be_made_of_is_refused() {
    let context = TestContext::new();
    context.write("site.yaml", "{}");
    for (content, reason) in [
        ("container: {images: {os: 'alpine:3'}}", "--list-os"),
        (
            "container: {images: {build: a}}",
            "both `build` and `final`",
        ),
        (
            "container: {images: {build: a, final: b}, os_packages: {final: [x]}}",
            "needs a `command`",
        ),
        ("container: {template: absent}", "template_dirs"),
        ("include: [../site.yaml]", "cannot reach `../site.yaml`"),
        (
            "mirrors: {m: 'https://me:made-up@cache.invalid'}",
            "would stay in the image",
        ),
    ] {
        context.write(
            "env/spack.yaml",
            &format!("spack: {{specs: [], {content}}}"),
        );
        assert_has(&context.fails("-e ./env containerize"), &[reason]);
    }
}
