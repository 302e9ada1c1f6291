//! The jobs of a pipeline, run by a shell as GitLab would run them, and by gitlab-ci-local.

use serde_json::Value;
use spkg_test::assert_has;
use spkg_test::server::{Server, response};

use super::{GENERATE, generate, job, names, project};
use crate::harness::{Outcome, TestContext};
use crate::remote_caches::real_servers::in_own_network;

/// Where `.ci/run` puts it, with a Node.js that is new enough.
const GITLAB_CI_LOCAL: &str = "/opt/gitlab-ci-local/bin";

/// Runs a job with an empty store.
fn run(context: &TestContext, pipeline: &Value, name: &str) -> Outcome {
    context.shell("rm -rf store");
    let (job, mut shell) = (job(pipeline, name), context.program("sh"));
    for variables in [&pipeline["variables"], &job["variables"]] {
        let variables = variables.as_object().into_iter().flatten();
        shell.envs(variables.map(|(name, value)| (name, value.as_str().unwrap())));
    }
    let script = job["script"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(Value::as_str);
    context.outcome(shell.args(["-ec", &Vec::from_iter(script).join("\n")]))
}

fn run_all(context: &TestContext, pipeline: &Value) {
    for name in ["greet", "helper", "hello", "rebuild-index"] {
        let outcome = run(context, pipeline, name);
        assert_eq!(outcome.status, Some(0), "{outcome}");
    }
}

fn assert_installs_from_the_cache(context: &TestContext) {
    crate::caches::move_store(context);
    context.ok("-e ./env install --cache-only");
    assert_has(
        &context.shell("$(spkg location -i hello)/bin/hello"),
        &["[ROOT]/new/"],
    );
}

#[test]
fn jobs_fill_the_cache_with_the_pipelines_key_and_list_what_to_copy() {
    let context = project("");
    let key = context
        .shell("spkg gpg export --secret key; base64 key; rm -r key home/.local/share/spkg/keys");
    let context = context
        .with_variable("SPACK_REQUIRE_SIGNING", "true")
        .with_variable("SPACK_COPY_BUILDCACHE", "file://[ROOT]/copy");
    let pipeline = generate(&context, "");
    assert_has(
        &run(&context, &pipeline, "greet").stderr,
        &["one signing key"],
    );
    let context = context.with_variable("SPACK_SIGNING_KEY", &key);
    assert_has(
        &run(&context, &pipeline, "hello").stderr,
        &["greet", "cache"],
    );
    run_all(&context, &pipeline);
    assert_has(
        &run(&context, &pipeline, "hello").stderr,
        &["has hello@1.0"],
    );
    let copied = context.run("buildcache sync --manifest-glob 'o*/specs_to_copy/*.json'");
    assert_has(&copied.stderr, &["Copied 3 specs"]);
    context.ok("buildcache check -m ./copy greet helper hello");
    assert_has(
        &context.run("-e ./env ci rebuild-index").stderr,
        &["lists 3 specs"],
    );
    assert_eq!(names(&generate(&context, "")), ["no-specs-to-rebuild"]);
    context.shell("mkdir -p store");
    assert_installs_from_the_cache(&context);
}

#[test]
fn what_may_not_be_redistributed_is_built_by_those_who_need_it() {
    let context = project("");
    context.shell("echo '    redistribute(binary=False)' >> repo/spack_repo/builtin/packages/helper/package.py");
    run_all(&context, &generate(&context, ""));
    assert_eq!(
        context.shell("ls cache/v3/manifests/spec"),
        "greet\nhello\n"
    );
    assert_eq!(names(&generate(&context, "")), ["no-specs-to-rebuild"]);
}

#[test]
fn a_failed_test_is_reported_and_does_not_fail_its_job() {
    let rule = "{build-job: {'script:': ['spkg -D {env_dir} ci rebuild --tests --timeout 300']}}";
    let context = project(&format!(
        "  ci: {{broken-tests-packages: [greet], pipeline-gen: [{rule}]}}\n"
    ));
    let test = r"\n    def test_it(self):\n        raise ValueError(6 * 7)\n";
    context.shell(&format!(
        "printf '{test}' >> repo/spack_repo/builtin/packages/helper/package.py"
    ));
    let pipeline = generate(&context, "");
    let outcome = run(&context, &pipeline, "helper");
    assert_eq!(outcome.status, Some(0), "{outcome}");
    assert_has(
        &outcome.stderr,
        &["Pushed helper", "the tests of 1 package failed"],
    );
    assert_has(
        &context.read("out/tests/ci-test-results.xml"),
        &["<failure", "42"],
    );
    assert_has(
        &run(&context, &pipeline, "greet").stderr,
        &["Skipped the tests"],
    );
}

#[test]
fn a_failed_build_is_listed_as_broken_and_can_be_repeated() {
    let context = project("  include: [site.yaml]\n  ci: {broken-specs-url: '[ROOT]/broken'}\n")
        .with_variable("SPACK_PIPELINE_TYPE", "spack_protected_branch")
        .with_variable("GITLAB_PRIVATE_TOKEN", "made-up-token")
        .with_variable("CI_JOB_URL", "https://gitlab.invalid/a/b/-/jobs/7");
    let work = "def install(self, spec, prefix):\n    print('at work')\n    open('[ROOT]/mended')\n    touch(prefix.x)";
    context.recipe("helper", &format!("has_code = False\nversion('1')\n{work}"));
    context.write("env/site.yaml", "config: {build_jobs: 1}");
    context.shell(
        "git init -q; git add env; git -c user.name=a -c user.email=a@a.invalid commit -qm x",
    );
    let pipeline = generate(&context, "");
    let failed = run(&context, &pipeline, "helper");
    assert_eq!(failed.status, Some(1), "{failed}");
    assert_has(
        &failed.stderr,
        &["reproduce-build https://gitlab.invalid/a/b/-/jobs/7"],
    );
    assert_has(&context.shell("gzip -dc out/logs/*.gz"), &["at work"]);
    assert_has(&context.fails(GENERATE), &["helper@1", "jobs/7"]);

    context.shell("mkdir -p saved/out; cp -r out/logs out/reproduction saved/out; cd saved; python3 -m zipfile -c ../artifacts.zip out");
    let archive = fs_err::read(context.path("artifacts.zip")).unwrap();
    let storage = Server::answering(move |_| response("200 OK", &archive));
    let moved = format!("302 Found\r\nLocation: {}/zip", storage.url);
    let gitlab = Server::answering(move |_| response(&moved, b""));
    let reproduce = format!("ci reproduce-build {}/a/b/-/jobs/7", gitlab.url);
    assert_has(
        &context.fails(&format!("{reproduce} --autostart")),
        &["mended"],
    );
    assert_has(
        &gitlab.requests()[0],
        &[
            "/api/v4/projects/a%2Fb/jobs/7/artifacts",
            "Bearer made-up-token",
        ],
    );
    assert!(!storage.requests()[0].contains("made-up-token"));
    assert_has(&context.fails(&reproduce), &["is not empty"]);
    context
        .write("mended", "")
        .shell("ci_reproduction/reproducer.sh; spkg find helper");

    assert_eq!(run(&context, &pipeline, "helper").status, Some(0));
    assert_eq!(names(&generate(&context, ""))[..2], ["greet", "hello"]);
}

#[test]
#[ignore = "needs root and gitlab-ci-local"]
fn the_guides_pipeline_runs_under_gitlab_ci_local() {
    in_own_network(|| {
        let context = project("");
        let guide = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../docs/guides/pipelines.md"
        );
        let guide = fs_err::read_to_string(guide).unwrap();
        let parent = guide
            .split("```yaml\n")
            .find(|it| it.starts_with("# .gitlab-ci.yml"));
        context.write(
            "env/.gitlab-ci.yml",
            parent.unwrap().split("```").next().unwrap(),
        );
        context.shell("cd env; git init -q; git add .; git -c user.name=a -c user.email=a@a.invalid commit -qm x");
        // It gives a child pipeline no artifacts, so the jobs share a checkout. Each has its own store.
        context.configure(
            "config",
            "config: {install_tree: {root: '[ROOT]/store/$SPACK_JOB_SPEC_DAG_HASH'}}",
        );
        let pipeline = || {
            context.shell(&format!(
                "cd env; PATH={GITLAB_CI_LOCAL}:$PATH gitlab-ci-local 2>&1"
            ))
        };
        assert_has(
            &pipeline(),
            &[
                "builds 3 specs",
                "Pushed hello@1.0",
                "The index lists 3 specs",
            ],
        );
        assert_has(
            &pipeline(),
            &["builds 0 specs", "There is nothing to build"],
        );
        assert_installs_from_the_cache(&context);
    });
}
