//! What a pipeline's file says.

use serde_json::{Value, json};
use spkg_test::assert_has;
use spkg_test::server::{Server, response};

use super::{GENERATE, generate, job, names, project};

fn needs<'a>(pipeline: &'a Value, name: &str) -> Vec<&'a str> {
    let needs = job(pipeline, name)["needs"].as_array().unwrap().iter();
    let mut needs = Vec::from_iter(needs.flat_map(|it| it["job"].as_str()?.split('@').next()));
    needs.sort_unstable();
    needs
}

#[test]
fn a_job_waits_for_what_lies_below_a_cached_dependency() {
    let context =
        project("  cdash: {build-group: Nightly}\n").with_variable("CI_JOB_NAME", "parent");
    context.recipe("top", "has_code = False\nversion('1')\ndepends_on('hello')");
    context.ok("-e ./env add top");
    let pipeline = generate(&context, "");
    assert_eq!(needs(&pipeline, "top"), ["hello", "parent"]);
    assert_eq!(needs(&pipeline, "hello"), ["greet", "helper", "parent"]);
    assert_eq!(
        pipeline["stages"],
        json!([
            "stage-0",
            "stage-1",
            "stage-2",
            "stage-wait",
            "stage-rebuild-index"
        ])
    );
    let hash = job(&pipeline, "top")["variables"]["SPACK_JOB_SPEC_DAG_HASH"]
        .as_str()
        .unwrap();
    assert!(pipeline.get(format!("top@1 /{hash} Nightly")).is_some());

    context.ok("-e ./env install hello");
    context.ok("-e ./env buildcache push --only package buildcache-destination hello");
    let pipeline = generate(&context, "");
    assert_eq!(needs(&pipeline, "top"), ["greet", "helper", "parent"]);
    assert_eq!(job(&pipeline, "top")["stage"], "stage-1");
    for options in ["--check-index-only", "--no-prune-dag"] {
        assert!(names(&generate(&context, options)).contains(&"hello"));
    }
}

#[test]
fn rules_merge_from_the_bottom_up() {
    let context = project(
        "  include: [../site.yaml]
  ci:
    rebuild-index: false
    pipeline-gen:
    - build-job-remove: {tags: [small], 'image:': null}
    - submapping:
      - {match: [hello], build-job: {tags: [upper]}}
      - {match: [greet@:0.1, hello@1], build-job: {tags: [lower], variables: {SIZE: 1.10}}}
    - match_behavior: merge
      submapping:
      - {match: [helper], build-job: {tags: [upper]}}
      - {match: [helper], build-job: {'script:': ['cd {env_dir}'], retry: {max: 1}}}
    - build-job:
        before_script-: [[two, 'three: 3']]
",
    )
    .with_variable("SPACK_PIPELINE_TYPE", "spack_pull_request");
    let site = "ci: {pipeline-gen: [{any-job: {image: x, tags: [small, protected], before_script: [one]}}]}";
    context.write("site.yaml", site);
    let pipeline = generate(&context, "");
    assert_eq!(names(&pipeline), ["greet", "hello", "helper"]);
    let [greet, hello, helper] = ["greet", "hello", "helper"].map(|it| job(&pipeline, it));
    assert_eq!(greet["tags"], json!(["public"]));
    assert_eq!(greet["before_script"], json!(["one", "two", "three: 3"]));
    assert_eq!(greet.get("image"), None);
    assert_eq!(hello["tags"], json!(["lower", "public"]));
    assert_eq!(hello["variables"]["SIZE"], "1.10");
    assert_eq!(helper["tags"], json!(["upper", "public"]));
    assert_eq!(helper["script"], json!(["cd out/concrete_environment"]));
    assert_eq!(helper["retry"]["max"], 1);
    assert_has(
        &context.read("out/concrete_environment/spack.yaml"),
        &["../../site.yaml"],
    );
}

#[test]
fn a_service_adds_attributes_and_may_fail() {
    let server = Server::answering(
        |request| match request.target().contains("spec=hello%401.0") {
            true => response(
                "200 OK",
                br#"{"variables": {"CORES": "8"}, "script": ["unwanted"]}"#,
            ),
            false => response("400 No", b""),
        },
    );
    let service = format!("{{endpoint: '{}/ask', allow: [variables]}}", server.url);
    let context = project(&format!(
        "  ci: {{pipeline-gen: [dynamic-mapping: {service}]}}\n"
    ));
    assert_has(
        &context.run(GENERATE).stderr,
        &["gave no attributes for 2 jobs"],
    );
    let pipeline = generate(&context, "");
    assert_eq!(job(&pipeline, "hello")["variables"]["CORES"], "8");
    assert!(!pipeline.to_string().contains("unwanted"));
}

#[test]
fn only_what_the_last_commit_affects_is_built() {
    let context = project("");
    context.recipe("apart", "has_code = False\nversion('1')");
    context.ok("-e ./env add apart");
    let commit =
        "git add repo env/spack.yaml; git -c user.name=a -c user.email=a@a.invalid commit -qm x";
    let recipe = "repo/spack_repo/builtin/packages/greet/package.py";
    context.shell(&format!(
        "git init -q; {commit}; echo >> {recipe}; {commit}"
    ));
    let pipeline = generate(&context, "--prune-unaffected");
    assert_eq!(names(&pipeline)[..3], ["greet", "hello", "helper"]);
    let context = context.with_variable("SPACK_PRUNE_UNTOUCHED_DEPENDENT_DEPTH", "0");
    assert_eq!(
        names(&generate(&context, "--prune-unaffected"))[..2],
        ["greet", "rebuild-index"]
    );
}

#[test]
fn mistakes_are_refused_and_a_projects_own_pipeline_stays() {
    let context = project("");
    context.write(".gitlab-ci.yml", "mine: {script: [make]}\n");
    assert_has(&context.fails("-e ./env ci generate"), &["--output-file"]);
    assert_has(&context.read(".gitlab-ci.yml"), &["mine"]);
    let outside = context.fails("-e ./env ci generate --output-file x --artifacts-root ../up");
    assert_has(&outside, &["no artifacts from outside"]);
    context.configure("ci", "ci: {pipeline-gen: [built-job: {}]}");
    assert_has(&context.fails(GENERATE), &["ci.yaml:1", "build-job"]);
    context.configure("ci", "ci: {}");
    context.ok("-e ./env mirror remove buildcache-destination");
    assert_has(
        &context.fails(GENERATE),
        &["named `buildcache-destination`"],
    );
}
