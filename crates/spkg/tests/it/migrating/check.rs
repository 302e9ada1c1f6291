//! `migrate check`.

use spkg_test::assert_has;

use super::{PROGRAM, site};
use crate::harness::TestContext;

#[test]
fn a_site_is_tried_and_left_as_it_was() {
    let context = site().with_variable("SPKG_ROOT", "[ROOT]/old");
    context
        .write("system/config.yaml", "config: {}\n")
        .write(
            "old/etc/spack/modules.yaml",
            "modules: {default: {enable: [tcl]}}\n",
        )
        .write(
            "old/var/spack/environments/bad/spack.yaml",
            "spack: {spex: []}\n",
        );
    for (name, root) in [("same", "lib@1.0"), ("moves", "app")] {
        let manifest =
            format!("spack: {{specs: [{root}], view: false, concretizer: {{reuse: false}}}}\n");
        context.write(
            format!("old/var/spack/environments/{name}/spack.yaml"),
            &manifest,
        );
        context.ok(&format!("-e {name} install"));
    }
    context
        .recipe(
            "app",
            &format!("{PROGRAM}version('2.0')\ndepends_on('lib')"),
        )
        .recipe("odd", "import spack.solver.asp");
    let listing =
        "find old repo system home/.spack home/.config -printf '%p %s %T@\\n' 2>&1 | sort";
    let before = context.shell(listing);

    let outcome = context.run("migrate check old");
    assert_eq!(outcome.status, Some(1), "{outcome}");
    assert_has(
        &outcome.stdout,
        &[
            "ok    configuration: ",
            "fails recipes: ",
            "loaded 2 of 3 recipes",
            "[ROOT]/old/opt/spack: 2 packages installed",
            "a refresh would add 0 modules",
            "fails environment: [ROOT]/old/var/spack/environments/bad: ",
            "same: solving it again gives the same lockfile",
            "change app from @1.0",
        ],
    );
    assert_has(&outcome.stderr, &["found 2 problems"]);
    assert_eq!(context.shell(listing), before);
}

#[test]
fn each_line_of_a_script_that_would_not_work_is_named() {
    let context = TestContext::new();
    context.write(
        "deploy.sh",
        "\u{feff}git clone https://example.org/spack/spack.git\r\n\
         # spack unit-test\r\n\
         echo 'spack unit-test' spack unit-test\r\n\
         if ! spack -e \"$env\" install -j $JOBS $FLAGS zlib 2>&1 >log; then :; fi\r\n\
         where=\"$($SPACK_ROOT/bin/spack location \\\r\n  --nonsense zlib)\"\r\n\
         \t$(SANDBOX) $(SPACK) unit-test\r\n\
         spack $action zlib; spack load zlib | cat\r\n\
         PYTHONPATH=$SPACK_ROOT/lib/spack python3 tool.py",
    );
    context.write(
        "tool.py",
        "import os, spack.store\nfrom spack.solver import asp\nopen('ran', 'w')\n",
    );
    let outcome = context.run("migrate check --script deploy.sh tool.py");
    let failed = outcome
        .stdout
        .lines()
        .filter_map(|line| line.strip_prefix("fails script: "));
    let places: Vec<_> = failed.filter_map(|line| line.split(": ").next()).collect();
    assert_eq!(
        places.join(" "),
        "deploy.sh:1 deploy.sh:5 deploy.sh:7 deploy.sh:9 tool.py:2",
        "{outcome}"
    );
    assert_has(
        &outcome.stdout,
        &[
            "--nonsense",
            "accepted 2 commands, and cannot judge 1",
            "spack.solver.asp",
        ],
    );
    assert!(!context.path("ran").exists());
}
