//! The commands and options that sites' scripts take from Spack.

mod configuration;
mod environments;
mod recipes;
mod store;

use crate::harness::TestContext;

const INSTALL: &str = "
def install(self, spec, prefix):
    mkdirp(prefix.bin)
    touch(prefix.bin.join(f'{self.name}-{spec.version}'))
";

/// `app` needs `base`, which `plugin` extends. `tool` stands alone.
fn site() -> TestContext {
    let context = TestContext::new().with_fixed_host();
    for (name, directives) in [
        (
            "base",
            "extendable = True\ntags = ['core']\nmaintainers('Ann', 'bob')",
        ),
        (
            "app",
            "depends_on('base')\ntags = ['core', 'science']\nmaintainers('Ann')",
        ),
        ("plugin", "extends('base')"),
        ("tool", ""),
    ] {
        let common = "has_code = False\nversion('2.0')\nversion('1.0')\n\
            variant('debug', default=False)\nvariant('mode', default='a', values=('a', 'b'))";
        context.recipe(name, &format!("{common}\n{directives}\n{INSTALL}"));
    }
    context
}
