//! Binary caches, from `gpg create` to a program that runs in another store.

use std::path::PathBuf;

use crate::harness::TestContext;
use crate::server::{Server, cut_off};

const LIBRARY: &str = r#"has_code = False
version("1.0")
version("0.9")

def install(self, spec, prefix):
    mkdirp(prefix.lib)
    with open("greet.c", "w") as source:
        source.write('const char *home(void) { return "%s"; }' % prefix.share)
    Executable("cc")("-shared", "-fPIC", "greet.c", "-o", prefix.lib.join("libgreet.so"))
"#;

const PROGRAM: &str = r#"has_code = False
version("1.0")
depends_on("greet")
depends_on("helper", type="build")

def install(self, spec, prefix):
    mkdirp(prefix.bin)
    with open("main.c", "w") as source:
        source.write("int puts(const char *); const char *home(void); int main() { puts(home()); }")
    lib = spec["greet"].prefix.lib
    Executable("cc")("main.c", f"-L{lib}", f"-Wl,-rpath,{lib}", "-lgreet", "-o", prefix.bin.hello)
"#;

const PLAIN: &str =
    "has_code = False\nversion('1.0')\ndef install(self, spec, prefix):\n    touch(prefix.file)\n";

/// `hello`, the library that it links and a build tool, with a signing key and the mirror `site`.
pub(crate) fn site() -> TestContext {
    let context = TestContext::new();
    context
        .recipe("greet", LIBRARY)
        .recipe("hello", PROGRAM)
        .recipe("helper", PLAIN);
    context.ok("gpg create Builder builder@example.invalid");
    context.ok("mirror add site [ROOT]/cache");
    context
}

/// The same after `hello` was built and pushed, with the store gone and another one configured.
fn pushed() -> TestContext {
    let context = site();
    context.ok("install hello ^greet@0.9");
    context.ok("buildcache push --update-index site hello");
    move_store(&context);
    context
}

pub(crate) fn move_store(context: &TestContext) {
    fs_err::remove_dir_all(context.path("store")).unwrap();
    context.configure("config", "config:\n  install_tree:\n    root: [ROOT]/new\n");
}

fn installed(context: &TestContext) -> String {
    context.run("find --format {name}{@version}").stdout
}

fn cached(context: &TestContext) -> Vec<String> {
    let listing = context.ok("buildcache list");
    listing
        .lines()
        .filter(|line| line.contains('@'))
        .map(str::to_owned)
        .collect()
}

pub(crate) fn manifest(context: &TestContext, name: &str) -> PathBuf {
    let folder = context.path("cache/v3/manifests/spec").join(name);
    folder.read_dir().unwrap().next().unwrap().unwrap().path()
}

/// The path of a package's archive from the top of the cache.
pub(crate) fn archive(context: &TestContext, name: &str) -> String {
    let text = context.read(manifest(context, name));
    let sum = &text.split("\"checksum\": \"").nth(1).unwrap()[..64];
    format!("blobs/sha256/{}/{sum}", &sum[..2])
}

/// Makes the mirror `site` a server, which cuts short the file at `damaged`.
fn serve(context: &TestContext, damaged: String) -> Server {
    let server = Server::folder_with(context.path("cache"), move |path, content| {
        cut_off("200 OK", content, if path == damaged { 10 } else { 0 })
    });
    context.ok(&format!("mirror set-url site {}", server.url));
    // This waits for the index however slow the machine is, and a solve does not.
    context.ok("buildcache list");
    server
}

#[track_caller]
fn assert_refused(context: &TestContext, file: &str, reason: &str) {
    let error = context.fails("install hello");
    for part in ["mirror `site`", file, reason] {
        assert!(error.contains(part), "no `{part}` in:\n{error}");
    }
    assert_eq!(installed(context), "");
}

#[test]
fn a_program_from_a_server_runs_in_another_store_and_needs_no_python() {
    let context = pushed().with_variable("SPKG_PYTHON", "/bin/false");
    serve(&context, String::new());
    assert_eq!(cached(&context), ["greet@0.9", "hello@1.0", "helper@1.0"]);
    let tree = context.ok("spec hello");
    assert!(
        tree.starts_with("[b]") && tree.contains("greet@0.9"),
        "{tree}"
    );

    context.ok("install --cache-only hello");
    assert_eq!(installed(&context), "greet@0.9\nhello@1.0\n");
    let prefix = |name| context.ok(&format!("location -i {name}")).trim().to_owned();
    let program = context
        .path(prefix("hello").replace("[ROOT]/", ""))
        .join("bin/hello");
    let printed = context.outcome(&mut context.program(program)).stdout;
    assert_eq!(
        printed.trim().trim_start_matches('/'),
        prefix("greet") + "/share"
    );
    context.ok("verify manifest --all");
    // Its build tool is not here, and need not be.
    context.ok("buildcache push ./second hello");
}

