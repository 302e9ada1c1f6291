//! Recipes decide how their packages go into views, and cannot harm the store or a user's files.

use spkg_test::assert_has;

use crate::harness::TestContext;

const INSTALL: &str = "has_code = False\nversion('1')\n\
    def install(self, spec, prefix):\n    \
        mkdirp(prefix.bin, prefix.share.plugins)\n    \
        for path in (prefix.bin.join(self.name), prefix.share.plugins.join(self.name)):\n        \
            with open(path, 'w') as file:\n            file.write('original\\n')\n";

/// Gives `app` an `add_files_to_view` that links all its files and then runs `more`, in which
/// `root` is the package's folder in the view.
fn hook(context: &TestContext, more: &str) {
    let more: String = more.lines().map(|line| format!("    {line}\n")).collect();
    let method = "def add_files_to_view(self, view, merge_map, skip_if_exists=True):\n    \
                  import os\n    \
                  super().add_files_to_view(view, merge_map, skip_if_exists)\n    \
                  root = view.get_projection_for_spec(self.spec)";
    context.recipe(
        "app",
        &format!("{INSTALL}depends_on('lib')\n{method}\n{more}"),
    );
}

/// An installed environment `e` of `app` and `lib`, whose view is `view`.
fn environment(link_type: &str, more: &str) -> TestContext {
    let context = TestContext::new();
    hook(context.recipe("lib", INSTALL), more);
    let view = format!("{{default: {{root: ../view, link_type: {link_type}}}}}");
    context.write(
        "e/spack.yaml",
        &format!("spack: {{specs: [app], view: {view}}}\n"),
    );
    context.ok("-e e install");
    context
}

#[test]
fn what_a_hook_adds_changes_and_removes_shows_in_every_kind_of_view() {
    let more = "os.remove(root + '/share/plugins/app')\n\
                filter_file('original', root, root + '/bin/app')\n\
                view.link(root + '/share', root + '/data')\n\
                view.link(self.prefix.bin.app, root + '/bin/alias')\n\
                with open(root + '/index', 'w') as index:\n    \
                    print(*os.listdir(root + '/share/plugins'), file=index)";
    for link_type in ["symlink", "hardlink", "copy"] {
        let context = environment(link_type, more);
        let shown =
            context.shell("cd view; cat bin/app bin/alias index data/plugins/*; readlink data");
        assert_eq!(
            shown,
            "[ROOT]/view\noriginal\nlib\noriginal\n[ROOT]/view/share\n"
        );
        for file in ["view/bin/alias", "view/bin/lib"] {
            assert_eq!(context.path(file).is_symlink(), link_type == "symlink");
        }
        context.ok("verify manifest --all");
        assert_eq!(context.shell("ls -A tmp"), "");

        // What a hook made is spkg's, and goes with its package.
        context
            .write("view/bin/mine", "")
            .ok("-e e uninstall -y app");
        assert_eq!(
            context.shell("ls view view/bin"),
            "view:\nbin\nshare\n\nview/bin:\nlib\nmine\n"
        );
    }
}

#[test]
fn a_hook_reaches_neither_the_store_nor_a_file_of_the_users() {
    let more = "os.chmod(root + '/bin/lib', 0o700)\n\
                open(root + '/share/plugins/lib', 'a').write('more')\n\
                Executable('sh')('-c', f'echo more >> {root}/bin/app')";
    let context = environment("symlink", more);
    assert_eq!(context.read("view/bin/app"), "original\nmore\n");
    assert_eq!(context.read("view/share/plugins/lib"), "original\nmore");
    assert!(context.path("view/share/plugins/app").is_symlink());

    context.write("view/notes", "mine");
    hook(&context, "open(root + '/notes', 'w').write('theirs')");
    assert_has(
        &context.run("-e e env view regenerate").stderr,
        &["did not make these"],
    );
    assert_eq!(context.read("view/notes"), "mine");

    for harm in [
        "touch(self.prefix.bin.new)",
        "os.remove(self.prefix.bin.app)",
    ] {
        hook(&context, &format!("touch(root + '/half')\n{harm}"));
        let error = context.fails("-e e env view regenerate");
        assert_has(&error, &["may change only the view", "app/package.py"]);
        assert!(!context.path("view/half").exists());
    }
    context.ok("verify manifest --all");
}

#[test]
#[ignore = "needs Linux 6.7 with Landlock"]
fn a_program_that_a_hook_starts_cannot_write_into_the_store() {
    let context = environment("symlink", "");
    hook(
        &context,
        "Executable('sh')('-c', f'echo more >> {root}/bin/lib')",
    );
    context.fails("-e e env view regenerate");
    context.ok("verify manifest --all");
}

#[test]
fn hooks_choose_the_source_the_destination_and_what_is_a_conflict() {
    let context = TestContext::new();
    let moved = "def view_source(self):\n    return self.prefix.share\n\
                 def view_destination(self, view):\n    return super().view_destination(view) + '/opt'";
    let shared = "@run_after('install')\ndef share(self):\n    touch(self.prefix.common)\n";
    let tolerant = "def view_file_conflicts(self, view, merge_map):\n    return set()";
    context
        .recipe("moved", &format!("{INSTALL}{moved}"))
        .recipe("first", &format!("{INSTALL}{shared}"))
        .recipe("strict", &format!("{INSTALL}{shared}"))
        .recipe("tolerant", &format!("{INSTALL}{shared}{tolerant}"));
    context.ok("install moved first strict tolerant");
    context.ok("view symlink view moved");
    assert_eq!(
        context.shell("find view -name moved -type l"),
        "view/opt/plugins/moved\n"
    );
    context.ok("view symlink view first");
    context.fails("view symlink view strict");
    context.ok("view symlink view tolerant");
}

#[test]
fn a_view_of_packages_without_hooks_starts_no_python() {
    let context = TestContext::new();
    hook(context.recipe("lib", INSTALL), "");
    context.ok("install app");
    context.write_program("python", "touch [ROOT]/started; exit 1");
    let add = |name| {
        let mut command = context.command(&format!("view symlink view {name}"));
        context.outcome(command.env("SPKG_PYTHON", context.path("python")));
        context.path("started").exists()
    };
    assert!(!add("lib") && context.path("view/bin/lib").exists());
    assert!(add("app"));
}
