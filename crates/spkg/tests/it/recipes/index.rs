//! The index is never stale, starts Python only for what changed, and confines a broken recipe.

use std::time::Duration;

use super::{assert_has, solved, words};
use crate::harness::{Outcome, TestContext};

const BUILTIN: &str = "repo/spack_repo/builtin";

pub(super) fn without_python(context: &TestContext, arguments: &str) -> Outcome {
    context.outcome(
        context
            .command(arguments)
            .env("SPKG_PYTHON", "/nonexistent/python3"),
    )
}

/// Files that have only just changed are checked by their content, older ones by their
/// metadata while the solver already runs. This gets a test from the first way to the second.
pub(super) fn settle(context: &TestContext) {
    std::thread::sleep(Duration::from_millis(3100));
    context.ok("list");
}

#[test]
fn edits_that_keep_size_and_time_are_seen_by_a_solve() {
    let context = TestContext::new();
    context
        .recipe("app", "version('1')\ndepends_on('mpi')")
        .recipe("one", "version('1')\nprovides('mpi')")
        .recipe("two", "version('1')\nprovides('api')")
        .configure(
            "packages",
            "packages: {all: {providers: {mpi: [two, one]}}}",
        );
    settle(&context);
    assert_eq!(solved(&context, "app"), ["app@1", "one@1"]);

    // Nothing that the last solve read is touched.
    let file = context.path(format!("{BUILTIN}/packages/two/package.py"));
    let modified = file.metadata().unwrap().modified().unwrap();
    context.recipe("two", "version('1')\nprovides('mpi')");
    std::fs::File::open(&file)
        .unwrap()
        .set_modified(modified)
        .unwrap();
    assert_eq!(solved(&context, "app"), ["app@1", "two@1"]);
}

#[test]
fn what_an_outdated_index_would_have_said_is_never_printed() {
    let context = TestContext::new();
    context.recipe("app", "version('1', deprecated=True)");
    settle(&context);
    assert_has(
        &context.run("spec --deprecated app").stderr,
        "app@1 is deprecated",
    );

    context.recipe("app", "version('1')");
    let outcome = context.run("spec --deprecated app");
    assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""));
}

#[test]
fn a_warm_index_needs_no_python() {
    let context = TestContext::new();
    // `platform` looks at the host's name and starts programs, but tells only of the processor.
    let recipe =
        "import os, platform\nplatform.machine()\nos.path.realpath(__file__)\nversion('1')";
    context.recipe("app", recipe);
    context.ok("list");
    for arguments in ["spec app", "list", "versions app", "providers"] {
        let outcome = without_python(&context, arguments);
        assert_eq!(outcome.status, Some(0), "{arguments}\n{outcome}");
    }
    context.recipe("app", "version('2')");
    assert_has(
        &without_python(&context, "list").stderr,
        "/nonexistent/python3",
    );
}

#[test]
fn a_recipe_that_looks_for_a_program_depends_on_the_outcome_and_not_on_path() {
    let context = TestContext::new();
    context.recipe(
        "app",
        "import platform\nplatform.processor()\nversion('2' if which('fabric') else '1')",
    );
    assert_eq!(words(&context, "versions app"), ["1"]);

    let context = context.with_variable("PATH", &format!("[ROOT]/bin:/usr/bin:{}", env!("PATH")));
    assert_eq!(without_python(&context, "versions app").stdout.trim(), "1");
    context.write_program("bin/fabric", "");
    assert_eq!(words(&context, "versions app"), ["2"]);
}

#[test]
fn a_file_counts_however_a_recipe_looks_at_it() {
    let context = TestContext::new();
    let flag = format!("{:?}", context.path("flag"));
    let tests = [
        ("a", "pathlib.Path(FLAG).is_file()"),
        ("b", "os.access(FLAG, os.R_OK)"),
        ("c", "os.path.lexists(FLAG)"),
        ("d", "glob.glob(FLAG)"),
        ("e", "is_exe(FLAG)"),
        ("f", "shutil.which(FLAG)"),
        ("g", "which(FLAG)"),
    ];
    for (name, test) in tests {
        let test = test.replace("FLAG", &flag);
        let body = format!("import glob, os, pathlib, shutil\nversion('2' if {test} else '1')");
        context.recipe(name, &body);
    }
    let versions = || tests.map(|(name, _)| words(&context, &format!("versions {name}")));
    assert_eq!(versions(), [["1"]; 7]);
    context.write_program("flag", "");
    assert_eq!(versions(), [["2"]; 7]);
    assert_eq!(without_python(&context, "list").status, Some(0));
}

