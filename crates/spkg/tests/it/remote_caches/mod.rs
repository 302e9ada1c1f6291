//! Caches in registries and buckets, and looking after caches. All passwords and keys are made up.

mod appending;
mod buckets;
pub(crate) mod real_servers;
mod registries;
mod stand_ins;
mod upkeep;

use crate::caches;
use crate::harness::TestContext;

const PASSWORD: &str = "made-up-password";
const KEY_ID: &str = "MADEUPKEYID";

/// A site that has built `hello`, its library `greet` and its build tool `helper`.
fn built() -> TestContext {
    let context = caches::site().with_variable("SECRET", PASSWORD);
    context.ok("mirror remove site");
    context.ok("install hello");
    context
}

fn add_registry(context: &TestContext, name: &str, url: &str) {
    let url = url.replace("http://", "oci+http://");
    let login = "--oci-username me --oci-password-variable SECRET";
    context.ok(&format!("mirror add {login} {name} {url}"));
}

fn add_bucket(context: &TestContext, name: &str, endpoint: &str, url: &str) {
    let key = format!("--s3-access-key-id {KEY_ID} --s3-access-key-secret-variable SECRET");
    context.ok(&format!(
        "mirror add {key} --s3-endpoint-url {endpoint} {name} {url}"
    ));
}

/// Installs `hello` from the caches into another store, and runs it.
#[track_caller]
fn assert_installs_elsewhere(context: &TestContext) {
    caches::move_store(context);
    context.ok("buildcache install hello");
    let home = context.shell("$(spkg location -i hello)/bin/hello");
    assert!(home.contains("[ROOT]/new/"), "{home}");
}
