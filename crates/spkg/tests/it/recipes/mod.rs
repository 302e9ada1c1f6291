//! Recipes: the commands that show them, their index, repositories, generations and detection.

mod commands;
mod detection;
mod generations;
mod index;
mod plain_calls;
mod repositories;
mod short_checks;

use crate::harness::TestContext;

/// The words of a command's output.
fn words(context: &TestContext, arguments: &str) -> Vec<String> {
    let output = context.ok(arguments);
    output.split_whitespace().map(str::to_owned).collect()
}

/// `name@version` of each node in the graph of a request.
fn solved(context: &TestContext, request: &str) -> Vec<String> {
    let graph = context.ok(&format!("spec --json {request}"));
    let graph: serde_json::Value = serde_json::from_str(&graph).unwrap();
    let nodes = graph["spec"]["nodes"].as_array().unwrap().iter();
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    nodes
        .map(|node| format!("{}@{}", text(&node["name"]), text(&node["version"])))
        .collect()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