#[test]
fn the_current_folder_a_copy_of_the_environment_and_a_program_count() {
    let context = TestContext::new();
    let tool = format!("Executable({:?})(output=str)", context.path("tool"));
    context
        .recipe("here", "import os\nversion(os.getcwd()[-1])")
        .recipe("copy", "import os\nversion(dict(os.environ).get('V', '1'))")
        .recipe("runs", &format!("version({tool}.strip())"))
        .write_program("tool", "echo 1")
        .write("1/file", "")
        .write("2/file", "");
    let versions = |context: &TestContext, folder| {
        ["here", "copy", "runs"].map(|name| {
            let mut command = context.command(&format!("versions {name}"));
            let outcome = context.outcome(command.current_dir(context.path(folder)));
            outcome.stdout.trim().to_owned()
        })
    };
    assert_eq!(versions(&context, "1"), ["1", "1", "1"]);
    context.write_program("tool", "echo  2");
    assert_eq!(versions(&context, "2"), ["2", "1", "2"]);
    let context = context.with_variable("V", "2");
    assert_eq!(versions(&context, "2"), ["2", "2", "2"]);
}

#[test]
fn a_manual_download_does_not_tie_the_index_to_a_folder() {
    let context = TestContext::new();
    let recipe = "import os\nurl = f'file://{os.getcwd()}/app-1.tgz'\nversion('1')";
    context.recipe("app", recipe).write("elsewhere/file", "");
    context.ok("list");
    let mut command = context.command("list");
    command.env("SPKG_PYTHON", "/nonexistent/python3");
    let outcome = context.outcome(command.current_dir(context.path("elsewhere")));
    assert_eq!(outcome.status, Some(0), "{outcome}");
}

#[test]
fn recipes_that_come_and_go_are_seen() {
    let context = TestContext::new();
    context.recipe("one", "version('1')");
    assert_eq!(words(&context, "list"), ["one"]);
    context.recipe("two", "version('1')");
    assert_eq!(words(&context, "list"), ["one", "two"]);
    fs_err::remove_file(context.path(format!("{BUILTIN}/packages/one/package.py"))).unwrap();
    assert_eq!(words(&context, "list"), ["two"]);
}

#[test]
fn base_classes_data_files_and_variables_count() {
    let context = TestContext::new();
    let base = |version| {
        let class = format!("class Base(Package):\n    version('{version}')\n");
        context.write(
            format!("{BUILTIN}/build_systems/base.py"),
            &format!("from spack.package import *\n{class}"),
        )
    };
    base("1")
        .write(format!("{BUILTIN}/packages/app/release"), "2")
        .write(
            format!("{BUILTIN}/packages/app/package.py"),
            "import os
from spack.package import *
from spack_repo.builtin.build_systems.base import Base
class App(Base):
    version(open(os.path.dirname(__file__) + '/release').read())
    version(os.environ.get('APP_RELEASE', '3'))
    if os.path.exists('[ROOT]/flag'):
        version('5')
",
        );
    assert_eq!(words(&context, "versions app"), ["3", "2", "1"]);
    base("0");
    assert_eq!(words(&context, "versions app"), ["3", "2", "0"]);
    context.write(format!("{BUILTIN}/packages/app/release"), "1");
    assert_eq!(words(&context, "versions app"), ["3", "1", "0"]);
    let context = context.with_variable("APP_RELEASE", "4");
    assert_eq!(words(&context, "versions app"), ["4", "1", "0"]);
    context.write("flag", "");
    assert_eq!(words(&context, "versions app"), ["5", "4", "1", "0"]);
}

#[test]
fn an_edited_patch_changes_the_graph_without_python() {
    let context = TestContext::new();
    let patch = format!("{BUILTIN}/packages/app/fix.patch");
    context.recipe("app", "version('1')\npatch('fix.patch')");
    assert_has(&context.fails("spec app"), "package.py:8: the patch");

    context.write(&patch, "");
    assert_has(&without_python(&context, "spec app").stdout, "e3b0c44");
    context.write(&patch, "abc");
    assert_has(&without_python(&context, "spec app").stdout, "ba7816b");
}

