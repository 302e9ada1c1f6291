//! Packages that keep a diary of their builds, and commands that run in the background.
//!
//! Tests order events with files: a build can wait until the test creates one, and the reverse.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::harness::{Outcome, TestContext};

/// Only a test that has already failed waits this long.
pub(super) const PATIENCE: Duration = Duration::from_secs(300);

const RECIPE: &str = r#"
def note(self, word):
    with open("[ROOT]/diary", "a") as diary:
        diary.write(f"{word} {self.name}\n")

def sh(self, script):
    Executable("sh")("-ec", script)

def wait_for(self, file):
    self.sh(f"until [ -e [ROOT]/{file} ]; do [ -d [ROOT] ]; sleep 0.02; done")

def install(self, spec, prefix):
    self.note("start")
    for dependency in spec.dependencies(deptype="link"):
        if dependency.name not in ("gcc-runtime", "glibc", "musl"):
            assert can_access(dependency.prefix.bin.join(dependency.name))
    mkdirp(prefix.bin)
    touch(prefix.first)
    self.work(spec, prefix)
    touch(prefix.bin.join(self.name))
    self.note("end")

def work(self, spec, prefix):
    pass
"#;

impl TestContext {
    /// Adds a package without sources. `work` is Python that runs halfway through its install.
    pub(super) fn package(&self, name: &str, needs: &[&str], work: &str) -> &Self {
        let needs: String = (needs.iter())
            .map(|need| format!("depends_on('{need}')\n"))
            .collect();
        let head = format!("has_code = False\nversion('1.0')\n{needs}");
        self.package_with(name, &head, work)
    }

    /// The same with directives of the test's own.
    pub(super) fn package_with(&self, name: &str, directives: &str, work: &str) -> &Self {
        let work: String = work.lines().map(|line| format!("    {line}\n")).collect();
        self.recipe(name, &format!("{directives}\n{RECIPE}{work}"))
    }

    /// Adds a package whose source is a tar file with `text` in a file `greeting`, which it
    /// installs. Returns the checksum of that tar file, which `[SUM]` stands for in `directives`.
    pub(super) fn package_from_archive(&self, name: &str, text: &str, directives: &str) -> String {
        self.write(format!("upstream/{name}-1.0/greeting"), text);
        self.shell(&format!("cd upstream && tar czf {name}-1.0.tgz {name}-1.0"));
        let sum = self.shell(&format!("sha256sum upstream/{name}-1.0.tgz"))[..64].to_owned();
        let directives = directives.replace("[SUM]", &sum);
        let head = format!("url = 'file://[ROOT]/upstream/{name}-1.0.tgz'\n{directives}");
        self.package_with(name, &head, "install('greeting', prefix)");
        sum
    }

    /// `top` needs `left` and `right`, which both need `base`.
    pub(super) fn diamond(&self) -> &Self {
        self.package("base", &[], "")
            .package("left", &["base"], "")
            .package("right", &["base"], "")
            .package("top", &["left", "right"], "")
    }

    /// Runs a shell command, which must succeed, and gives its output.
    #[track_caller]
    pub(super) fn shell(&self, script: &str) -> String {
        let outcome = self.outcome(self.program("sh").args(["-ec", script]));
        assert_eq!(outcome.status, Some(0), "{script}\n{outcome}");
        outcome.stdout
    }

    /// The packages that noted this word, in order.
    pub(super) fn noted(&self, word: &str) -> Vec<String> {
        let diary = fs_err::read_to_string(self.path("diary")).unwrap_or_default();
        let names = diary
            .lines()
            .filter_map(|line| line.strip_prefix(word)?.strip_prefix(' '));
        names.map(str::to_owned).collect()
    }

    pub(super) fn wait_for_start(&self, name: &str) {
        wait_until(name, || self.noted("start").iter().any(|it| it == name));
    }

    /// The names of what is installed, sorted.
    pub(super) fn installed(&self) -> Vec<String> {
        let listing = self.ok("find --format {name}");
        let mut names: Vec<String> = listing.lines().map(str::to_owned).collect();
        names.sort();
        names
    }

    pub(super) fn location(&self, spec: &str) -> PathBuf {
        let path = self.ok(&format!("location -i {spec}"));
        self.path(path.trim().trim_start_matches("[ROOT]/"))
    }

