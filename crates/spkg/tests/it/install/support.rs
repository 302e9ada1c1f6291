//! Packages that keep a diary of their builds.
//!
//! Tests order events with files: a build can wait until the test creates one, and the reverse.

use std::path::PathBuf;

pub(super) use spkg_test::{PATIENCE, Running, assert_has, rounds, wait_until};

use crate::harness::TestContext;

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
}