#[test]
fn an_overlay_follows_the_repository_beneath_it() {
    let context = TestContext::new();
    context
        .recipe("app", "version('1')")
        .write("next/repo.yaml", "repo: {namespace: builtin, api: v2.2}")
        .write(
            "next/packages/app/package.py",
            "from spack.package import *\nclass App(Package):\n    version('2')\n",
        )
        .write("site/repo.yaml", "repo: {namespace: site, api: v2.2}")
        .write(
            "site/packages/app/package.py",
            "from spack_repo.builtin.packages.app.package import App as Base\nclass App(Base): pass\n",
        );
    context.ok("repo add site");
    assert_eq!(words(&context, "versions app"), ["1"]);
    context.configure(
        "repos",
        "repos: {site: '[ROOT]/site', builtin: '[ROOT]/next'}",
    );
    assert_eq!(words(&context, "versions app"), ["2"]);
}

#[test]
fn a_damaged_index_is_made_again() {
    let context = TestContext::new();
    context.recipe("app", "version('1')");
    context.ok("list");
    for entry in fs_err::read_dir(context.path("home/.cache/spkg/index")).unwrap() {
        let path = entry.unwrap().path();
        let bytes = fs_err::read(&path).unwrap();
        fs_err::write(path, &bytes[..bytes.len() / 2]).unwrap();
    }
    assert_eq!(words(&context, "versions app"), ["1"]);
}

/// Overwrites `old` with `new` wherever a file in spkg's cache has it, and counts those files.
fn damage(context: &TestContext, old: &str, new: &str) -> usize {
    let mut folders = vec![context.path("home/.cache/spkg")];
    let mut count = 0;
    while let Some(folder) = folders.pop() {
        for path in fs_err::read_dir(folder)
            .unwrap()
            .map(|it| it.unwrap().path())
        {
            let Ok(mut bytes) = fs_err::read(&path) else {
                folders.push(path);
                continue;
            };
            let places = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(old.as_bytes()));
            let places: Vec<_> = places.collect();
            for at in &places {
                bytes[*at..][..new.len()].copy_from_slice(new.as_bytes());
            }
            if !places.is_empty() {
                fs_err::write(path, bytes).unwrap();
                count += 1;
            }
        }
    }
    count
}

#[test]
fn damage_that_still_makes_sense_is_not_believed() {
    let context = TestContext::new();
    context.recipe("sound", "version('7.7.7.7')");
    settle(&context);
    // The first is in a recipe's part of the index, and the second in the head.
    for (old, new) in [("7.7.7.7", "7.7.7.8"), ("sound", "pound")] {
        assert!(damage(&context, old, new) > 0);
        assert_eq!(solved(&context, "sound"), ["sound@7.7.7.7"]);
        assert_eq!(without_python(&context, "spec sound").status, Some(0));
    }
    // This is in the worker's source and in its compiled code.
    assert!(damage(&context, "has_runtime_rules", "has_runtime_mules") >= 2);
    context.recipe("sound", "version('8')");
    assert_eq!(solved(&context, "sound"), ["sound@8"]);
}

#[test]
fn a_recipe_with_two_kinds_of_checkout_is_refused() {
    let context = TestContext::new();
    context.recipe("app", "git = 'a'\nsvn = 'b'\nversion('1')");
    assert_has(&context.fails("spec app"), "sets both `git` and `svn`");
}

#[test]
fn a_recipe_saved_on_windows_reads_the_same() {
    let context = TestContext::new();
    context
        .write(
            format!("{BUILTIN}/repo.yaml"),
            "\u{feff}repo:\r\n  namespace: builtin\r\n  api: v2.2\r\n",
        )
        .write(
            format!("{BUILTIN}/packages/app/package.py"),
            "\u{feff}from spack.package import *\r\nclass App(Package):\r\n    version('1')\r\n",
        );
    assert_eq!(solved(&context, "app"), ["app@1"]);
}

