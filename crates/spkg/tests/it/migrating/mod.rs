//! Standing in for Spack beneath a site's scripts and tools.

mod check;
mod python;
mod reframe;
mod shim;

use crate::harness::TestContext;

/// The recipe of a package that installs a program of its name.
const PROGRAM: &str = "has_code = False\nversion('1.0')\n\
    def install(self, spec, prefix):\n    \
    mkdirp(prefix.bin)\n    \
    with open(join_path(prefix.bin, self.name), 'w') as file:\n        \
    file.write('#!/bin/sh\\necho Hello from ' + self.name + '\\n')\n    \
    set_executable(file.name)\n";

/// A site in which `app` needs `lib`.
fn site() -> TestContext {
    let context = TestContext::new().with_fixed_host();
    context.recipe("lib", PROGRAM).recipe(
        "app",
        &format!("{PROGRAM}depends_on('lib')\nvariant('fast', default=True)"),
    );
    context
}