#[test]
fn flags_choose_between_binaries_and_sources() {
    let context = pushed();
    let hash = context.ok("spec --format {hash:7} greet");
    assert_eq!(
        context.ok(&format!("spec --format {{version}} /{hash}")),
        "0.9\n"
    );
    assert!(
        context
            .fails("install --cache-only --fresh greet")
            .contains("greet@1.0")
    );
    fs_err::remove_file(context.path("cache").join(archive(&context, "greet"))).unwrap();
    context.ok("install --no-cache greet");
    assert_eq!(installed(&context), "greet@0.9\n");
}

#[test]
fn a_changed_archive_or_manifest_installs_nothing() {
    let context = pushed();
    let path = archive(&context, "greet");
    let mut bytes = fs_err::read(context.path("cache").join(&path)).unwrap();
    bytes[20] ^= 1;
    fs_err::write(context.path("cache").join(&path), bytes).unwrap();
    assert_refused(&context, &path, "wrong checksum");

    let file = manifest(&context, "greet");
    let sum = |name| {
        archive(&context, name)
            .rsplit('/')
            .next()
            .unwrap()
            .to_owned()
    };
    context.write(
        &file,
        &context.read(&file).replace(&sum("greet"), &sum("helper")),
    );
    assert_refused(&context, "greet-0.9", "signature does not match");
}

#[test]
fn a_cut_off_download_installs_nothing() {
    let context = pushed();
    let path = archive(&context, "greet");
    serve(&context, path.clone());
    assert_refused(&context, &path, "cut off");
}

#[test]
fn an_untrusted_key_installs_nothing_until_it_is_trusted() {
    let context = pushed();
    context.ok("gpg export key.pub");
    context.ok("gpg untrust --signing Builder");
    assert!(
        context
            .ok("buildcache keys")
            .contains("Builder <builder@example.invalid>")
    );
    assert_eq!(context.ok("gpg list"), "");
    assert_refused(&context, ".spec.manifest.json", "which you do not trust");

    context.ok("buildcache keys --install --trust");
    context.ok("install greet");
    context.ok("gpg untrust Builder");
    context.ok("gpg trust key.pub");
    context.ok("install hello");
    assert_eq!(context.ok("gpg list --signing"), "");
}

#[test]
fn an_unsigned_binary_needs_a_mirror_or_a_flag_that_says_so() {
    let context = site();
    context.ok("install hello");
    context.ok("buildcache push --unsigned site hello");
    move_store(&context);
    assert!(context.run("spec hello").stderr.contains("has no index"));
    assert_refused(&context, ".spec.manifest.json", "not signed");
    context.ok("install --cache-only --no-check-signature greet");
    context.ok("mirror set --unsigned site");
    context.ok("install --cache-only hello");
}

#[test]
fn autopush_signs_each_build_that_the_filters_admit() {
    let context = site();
    let mirror = "{url: '[ROOT]/cache', autopush: true, exclude_binary: [helper]}";
    context.configure("mirrors", &format!("mirrors:\n  site: {mirror}\n"));
    context.ok("install hello");
    context.ok("buildcache update-index site");
    assert_eq!(cached(&context), ["greet@1.0", "hello@1.0"]);
    assert!(!context.path("cache/v3/manifests/spec/helper").exists());
    move_store(&context);
    context.ok("install --cache-only hello");
}

#[test]
fn push_takes_what_its_flags_and_the_licence_allow() {
    let context = site();
    context.recipe("secret", &format!("redistribute(binary=False)\n{PLAIN}"));
    context.write(
        "env/spack.yaml",
        "spack:\n  specs: [hello, secret]\n  view: false\n",
    );
    context.ok("-e ./env concretize");
    assert!(
        context
            .fails("-e ./env buildcache push site")
            .contains("not installed")
    );
    context.ok("-e ./env buildcache push --allow-missing site");
    context.ok("-e ./env install");
    let push = |flags: &str| {
        context.ok(&format!(
            "-e ./env buildcache push --update-index {flags} site"
        ));
        cached(&context).join(" ")
    };
    assert_eq!(
        push("--only dependencies --without-build-dependencies"),
        "greet@1.0"
    );
    assert_eq!(push("--only package"), "greet@1.0 hello@1.0");
    assert_eq!(
        push("--private"),
        "greet@1.0 hello@1.0 helper@1.0 secret@1.0"
    );
    assert!(
        context
            .run("buildcache push site greet")
            .stderr
            .contains("1 spec already")
    );
    assert!(
        context
            .run("buildcache push -f site greet")
            .stderr
            .contains("Pushed greet")
    );
}