#[test]
fn a_broken_recipe_is_located_and_stops_only_what_needs_it() {
    let context = TestContext::new();
    let faults = [
        ("syntax", "version('1'", "package.py:7: SyntaxError"),
        (
            "name",
            "version('1')\nnonsense()",
            "package.py:8: NameError: name 'nonsense'",
        ),
        (
            "import",
            "import nowhere",
            "package.py:7: ModuleNotFoundError",
        ),
        ("spec", "depends_on('zlib@@1')", "package.py:7: "),
        (
            "kind",
            "depends_on('zlib', type='bild')",
            "package.py:7: DirectiveError: 'bild'",
        ),
        (
            "exit",
            "import sys; sys.exit(3)",
            "package.py:7: SystemExit",
        ),
        (
            "crash",
            "import os; os._exit(3)",
            "package.py: the Python process",
        ),
    ];
    for (name, body, _) in faults {
        context.recipe(&format!("bad-{name}"), body);
    }
    context.recipe(
        "app",
        "version('1')\nvariant('more', default=False)\ndepends_on('bad-name', when='+more')",
    );

    assert_eq!(solved(&context, "app"), ["app@1"]);
    assert_has(
        &context.fails("spec app+more"),
        "bad_name/package.py:8: NameError",
    );
    for (name, _, expected) in faults {
        let error = context.fails(&format!("spec bad-{name}"));
        assert_has(&error, &format!("bad_{name}/{expected}"));
        assert!(
            !error.contains("Traceback") && !error.contains("spkg_worker"),
            "{error}"
        );
    }
}

#[test]
fn a_broken_provider_is_mentioned_if_it_was_preferred() {
    let context = TestContext::new();
    context
        .recipe("app", "version('1')\ndepends_on('mpi')")
        .recipe("mpich", "version('1')\nprovides('mpi')")
        .recipe("openmpi", "version('1')\nprovides('mpi')\nnonsense()");
    let outcome = context.run("spec app");
    assert_has(&outcome.stdout, "^mpich@1");
    assert_has(
        &outcome.stderr,
        "a preferred provider is not used: the recipe of `openmpi`",
    );
}

#[test]
fn a_missing_or_old_python_is_named() {
    let context = TestContext::new();
    context.recipe("app", "version('1')");
    let missing = context.outcome(context.command("list").env("PATH", context.path("tmp")));
    assert_eq!(missing.status, Some(1));
    assert_has(
        &missing.stderr,
        "python3 is needed to read recipes, and is not on PATH",
    );

    // As the worker's entry point does under a Python before 3.9.
    context.write_program(
        "old/python3",
        r#"[ "$2" = -c ] && printf %s "$0" || exit 97"#,
    );
    let old = context.outcome(context.command("list").env("PATH", context.path("old")));
    assert_has(&old.stderr, "[ROOT]/old/python3 is older than Python 3.9");
}

#[test]
fn versions_depend_on_the_host() {
    let context = TestContext::new();
    context.recipe(
        "app",
        "import platform\nversion('2' if platform.machine() == 'aarch64' else '1')",
    );
    for (target, version) in [("aarch64", "2"), ("x86_64", "1"), ("aarch64", "2")] {
        let mut command = context.command("versions app");
        command.env("SPKG_HOST", format!("linux-debian12-{target}"));
        assert_eq!(context.outcome(&mut command).stdout.trim(), version);
    }
}

#[test]
fn a_derived_recipe_can_drop_the_versions_it_inherits() {
    let context = TestContext::new();
    context.recipe("app", "version('9')").write(
        format!("{BUILTIN}/packages/fork/package.py"),
        "from spack.package import *
from ..app.package import App
class Fork(App):
    version('1')
    def __init__(self, spec):
        super().__init__(spec)
        self.versions.pop(Version('9'), None)
",
    );
    assert_eq!(words(&context, "versions fork"), ["1"]);
    assert_eq!(words(&context, "versions app"), ["9"]);
}

/// A site whose only Python is a stand-in, laid out as RHEL 8 lays out its 3.6.
fn with_an_old_python() -> TestContext {
    let context = TestContext::new().with_variable("PATH", "[ROOT]/bin");
    context.recipe("zlib", "version(\"1.3\")");
    fs_err::create_dir(context.path("bin")).unwrap();
    let old = context.path("platform-python3.6");
    fs_err::copy("/bin/false", &old).unwrap();
    fs_err::os::unix::fs::symlink(old, context.path("bin/python3")).unwrap();
    context
}

#[test]
fn an_old_python_is_refused_by_name() {
    let message = with_an_old_python().fails("versions zlib");
    assert_has(&message, "[ROOT]/bin/python3 is older than");
}

#[test]
fn a_newer_python_is_found_beside_an_old_one() {
    let real = TestContext::new().shell("python3 -c 'import sys; print(sys.executable)'");
    let context = with_an_old_python();
    // A version manager has a script for every version, which fails unless that one is selected.
    context.write_program("bin/python3.14", "exit 127");
    fs_err::os::unix::fs::symlink(real.trim(), context.path("bin/python3.9")).unwrap();
    assert!(context.ok("versions zlib").contains("1.3"));
}
