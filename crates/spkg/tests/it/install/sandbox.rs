//! Builds under `config:sandbox`. The site's `tmp` is their temporary folder, so the rest of the
//! site is out of bounds.

use spkg_test::server::{Server, response};

use super::compiling::{IN_C, with_compilers};
use super::parallel::{JOB, most_at_once};
use super::support::assert_has;
use crate::harness::TestContext;

/// Confines builds to the system's folders, the diary and what `more` adds.
fn confine(context: &TestContext, more: &str) {
    let config = format!(
        "config:\n  sandbox:\n    enable: true\n    allow_read: [/usr, /etc, '[ROOT]/inputs']\n    \
         allow_write: ['[ROOT]/diary', '[ROOT]/nowhere']\n    {more}\n"
    );
    context.write("diary", "").configure("config", &config);
}

#[test]
#[ignore = "needs Linux 6.7 with Landlock"]
fn a_build_that_writes_outside_its_folders_is_stopped() {
    let context = TestContext::new();
    confine(&context, "");
    let own = "self.sh(f'touch here $TMPDIR/there; mv here {prefix}; echo > /dev/null')";
    context
        .write("home/notes", "mine")
        .package("base", &[], own);
    let outcome = context.run("install base");
    assert_has(&outcome.stderr, &["Landlock confines reading and writing"]);
    assert_has(&context.ok("logs base"), &["==> Sandbox: Landlock"]);

    for (work, denial) in [
        (
            "touch('[ROOT]/home/new')",
            "may not read or write [ROOT]/home/new",
        ),
        (
            "os.truncate('[ROOT]/home/notes', 0)",
            "may not read or write [ROOT]/home/notes",
        ),
        (
            "self.sh('rm [ROOT]/home/notes')",
            "may not read or write [ROOT]/home/notes",
        ),
        (
            "self.sh('touch ' + spec['base'].prefix.new)",
            "may not write [ROOT]/store/",
        ),
    ] {
        context.package("app", &["base"], &format!("import os\n{work}"));
        assert_has(&context.fails("install app"), &[denial, "allow_write"]);
    }
    let patching =
        "has_code = False\nversion('1.0')\ndef patch(self):\n    touch('[ROOT]/home/new')";
    context
        .package_with("app", patching, "")
        .fails("install app");
    assert_eq!(context.read("home/notes"), "mine");
    assert!(!context.path("home/new").exists() && !context.location("base").join("new").exists());
    assert_eq!(context.installed(), ["base"]);

    context.ok("-c 'config:sandbox:allow_write:[\"[ROOT]/home\"]' install app");
    assert!(context.path("home/new").exists());
}

#[test]
#[ignore = "needs Linux 6.7 with Landlock"]
fn a_build_reads_its_dependencies_and_no_other_package() {
    let context = TestContext::new();
    confine(&context, "");
    context.package("base", &[], "").package("other", &[], "");
    context.ok("install base other");
    let read = |name| format!("open('{}/first').read()", context.location(name).display());
    context.package("app", &["base"], &read("other"));
    let other = context.ok("location -i other");
    let denial = format!("may not read or write {}/first", other.trim());
    assert_has(&context.fails("install app"), &[&denial]);
    context
        .package("app", &["base"], &read("base"))
        .ok("install app");
}

#[test]
#[ignore = "needs Linux 6.7 with Landlock"]
fn by_default_not_even_the_system_is_readable_and_the_failure_says_so() {
    let context = TestContext::new();
    let plain = "has_code = False\nversion('1.0')\ndef install(self, spec, prefix):\n    ";
    context.recipe("quiet", &format!("{plain}touch(prefix.file)"));
    context.recipe("shell", &format!("{plain}Executable('sh')('-c', 'true')"));
    context.ok("-c config:sandbox:enable:true install quiet");
    let error = context.fails("-c config:sandbox:enable:true install shell");
    assert_has(&error, &["may not read or write /usr/bin/", "allow_read"]);
}

#[test]
#[ignore = "needs Linux 6.7 with Landlock"]
fn a_build_opens_no_connection_if_the_network_is_not_allowed() {
    let context = TestContext::new();
    let server = Server::answering(|_| response("200 OK", b"hello"));
    let get = format!(
        "import urllib.request\nurllib.request.urlopen('{}/file').read()",
        server.url
    );
    context.package("caller", &[], &get);
    confine(&context, "allow_network: false");
    let error = context.fails("install caller");
    assert_has(
        &error,
        &[
            "blocks TCP",
            "may not open a TCP connection",
            "allow_network",
        ],
    );
    assert!(server.requests().is_empty());

    confine(&context, "");
    context.ok("install caller");
    assert_eq!(server.requests().len(), 1);
}

#[test]
#[ignore = "needs Linux 6.7 with Landlock"]
fn compilers_work_and_share_the_job_slots() {
    let context = with_compilers();
    confine(&context, "allow_network: false");
    context
        .write("inputs/main.c", "int main(void) { return 0; }\n")
        .write("inputs/job", JOB)
        .write_program("inputs/compiler", "exec sh [ROOT]/inputs/job 2");
    let work = "self.sh(f'cc [ROOT]/inputs/main.c -o {prefix.bin}/main; {prefix.bin}/main')\n\
                self.sh('for n in 1 2 3 4 5; do SPACK_CC=[ROOT]/inputs/compiler cc -c $n.c & done; wait')";
    context.package_with("greedy", IN_C, work);
    context.start("install -j2 greedy").succeed();
    assert_eq!((context.noted("out").len(), most_at_once(&context)), (5, 2));
}

#[test]
#[ignore = "needs Linux 6.7 with Landlock"]
fn a_working_copy_is_writable() {
    let context = TestContext::new();
    confine(&context, "");
    context
        .write("work/source", "")
        .package("app", &[], "touch('product')");
    context.ok("dev-build -d work app@1.0");
    assert!(context.path("work/product").exists());
}
