//! The developer's loop: edit a working copy or its recipe, install, and run.

use super::support::assert_has;
use crate::harness::TestContext;

const HEAD: &str = "has_code = False\nversion('1.0')";
/// Installs the file `f`, and leaves a product in the working copy that is new each time.
const WORK: &str =
    "install('f', prefix)\nself.sh('echo $$ >>product')\nself.sh('. [ROOT]/meanwhile')";

fn developing(directives: &str) -> TestContext {
    let context = TestContext::new();
    let manifest = "spack:\n  specs: [tool]\n  view: false\n  develop: {tool: {spec: tool@=1.0}}\n";
    context.package_with("tool", &format!("{HEAD}\n{directives}"), WORK);
    context.package("dep", &[], "").write("meanwhile", "");
    context
        .write("env/spack.yaml", manifest)
        .write("env/tool/f", "one\n");
    context
}

/// Installs, and gives the number of builds so far.
fn builds(context: &TestContext) -> usize {
    context.ok("-e ./env install");
    context
        .noted("start")
        .iter()
        .filter(|it| *it == "tool")
        .count()
}

#[test]
fn a_working_copy_is_rebuilt_exactly_when_it_differs() {
    let context = developing("");
    assert_eq!(builds(&context), 1);
    for (change, count) in [
        ("touch f; mkdir .git; touch .git/index", 1),
        (
            "echo two >f; touch -d 2001-01-01 f; touch -d 2002-01-01 ../old",
            2,
        ),
        ("test f -nt ../old", 2),
        ("echo 'echo three >f' >../../meanwhile; touch new", 3),
        (": >../../meanwhile", 4),
        (":", 4),
        ("rm new", 5),
    ] {
        context.shell(&format!("cd env/tool; {change}"));
        assert_eq!(builds(&context), count, "{change}");
    }
    assert_eq!(context.read(context.location("tool").join("f")), "three\n");
}

#[test]
fn a_recipe_can_decide_whether_its_working_copy_has_changed() {
    let context = developing(
        "def detect_dev_src_change(self):\n    \
         return can_access('[ROOT]/always') or super().detect_dev_src_change()",
    );
    assert_eq!([builds(&context), builds(&context)], [1, 1]);
    context.write("env/tool/f", "two\n");
    assert_eq!(builds(&context), 2);
    context.write("always", "");
    assert_eq!(builds(&context), 3);
}

#[test]
fn changed_dependencies_are_refused_until_an_update() {
    let context = developing("");
    builds(&context);
    for (directive, complaint) in [
        ("depends_on('dep')", "it now depends on `dep`"),
        ("depends_on('dep', type='run')", "it now depends on `dep`"),
        ("", "it no longer depends on `dep`"),
    ] {
        context.package_with("tool", &format!("{HEAD}\n{directive}"), WORK);
        assert_has(
            &context.fails("-e ./env install"),
            &[complaint, "spkg update"],
        );
        context.ok("-e ./env update tool");
        builds(&context);
    }
}

#[test]
fn undevelop_forgets_the_build_folder() {
    let context = developing("");
    context.ok("-e ./env develop -b [ROOT]/build tool@=1.0");
    context.ok("-e ./env undevelop tool");
    let manifest = context.read("env/spack.yaml");
    assert!(!manifest.contains("package_attributes"), "{manifest}");
    context.ok("-e ./env concretize");
}

#[test]
fn run_installs_once_and_leaves_output_and_status_to_the_command() {
    let context = developing("");
    let script = "self.sh(f'cd {prefix.bin}; echo \\'echo \"$@\"; exit 7\\' >say; chmod +x say')";
    context.package("sayer", &[], script);
    context.write("other/spack.yaml", "spack: {specs: [sayer]}\n");
    for start in ["run sayer", "run sayer@1", "-e ./other run"] {
        let outcome = context.run(&format!("{start} -- sh -c 'say \"$@\"' - -j 'a  b' --help"));
        let seen = (outcome.status, &*outcome.stdout);
        assert_eq!(seen, (Some(7), "-j a  b --help\n"), "{outcome}");
    }
    assert_eq!(context.noted("start"), ["sayer"]);
    assert_has(
        &context.fails("run sayer -- absent"),
        &["cannot run `absent`"],
    );
}

#[test]
fn patching_needs_no_installed_dependency() {
    let context = developing("");
    let failing = "@property\ndef headers(self):\n    raise RuntimeError('not installed')";
    context.package_with("dep", &format!("{HEAD}\n{failing}"), "");
    let patching = "depends_on('dep')\ndef patch(self):\n    touch('[ROOT]/patched')";
    context.package_with("top", &format!("{HEAD}\n{patching}"), "");
    context.ok("patch top");
    assert!(context.path("patched").exists());
}
