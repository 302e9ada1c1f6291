//! `spkg python`, and the modules of Spack that sites' recipes import.

use spkg_test::assert_has;

use super::{PROGRAM, site};
use crate::harness::TestContext;

#[track_caller]
fn run(context: &TestContext, options: &str, script: &str) -> String {
    context.write("script.py", script);
    context.ok(&format!("{options} python script.py"))
}

#[test]
fn a_script_runs_as_it_would_under_python() {
    let context = TestContext::new().with_variable("PYTHONPATH", "[ROOT]/lib");
    context
        .write("system/repos.yaml", "repos::\n  gone: /nowhere\n")
        .write("lib/build.py", "WHO = 'mine'\n")
        .write(
            "script.py",
            "import sys, build\nleft_open = open('out', 'w')\nleft_open.write(input())\n\
             print(__name__, sys.argv, build.WHO)\nsys.exit(7)\n",
        );
    assert_eq!(
        context.shell("echo typed | spkg python script.py -c --x || echo $?; cat out"),
        "__main__ ['script.py', '-c', '--x'] mine\n7\ntyped"
    );
    let code = "from spack.spec import Spec; print(Spec('a ^c +x@1  ^b'))";
    assert_eq!(
        context.ok(&format!("python -c \"{code}\"")),
        "a ^b ^c@1+x\n"
    );
    assert_eq!(
        context.shell("echo 'print(spack.spack_version)' | spkg python"),
        "1.2.0\n"
    );
}

#[test]
fn any_other_name_fails_and_says_so() {
    let context = TestContext::new();
    for code in [
        "import spack.solver.asp",
        "from spack.store import reinitialize",
        "spack.store.STORE.db.add",
        "spack.environment.activate",
    ] {
        assert_has(
            &context.fails(&format!("python -c '{code}'")),
            &["only a part"],
        );
    }
    assert!(
        !context
            .fails("python -c 'import nothing'")
            .contains("only a part")
    );
}

#[test]
fn a_script_sees_the_store_the_environment_the_configuration_and_the_recipes() {
    let context = site();
    context.write(
        "e/spack.yaml",
        "spack: {specs: [app], view: false, config: {build_jobs: 3}}\n",
    );
    context.ok("-e e install");
    let script = "\
import os
from spack import environment
from spack.concretize import concretize_one
from spack.spec import Spec
db = spack.store.STORE.db
print([s.name for s in db.query()], [s.name for s in db.query(explicit=False)], db.query('app~fast'))
app = db.query_one(Spec('app'))
print(os.listdir(app['lib'].prefix.bin), app.variants['fast'].value, app.package.has_code)
env = environment.active_environment()
print(env.path, env.user_specs, env.concrete_roots() == [app], len(env.all_specs()))
other = concretize_one('app~fast')
print(app.installed, other.installed, other['lib'].satisfies(app['lib']), other.satisfies(app))
print(spack.config.get('config:build_jobs'), spack.config.get('config:none', 'default'))
print(spack.repo.PATH.all_package_names(), spack.repo.PATH.get_pkg_class('lib').__name__)
spack.cmd.display_specs(db.query('lib'))
print(app.to_dict()['spec']['nodes'][0]['hash'] == app.dag_hash())
";
    assert_eq!(
        run(&context, "-e e", script),
        format!(
            "['app', 'lib'] ['lib'] []\n['lib'] True False\n[ROOT]/e [Spec('app')] True 2\n\
             True False True False\n3 default\n['app', 'lib'] Lib\n{}True\n",
            context.ok("find lib")
        )
    );
}

#[test]
fn a_script_uninstalls_just_what_it_names() {
    let context = site();
    context.write("e/spack.yaml", "spack: {specs: [lib], view: false}\n");
    context.ok("install app");
    context.ok("-e e install");
    let script = "\
from spack.cmd import uninstall
kept = spack.environment.active_environment().all_specs()
uninstall.do_uninstall([s for s in spack.store.STORE.db.query_local() if s not in kept], False)
";
    // The second time, the list is empty.
    for _ in 0..2 {
        run(&context, "-e e", script);
        assert_eq!(context.found(""), "lib");
    }
}

#[test]
fn yaml_that_a_script_changes_keeps_its_comments() {
    let context = TestContext::new();
    let before = "# Top.\nspack:\n  specs:\n  - a  # First.\n  - b\n  packages::\n    \
                  # Pinned.\n    a: {version: [1.10]}\n  view: false\n";
    context.write("spack.yaml", before);
    let script = "\
import spack.util.spack_yaml as yaml
from spack.vendor.ruamel.yaml.comments import CommentedMap
data = yaml.load(open('spack.yaml'))
data['spack']['specs'].remove('b')
data['spack']['packages:']['c'] = CommentedMap(buildable=False)
del data['spack']['view']
print(yaml.dump(data), yaml.dump({'new': ['1.10', 2]}), sep='', end='')
";
    assert_eq!(
        run(&context, "", script),
        "# Top.\nspack:\n  specs:\n  - a  # First.\n  packages::\n    # Pinned.\n    \
         a: {version: [1.10]}\n    c:\n      buildable: false\nnew:\n- '1.10'\n- 2\n"
    );
}

#[test]
fn recipes_can_use_the_modules_that_overlays_import() {
    let context = TestContext::new();
    let body = "\
import spack.util.git, spack.util.spack_json as sjson, spack.util.spack_yaml as syaml
from spack.version.version_types import GitVersion, StandardVersion
assert isinstance(Version('git.main=1'), GitVersion) and not isinstance(Version('1'), GitVersion)
assert isinstance(Version('1'), StandardVersion) and not spack.util.git.is_git_commit_sha('main')
homepage = sjson.dumps(syaml.load('a: [1, x]'))
";
    context.recipe("odd", &format!("{PROGRAM}{body}"));
    assert_has(&context.ok("info odd"), &[r#"{"a":[1,"x"]}"#]);
}