    /// The folders in the store that are named as prefixes are, hidden ones too.
    pub(super) fn prefix_folders(&self) -> Vec<String> {
        let found = self.shell("find store -maxdepth 2 -name '*-1.0-*' -printf '%f\n' | sort");
        let name = |line: &str| line.split("-1.0-").next().unwrap().to_owned();
        found.lines().map(name).collect()
    }

    /// The names of the packages that have a stage.
    pub(super) fn staged(&self) -> Vec<String> {
        let found =
            self.shell("find stage -maxdepth 2 -name 'spack-stage-*' -printf '%f\n' | sort");
        let name = |line: &str| line.split('-').nth(2).unwrap().to_owned();
        found.lines().map(name).collect()
    }

    /// The live processes that descend from a command of this context.
    pub(super) fn processes(&self) -> Vec<Pid> {
        let mark = format!("HOME={}", self.path("home").display());
        let ours = |entry: fs_err::DirEntry| {
            let variables = std::fs::read(entry.path().join("environ")).ok()?;
            let mut variables = variables.split(|&byte| byte == 0);
            let pid = entry.file_name().to_str()?.parse().ok()?;
            variables
                .any(|variable| variable == mark.as_bytes())
                .then(|| Pid::from_raw(pid))
        };
        let all = fs_err::read_dir("/proc").unwrap();
        all.flatten().filter_map(ours).collect()
    }

    /// Waits until all that a killed command started has ended, and has let go of the store.
    pub(super) fn wait_for_silence(&self) {
        wait_until("all to end", || self.processes().is_empty());
        // A process that is ending loses its variables before its files.
        let Ok(locks) = File::open(self.path("store/.spack-db/prefix_lock")) else {
            return;
        };
        wait_until("the locks", || {
            let mut whole_file = libc::flock {
                l_type: libc::F_WRLCK as _,
                l_whence: libc::SEEK_SET as _,
                l_start: 0,
                l_len: 0,
                l_pid: 0,
            };
            fcntl(&locks, FcntlArg::F_OFD_GETLK(&mut whole_file)).unwrap();
            libc::c_int::from(whole_file.l_type) == libc::F_UNLCK
        });
    }

    /// Starts spkg in a process group of its own, as a shell would.
    pub(super) fn start(&self, arguments: &str) -> Running<'_> {
        self.start_command(&mut self.command(arguments))
    }

    pub(super) fn start_command(&self, command: &mut Command) -> Running<'_> {
        let folder = tempfile::tempdir_in(self.path("tmp")).unwrap().keep();
        let file = |name| File::create(folder.join(name)).unwrap();
        command.stdout(file("stdout")).stderr(file("stderr"));
        Running {
            context: self,
            child: command.process_group(0).spawn().unwrap(),
            folder,
        }
    }
}

/// A command in the background. It is killed if the test ends first.
pub(super) struct Running<'a> {
    context: &'a TestContext,
    child: Child,
    folder: PathBuf,
}

impl Running<'_> {
    pub(super) fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id() as i32)
    }

    /// Signals its process group, as a terminal does.
    pub(super) fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(-self.pid().as_raw()), signal).unwrap();
    }

    pub(super) fn wait_for_message(&self, text: &str) {
        wait_until(text, || self.output("stderr").contains(text));
    }

    pub(super) fn finish(mut self) -> Outcome {
        wait_until("spkg to end", || self.child.try_wait().unwrap().is_some());
        Outcome {
            status: self.child.wait().unwrap().code(),
            stdout: self.output("stdout"),
            stderr: self.output("stderr"),
        }
    }

    #[track_caller]
    pub(super) fn succeed(self) -> Outcome {
        let outcome = self.finish();
        assert_eq!(outcome.status, Some(0), "{outcome}");
        outcome
    }

    fn output(&self, stream: &str) -> String {
        self.context.read(self.folder.join(stream))
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[track_caller]
pub(super) fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub(super) fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// A generator for each round of a seeded test. `SPKG_TEST_ROUNDS` and `SPKG_TEST_SEED` choose
/// how many there are and the first seed.
pub(super) fn rounds(usually: u64) -> impl Iterator<Item = (u64, StdRng)> {
    let number = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let first = number("SPKG_TEST_SEED", 1);
    let seeds = first..first + number("SPKG_TEST_ROUNDS", usually);
    seeds.map(|seed| (seed, StdRng::seed_from_u64(seed)))
}
