//! `migrate shim`, and what changes when spkg is run as `spack`.

use spkg_test::assert_has;

use super::site;
use crate::harness::TestContext;

#[test]
fn a_moved_shim_serves_a_script_from_its_own_folder() {
    let context = site();
    context.write("system/config.yaml", "config: {}\n");
    context.configure("config", "config: {install_tree: {root: /nowhere}}\n");
    context.ok("migrate shim first");
    context.write(
        "script",
        "set -eu\n\
         . ./moved/share/spack/setup-env.sh\n\
         echo \"$SPACK_ROOT\"; spack --version; spack bootstrap now; spack bootstrap status\n\
         spack env create work >&2\n\
         spacktivate work\n\
         spack add app >&2; spack install >&2; app; echo \"$SPACK_ENV\"\n\
         spack location -i app | sed 's,/linux-.*,,'\n\
         despacktivate\n\
         echo \"${SPACK_ENV-none}\"\n\
         spack-python -c 'print(spack.paths.spack_root)'\n\
         python3 -c 'import runpy, sys; print(runpy.run_path(sys.argv[1])[\"spack_version\"])' \\\n\
         \"$SPACK_ROOT/lib/spack/spack/__init__.py\"\n",
    );
    assert_eq!(
        context.shell("mv first moved; sh script"),
        "[ROOT]/moved\n1.2.0\nHello from app\n[ROOT]/moved/var/spack/environments/work\n\
         [ROOT]/moved/opt/spack\nnone\n[ROOT]/moved\n1.2.0\n"
    );
}

#[test]
fn advice_names_the_command_that_the_user_types() {
    let context = site();
    context.ok("migrate shim s");
    let script = "for words in 'env create a' 'env activate a' 'env rollback' 'audit externals'; do \
                  s/bin/spack $words 2>&1 || true; done";
    let messages = context.shell(script);
    assert_has(
        &messages,
        &["spack env activate a", "`spack audit packages`"],
    );
    assert!(
        !messages.contains("`spkg ") && !messages.contains("(spkg "),
        "{messages}"
    );
}

#[test]
fn a_shim_writes_to_the_scopes_that_spack_does() {
    let context = TestContext::new();
    context.ok("migrate shim s");
    context.shell(
        "s/bin/spack config add config:build_jobs:3\n\
         s/bin/spack mirror add --scope defaults near /near\n\
         export SPACK_DISABLE_LOCAL_CONFIG=1\n\
         s/bin/spack config add config:build_jobs:5\n\
         s/bin/spack repo set --destination /recipes builtin",
    );
    assert_has(&context.read("home/.spack/config.yaml"), &["build_jobs: 3"]);
    assert_has(&context.read("s/etc/spack/config.yaml"), &["build_jobs: 5"]);
    assert_has(&context.read("s/etc/spack/repos.yaml"), &["/recipes"]);
    assert_has(
        &context.read("s/etc/spack/defaults/mirrors.yaml"),
        &["/near"],
    );

    context.write("s/etc/spack/defaults/repos.yaml", "# Ours.\n");
    context.write("s/share/spack/setup-env.sh", "# Outdated.\n");
    context.ok("migrate shim s");
    assert_eq!(context.read("s/etc/spack/defaults/repos.yaml"), "# Ours.\n");
    assert_has(&context.read("s/share/spack/setup-env.sh"), &["shell init"]);
}

#[test]
fn a_real_checkout_is_shared_and_never_overwritten() {
    let context = site();
    context
        .write("system/config.yaml", "config: {}\n")
        .write("real/lib/spack/spack/main.py", "")
        .write(
            "real/etc/spack/config.yaml",
            "config: {install_tree: {root: $spack/apps}}\n",
        )
        .write("other/bin/spack", "mine");
    assert_has(
        &context.fails("migrate shim real"),
        &["real Spack checkout", "--share"],
    );
    assert_has(&context.fails("migrate shim other"), &["bin/spack"]);
    assert_eq!(
        context.shell("ls real other; cat other/bin/spack"),
        "other:\nbin\n\nreal:\netc\nlib\nmine"
    );

    context.ok("migrate shim s --share real");
    let prefix = context.shell("s/bin/spack install lib >&2; s/bin/spack location -i lib");
    assert!(prefix.starts_with("[ROOT]/real/apps/"), "{prefix}");
    assert_has(&context.read("s/etc/spack/config.yaml"), &["$spack/apps"]);
}

#[test]
fn only_the_name_spack_gives_its_version() {
    let context = TestContext::new();
    std::os::unix::fs::symlink(context.spkg(), context.path("spack")).unwrap();
    assert_eq!(context.shell("./spack -V"), "1.2.0\n");
    assert!(context.ok("--version").starts_with("spkg "));
}

#[test]
fn the_global_options_of_spack_are_taken() {
    let context = site();
    assert_has(
        &context
            .run("--backtrace --stacktrace --timestamp bootstrap now")
            .stderr,
        &["==> [2"],
    );
    context.ok("install lib");
    assert_eq!(context.ok("-b find --format {name}"), "");
    assert_has(&context.ok("-H"), &["migrate"]);
    assert_has(&context.run("-p --lines 5 arch").stderr, &["warning: "]);
    assert_eq!(context.run("-m arch").status, Some(2));
    assert_has(
        &context.ok("--print-shell-vars sh"),
        &[
            "_sp_sys_type=linux-debian12-x86_64\n",
            "_sp_tcl_roots=[ROOT]/",
        ],
    );

    context.write("e/spack.yaml", "spack: {specs: []}\n");
    context.repository("e/.spack-env/repos/kept", "kept");
    context.shell("cp -r repo/spack_repo/builtin/packages/lib e/.spack-env/repos/kept/spack_repo/kept/packages");
    assert_has(
        &context.ok("-e e --use-env-repo location -p lib"),
        &["/kept/"],
    );
}

#[test]
#[ignore = "needs bash, zsh, fish and tcsh"]
fn every_shell_can_source_its_setup_file() {
    let context = site();
    context.ok("migrate shim 'my spack'");
    context.write("e/spack.yaml", "spack: {specs: [], view: false}\n");
    let tree = "my spack/share/spack/modules/linux-debian12-x86_64";
    context.write(format!("{tree}/lib/1.0"), "");
    for (shell, start, extension) in [
        ("bash", "shopt -s expand_aliases; module() { :; }", "sh"),
        ("zsh", "module() { :; }", "sh"),
        ("fish", "function module; end", "fish"),
        ("tcsh", "", "csh"),
    ] {
        let script = format!(
            "{start}\nsource 'my spack/share/spack/setup-env.{extension}'\n\
             printenv SPACK_ROOT\nprintenv MODULEPATH\nspacktivate e\nprintenv SPACK_ENV\n\
             despacktivate\nprintenv SPACK_ENV\nenv spack --version\n"
        );
        context.write("script", &script);
        assert_eq!(
            context.shell(&format!("{shell} script")),
            format!("[ROOT]/my spack\n[ROOT]/{tree}\n[ROOT]/e\n1.2.0\n"),
            "{shell}"
        );
    }
}
