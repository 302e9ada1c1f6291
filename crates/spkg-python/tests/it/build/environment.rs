use spkg_python::build::run_environments;
use spkg_spec::ConcreteSpec;

use super::site::{Site, node};

const TOOL: &str = r#"
class Tool(Package):
    def setup_dependent_package(self, module, dependent_spec):
        module.tool = f"tool for {dependent_spec.name}"

    def setup_dependent_build_environment(self, env, dependent_spec):
        env.set("BUILDING", dependent_spec.name)

    def setup_run_environment(self, env):
        env.set("CC", "bypasses-the-wrapper")
        env.prepend_path("TOOL_PATH", self.prefix.share)

    def setup_dependent_run_environment(self, env, dependent_spec):
        env.append_path("TOOL_PATH", dependent_spec.prefix.plugins)
"#;

const APP: &str = r#"
class App(Package):
    def flag_handler(self, name, flags):
        return env_flags(name, flags) if name == "ldflags" else (flags, None, None)

    def setup_build_environment(self, env):
        env.set("GLOBALS", f"{tool}, {make_jobs}, {prefix}")

    def install(self, spec, prefix):
        touch(prefix.file)
"#;

fn graph() -> (Site, ConcreteSpec) {
    let site = Site::new(&[
        ("app", APP),
        ("tool", TOOL),
        ("near", "class Near(Package): pass"),
        ("far", "class Far(Package): pass"),
        ("helper", "class Helper(Package): pass"),
    ]);
    for name in ["tool", "near", "far", "helper"] {
        for file in ["bin/x", "include/sub/x.h", "lib/pkgconfig/x.pc"] {
            site.touch(&format!("store/{name}/{file}"));
        }
    }
    site.touch("store/near/odd/libnear.so");
    let tool = node("tool@1", &[("run", &node("helper@1", &[]))]);
    let near = node("near@1", &[("build,link", &node("far@1", &[]))]);
    let app = node(
        "app@1 cflags=-O1 ldflags=-s",
        &[("build", &tool), ("link", &near)],
    );
    (site, app)
}

#[test]
fn each_dependency_contributes_according_to_its_edges() {
    let (site, app) = graph();
    let variables = site
        .job(&app, |job, worker| job.environment(worker).unwrap())
        .variables;
    for (name, expected) in [
        ("PATH", "/store/tool/bin:/store/helper/bin:/usr/bin:/bin"),
        ("CMAKE_PREFIX_PATH", "/store/near:/store/tool:/store/far"),
        (
            "SPACK_STORE_INCLUDE_DIRS",
            "/store/far/include:/store/near/include",
        ),
        (
            "SPACK_STORE_LINK_DIRS",
            "/store/far/lib:/store/near/odd:/store/near/lib",
        ),
        (
            "SPACK_STORE_RPATH_DIRS",
            "/store/app/lib:/store/app/lib64:/store/far/lib:/store/near/odd:/store/near/lib",
        ),
        ("SPACK_LINK_DIRS", ""),
        ("SPACK_CFLAGS", "-O1"),
        ("LDFLAGS", "-s"),
        ("BUILDING", "app"),
        ("TOOL_PATH", "/store/tool/share"),
        ("GLOBALS", "tool for app, 3, /store/app"),
    ] {
        assert_eq!(site.shorten(&variables[name]), expected, "{name}");
    }
    assert!(!variables.contains_key("CC"));
}

#[test]
fn the_recorded_environment_holds_only_what_was_changed() {
    let (site, app) = graph();
    site.install(&app);
    let recorded = site.read("stage/spack-build-env.txt");
    assert!(recorded.contains("export BUILDING=app"));
    assert!(!recorded.contains("hunter2"));
}

#[test]
fn a_description_goes_on_after_code_that_needs_installed_files() {
    let needy = r#"
class Needy(Package):
    def setup_dependent_build_environment(self, env, dependent_spec):
        env.set("NEEDY", self.spec["needy"].libs.ld_flags)
"#;
    let site = Site::new(&[("app", APP), ("tool", TOOL), ("needy", needy)]);
    let app = node(
        "app@1",
        &[
            ("build", &node("tool@1", &[])),
            ("link", &node("needy@1", &[])),
        ],
    );
    let found = site.job(&app, |job, worker| job.describe(worker).unwrap());
    assert_eq!(
        (found.build_system.as_str(), found.arguments),
        ("generic", None)
    );
    assert!(found.environment.names().contains("BUILDING"));
    assert!(
        found
            .own_environment
            .unwrap()
            .names()
            .into_iter()
            .eq(["GLOBALS"])
    );
    assert!(
        found
            .unknown
            .iter()
            .map(|failure| &failure.kind)
            .eq(["NoLibrariesError"])
    );
}

#[test]
fn a_run_environment_keeps_each_share_apart_and_a_failure_to_itself() {
    let broken = "class Broken(Package):\n    def setup_run_environment(self, env): 1 / 0";
    let site = Site::new(&[("app", APP), ("tool", TOOL), ("broken", broken)]);
    let (tool, broken) = (node("tool@1", &[]), node("broken@1", &[]));
    let app = node("app@1", &[("run", &tool), ("build", &broken)]);
    let specs = [broken, tool.clone(), app.clone()];
    let prefixes = site.prefixes(&app);
    let answers = run_environments(
        &site.recipes,
        &mut site.worker(),
        &specs,
        &prefixes,
        &site.settings,
    )
    .unwrap();

    assert_eq!(answers[0].as_ref().unwrap_err().kind, "ZeroDivisionError");
    assert!(
        answers[1]
            .as_ref()
            .unwrap()
            .own
            .names()
            .into_iter()
            .eq(["CC", "TOOL_PATH"])
    );
    let of_app = answers[2].as_ref().unwrap();
    let [(from, changes)] = &of_app.from_dependencies[..] else {
        panic!("only the run dependency counts");
    };
    assert!(of_app.own.is_empty());
    assert_eq!(from, tool.dag_hash());
    assert_eq!(site.shorten(&changes.0[0].value), "/store/app/plugins");
}
