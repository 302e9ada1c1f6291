//! Generated pipelines, and their jobs.

mod generating;
mod running;

use serde_json::Value;
use spkg_config::yaml;

use crate::harness::TestContext;

const GENERATE: &str = "-e ./env ci generate --output-file out/pipeline.yml --artifacts-root out";

/// The environment `env`, with `hello`, its library `greet`, its build tool `helper`, and `more`
/// in its manifest.
fn project(more: &str) -> TestContext {
    let context = crate::caches::site();
    context.ok("mirror remove site");
    let mirrors = "mirrors: {buildcache-destination: '[ROOT]/cache'}";
    let manifest = format!("spack:\n  specs: [hello]\n  view: false\n  {mirrors}\n{more}");
    context.write("env/spack.yaml", &manifest);
    context
}

fn generate(context: &TestContext, options: &str) -> Value {
    context.ok(&format!("{GENERATE} {options}"));
    yaml::read(&context.path("out/pipeline.yml"))
        .unwrap()
        .to_json()
}

/// The jobs, with a build under the name of its package.
fn jobs(pipeline: &Value) -> Vec<(&str, &Value)> {
    let all = pipeline.as_object().unwrap().iter();
    let jobs = all.filter(|(_, job)| job.get("script").is_some());
    jobs.map(|(name, job)| (name.split('@').next().unwrap(), job))
        .collect()
}

fn names(pipeline: &Value) -> Vec<&str> {
    jobs(pipeline).into_iter().map(|(name, _)| name).collect()
}

fn job<'a>(pipeline: &'a Value, name: &str) -> &'a Value {
    jobs(pipeline)
        .into_iter()
        .find(|it| it.0 == name)
        .unwrap()
        .1
}
