//! Several writers of one view.

use std::sync::{Mutex, mpsc};

use spkg_test::assert_has;
use spkg_test::server::response;

use super::stand_ins::{StandIn, s3_error};
use super::{add_bucket, built};
use crate::harness::TestContext;

const APPEND: &str = "buildcache update-index --append --name v site";

/// Pushes each of these packages from an environment of its name.
fn push_environments(context: &TestContext, names: &[&str]) {
    for name in names {
        let body = "def install(self, spec, prefix):\n    touch(prefix.x)";
        context.recipe(name, &format!("has_code = False\nversion('1')\n{body}"));
    }
    for name in names {
        let manifest = format!("spack: {{specs: [{name}], view: false}}");
        context.write(format!("{name}/spack.yaml"), &manifest);
        context.ok(&format!("-e {name} install"));
        context.ok(&format!("-e {name} buildcache push site"));
    }
}

pub(super) fn assert_appends_at_once_all_count(context: &TestContext) {
    let names = ["aa", "bb", "cc", "dd", "ee", "ff"];
    push_environments(context, &names);
    for view in ["one", "two", "three"] {
        let line = format!("buildcache update-index --append --name {view} site");
        for running in names.map(|name| context.start(&format!("{line} {name}"))) {
            running.succeed();
        }
        assert_has(
            &context.run(&format!("{line} aa")).stderr,
            &["lists 6 specs"],
        );
    }
}

fn with_bucket() -> (TestContext, StandIn) {
    let (context, bucket) = (built(), StandIn::bucket());
    add_bucket(&context, "site", &bucket.server.url, "s3://bucket/x");
    push_environments(&context, &["aa", "bb", "cc"]);
    (context, bucket)
}

#[test]
fn appends_to_a_folder_take_turns_and_a_push_leaves_the_view_alone() {
    let context = built();
    context.ok("mirror add site [ROOT]/cache");
    assert_appends_at_once_all_count(&context);
    let view = || context.read("cache/v3/manifests/index/one/index.manifest.json");
    let before = view();
    context.ok("-c 'mirrors:viewed:{url: [ROOT]/cache, view: one}' buildcache push --update-index viewed hello");
    assert_eq!(view(), before);
    assert_has(&context.ok("buildcache list"), &["hello"]);
}

#[test]
fn an_append_to_a_bucket_starts_again_if_another_came_first() {
    let (context, bucket) = with_bucket();
    // At first the view does not exist, and then it does.
    for (slow, quick, count) in [("aa", "bb", "lists 2 specs"), ("aa", "cc", "lists 3 specs")] {
        let ((arrive, arrived), (release, released)) = (mpsc::channel(), mpsc::channel::<()>());
        let first = Mutex::new(Some(released));
        bucket.intercept(move |request| {
            if request.method() == "PUT" && request.path().ends_with("index.manifest.json") {
                let released = first.lock().unwrap().take()?;
                arrive.send(()).unwrap();
                let _ = released.recv();
            }
            None
        });
        let slow = context.start(&format!("-c config:connect_timeout:0 {APPEND} {slow}"));
        arrived.recv_timeout(spkg_test::PATIENCE).unwrap();
        context.ok(&format!("{APPEND} {quick}"));
        drop(release);
        assert_has(&slow.finish().stderr, &[count]);
    }
}

#[test]
fn a_bucket_without_conditions_gets_whole_indexes_and_no_appends() {
    let (context, bucket) = with_bucket();
    for answer in [
        response("200 OK", b""),
        s3_error("501 No", "NotImplemented"),
    ] {
        bucket.intercept(move |request| {
            let condition = request
                .header("if-match")
                .or(request.header("if-none-match"));
            condition.map(|_| answer.clone())
        });
        let refusal = context.fails(&format!("{APPEND} aa"));
        assert_has(&refusal, &["could undo", "config:locks:false"]);
    }
    context.ok(&format!("-c config:locks:false {APPEND} aa"));
    context.ok("buildcache update-index site");
    assert_has(&context.ok("buildcache list"), &["aa", "bb", "cc"]);
}
