//! The commands that look at a store, or take things out of it. No test here has a recipe unless
//! it says so.

mod damage;
mod find;
mod loading;
mod removal;
mod roots;

use spkg_spec::ConcreteSpec;

use crate::harness::TestContext;
use crate::stock::{acting_as, builds_with, external, links, spec};

const NAMED: &str = "home/.local/share/spkg/var/spack/environments";

/// `app` links `zlib`, and was built with `cmake` and an external `gcc`.
struct Stack {
    context: TestContext,
    zlib: ConcreteSpec,
    app: ConcreteSpec,
}

fn stack() -> Stack {
    let context = TestContext::new();
    context.write("system-gcc/bin/gcc", "theirs");
    let gcc = external("gcc@12", context.path("system-gcc"));
    let compiler = acting_as("c", builds_with(&gcc));
    let zlib = spec("zlib@1.3 +shared", [compiler.clone()]);
    let cmake = spec("cmake@3.31", []);
    let app = spec("app@1.0", [links(&zlib), builds_with(&cmake), compiler]);
    context.stock(&app);
    Stack { context, zlib, app }
}

#[track_caller]
fn assert_says(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "no `{part}` in:\n{message}");
    }
}
