//! The checker must refuse a graph once the rules no longer allow it.

use std::path::Path;

use solver_tests::scenario::Scenario;
use solver_tests::settings;
use solver_tests::world::World;

const BASE: &str = "\
[recipe app]
version 2
variant +shared
depends_on lib
depends_on api
# app
[recipe lib]
version 1
variant mode=p | values p q
depends_on impl
# lib
[recipe impl]
version 1
provides api@:2
[recipe extra]
version 1
[config]
packages: {}
[request]
app
";

#[test]
fn each_broken_rule_is_found() {
    let defaults = settings::load(Vec::new()).unwrap();
    let parse = |text: &str| {
        Scenario::parse(
            &text.replace("# app", "").replace("# lib", ""),
            Path::new("base"),
            &defaults,
        )
        .unwrap()
    };
    let base = parse(BASE);
    let world = World::new(&base, &defaults).unwrap();
    let roots = world.solve().unwrap().unwrap().roots;
    world.check(&roots).unwrap();

    for (old, new, fault) in [
        ("version 2", "version 3", "is not a declared version"),
        ("version 2", "version 2 | deprecated", "is deprecated"),
        ("# app", "variant ~more", "lacks the variant more"),
        (
            "variant +shared",
            "variant +shared | when @1",
            "cannot have +shared",
        ),
        (
            "variant +shared",
            "variant ~shared | sticky",
            "has the sticky +shared",
        ),
        (
            "mode=p | values p q",
            "mode=q | values p(@2) q",
            "cannot have mode=p",
        ),
        ("# app", "depends_on extra | when +shared", "lacks `extra`"),
        ("# app", "depends_on lib mode=q", "lacks `lib mode=q`"),
        ("# app", "depends_on lib | type run", "lacks `lib`"),
        (
            "depends_on lib",
            "depends_on lib | when ~shared",
            "needless build,link edge to lib",
        ),
        ("# app", "depends_on api@3:", "has no version of api"),
        (
            "provides api@:2",
            "provides api | when @2",
            "does not provide api",
        ),
        (
            "# app",
            "conflicts ^lib mode=p | when +shared",
            "breaks the conflict",
        ),
        ("# lib", "requires @1 or mode=p", "breaks the requirement"),
        (
            "{}",
            "{lib: {conflict: [mode=p]}}",
            "breaks the requirement",
        ),
        ("{}", "{api: {require: [extra]}}", "breaks the requirement"),
        ("{}", "{lib: {buildable: false}}", "is not buildable"),
        (
            "[request]\napp",
            "[request]\napp ^extra",
            "does not meet the request",
        ),
        (
            "[request]\napp",
            "[request]\napp mode==q",
            "did not receive mode==q",
        ),
    ] {
        let changed = parse(&BASE.replace(old, new));
        let verdict = World::new(&changed, &defaults).unwrap().check(&roots);
        assert!(
            verdict.is_err_and(|error| error.to_string().contains(fault)),
            "{new}"
        );
    }
}