#[test]
fn a_recipe_mends_its_prefix_after_relocation() {
    let context = site();
    let hook = "def _post_buildcache_install_hook(self):\n    touch(self.prefix.mended)";
    context.recipe("hooked", &format!("{PLAIN}{hook}"));
    context.ok("install hooked");
    context.ok("buildcache push site hooked");
    move_store(&context);
    context.ok("install --cache-only hooked");
    let prefix = context
        .ok("location -i hooked")
        .trim()
        .replace("[ROOT]/", "");
    assert!(context.path(prefix).join("mended").exists());
}

#[test]
fn a_solve_goes_on_without_a_silent_mirror() {
    let context = site();
    context.ok(&format!("mirror set-url site {}", Server::silent().url));
    let outcome = context.run("spec --format {name} hello");
    assert_eq!(outcome.stdout, "hello\n");
    assert!(
        outcome.stderr.contains("`site` did not answer in time"),
        "{outcome}"
    );
}

#[test]
fn a_longer_root_is_refused_with_the_padding_that_then_works() {
    let context = pushed();
    let longer = "-c config:install_tree:root:[ROOT]/a-much-longer-root";
    let error = context.fails(&format!("{longer} install greet"));
    assert!(error.contains("`lib/libgreet.so`"), "{error}");
    let padding = error
        .split("padded_length: ")
        .nth(1)
        .unwrap()
        .split('`')
        .next()
        .unwrap();

    let padded = format!("-c config:install_tree:padded_length:{padding}");
    context.ok(&format!("{padded} install --no-cache greet"));
    context.ok(&format!("{padded} buildcache push --force site greet"));
    context.ok(&format!("{longer} install --cache-only greet"));
}

#[test]
fn a_first_line_that_relocation_makes_too_long_still_runs() {
    let context = site();
    let script = r##"    symlink("/bin/sh", prefix.sh)
    with open(prefix.script, "w") as script:
        script.write(f"#!{prefix.sh}\necho ran\n")
    set_executable(prefix.script)"##;
    context.recipe("scripted", &format!("{PLAIN}{script}"));
    context.ok("install scripted");
    context.ok("buildcache push site scripted");
    move_store(&context);
    let padded = "-c config:install_tree:padded_length:300";
    context.ok(&format!("{padded} install --cache-only scripted"));
    let prefix = context.ok(&format!("{padded} location -i scripted"));
    let script = context
        .path(prefix.trim().replace("[ROOT]/", ""))
        .join("script");
    assert_eq!(
        context.outcome(&mut context.program(script)).stdout,
        "ran\n"
    );
}

#[test]
fn an_install_builds_when_a_mirror_is_silent() {
    let context = site();
    context.ok(&format!("mirror set-url site {}", Server::silent().url));
    let outcome = context.run("-c config:connect_timeout:1 install --fresh hello");
    assert_eq!(outcome.status, Some(0), "{outcome}");
    let warnings = outcome
        .stderr
        .matches("cannot look for binaries in mirror `site`");
    assert_eq!(warnings.count(), 1, "{outcome}");
}

#[test]
fn autopush_withholds_what_may_not_be_redistributed() {
    let context = site();
    context.recipe("secret", &format!("redistribute(binary=False)\n{PLAIN}"));
    context.ok("mirror set --autopush site");
    context.ok("install secret helper");
    context.ok("buildcache update-index site");
    assert_eq!(cached(&context), ["helper@1.0"]);
}

#[test]
fn a_push_shares_a_groups_cache_and_sweeps_only_old_partial_files() {
    use std::os::unix::fs::PermissionsExt;
    let context = site();
    context.ok("install helper");
    for name in [".spkg-old.tmp", ".spkg-new.tmp", "theirs.tmp"] {
        context.write(format!("shared/blobs/{name}"), "");
        let file = std::fs::File::open(context.path("shared/blobs").join(name)).unwrap();
        if !name.contains("new") {
            file.set_modified(std::time::UNIX_EPOCH).unwrap();
        }
    }
    fs_err::set_permissions(context.path("shared"), PermissionsExt::from_mode(0o2775)).unwrap();
    assert!(
        context
            .fails("buildcache push shared helper")
            .contains("no mirror `shared`")
    );
    let script = "umask 077; spkg buildcache push ./shared helper";
    assert_eq!(
        context
            .outcome(context.program("sh").args(["-c", script]))
            .status,
        Some(0)
    );
    let is_left = |name| context.path("shared/blobs").join(name).exists();
    assert_eq!(
        [".spkg-old.tmp", ".spkg-new.tmp", "theirs.tmp"].map(is_left),
        [false, true, true]
    );
    for entry in spkg_host::tree::Walk::of(&context.path("shared/v3")) {
        let entry = entry.unwrap();
        let found = entry.metadata().unwrap();
        let wanted = match found.is_dir() {
            true => 0o775,
            // Only those who may write to a lock can take it.
            false if entry.path.ends_with(".spkg-lock") => 0o664,
            false => 0o644,
        };
        assert_eq!(found.permissions().mode() & 0o777, wanted);
    }
}
