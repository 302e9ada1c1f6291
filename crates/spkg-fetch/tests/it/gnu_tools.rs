//! Comparisons with GNU patch and GNU tar, which Spack uses.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use spkg_fetch::unpack::unpack_source;
use spkg_fetch::{Algorithm, apply_patch};
use spkg_host::tree::Walk;

use crate::support::Site;

fn shell(folder: &Path, script: &str) -> Output {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(folder);
    command.env_remove("POSIXLY_CORRECT").output().unwrap()
}

/// The kind, content and permissions of all in `folder`, and with `has_times` the times of its files.
fn listing(folder: &Path, has_times: bool) -> BTreeMap<PathBuf, String> {
    let describe = |entry: spkg_host::tree::Entry| {
        let found = entry.metadata().unwrap();
        let text = if found.is_file() {
            let sum = Algorithm::Sha256.sum(fs::File::open(&entry.path).unwrap());
            let time = has_times.then(|| (found.mtime(), found.mtime_nsec()));
            let (mode, links) = (found.mode() & 0o300, found.nlink());
            format!("{} {mode:o} {links} {time:?}", sum.unwrap())
        } else {
            format!("{:?}", fs::read_link(&entry.path).ok())
        };
        (entry.relative_to(folder).to_owned(), text)
    };
    Walk::below(folder).flatten().map(describe).collect()
}

struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = (self.0.wrapping_mul(6_364_136_223_846_793_005)).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    /// `text` with lines added, removed and replaced. Few letters make for many false matches.
    fn edited(&mut self, text: &str, edits: usize, letters: usize) -> String {
        let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
        for _ in 0..edits {
            let at = self.below(lines.len() + 1);
            let end = lines.len().min(at + self.below(2));
            let count = self.below(3);
            let new: Vec<_> = (0..count)
                .map(|_| self.below(letters).to_string())
                .collect();
            lines.splice(at..end, new);
        }
        let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
        match self.below(25) {
            0 => text.trim_end().to_owned(),
            _ => text,
        }
    }
}

#[test]
#[ignore = "needs GNU patch and diff"]
fn random_patches_leave_what_gnu_patch_leaves() {
    let count = std::env::var("SPKG_TEST_PATCHES").map_or(600, |it| it.parse().unwrap());
    let (mut differences, mut applied) = (Vec::new(), 0);
    for seed in 0..count {
        let (site, mut dice) = (Site::new(), Dice(seed));
        let letters = [2, 3, 6, 40][dice.below(4)];
        let [length, changes, drift] = [60, 5, 4].map(|limit| dice.below(limit));
        let old = dice.edited("", length, letters);
        let middle = dice.edited(&old, changes + 1, letters);
        let new = dice.edited(&middle, 1, letters);
        let (is_reversed, is_series) = (dice.below(6) == 0, dice.below(5) == 0);
        let target = dice.edited(if is_reversed { &middle } else { &old }, drift, letters);
        let files = [("a/f", &old), ("b/f", &middle), ("c/f", &new)];
        for (name, text) in files
            .into_iter()
            .chain([("ours/f", &target), ("gnu/f", &target)])
        {
            site.write(name, text);
        }
        let format = ["-U0", "-U1", "-U2", "-U3", "-U3", "-U5", "-C2", "-C3"][dice.below(8)];
        let second = if is_series { "diff" } else { ":" };
        let reverse = if is_reversed { "-R" } else { "" };
        // With `-N` it refuses a patch that seems reversed, and does not ask.
        let script = format!(
            "diff {format} a/f b/f >p || :; {second} {format} b/f c/f >>p || :
             patch -s -N -p1 {reverse} -d gnu -i ../p"
        );
        let is_accepted = shell(site.root(), &script).status.success();
        let patch = fs::read_to_string(site.path("p")).unwrap();
        let outcome = apply_patch(patch.as_bytes(), &site.path("ours"), 1, is_reversed);
        let [ours, gnu] = ["ours", "gnu"].map(|name| listing(&site.path(name), false));
        applied += u64::from(is_accepted);
        if outcome.is_ok() != is_accepted || is_accepted && ours != gnu {
            differences.push(format!(
                "seed {seed} {reverse}: {outcome:?}, GNU {is_accepted}\n{ours:?}\n{gnu:?}\n{target:?}\n{patch}"
            ));
        }
    }
    let count_of_differences = differences.len();
    differences.sort_by_key(String::len);
    differences.truncate(6);
    let examples = differences.join("\n");
    assert_eq!(count_of_differences, 0, "{examples}");
    assert!(applied > count / 2);
}

/// The names that the two unpack differently.
fn differences_from_gnu_tar(archive: &Path) -> Vec<PathBuf> {
    let site = Site::new();
    let script = format!("mkdir gnu; tar -C gnu -oxf '{}'", archive.display());
    assert!(shell(site.root(), &script).status.success(), "{script}");
    let top = unpack_source(archive, None, &site.path("ours")).unwrap();
    let gnu = listing(&site.path("gnu").join(top.unwrap_or_default()), true);
    let ours = listing(&site.path("ours"), true);
    let names = gnu.keys().chain(ours.keys());
    let different = names.filter(|name| gnu.get(*name) != ours.get(*name));
    different.cloned().collect()
}

#[test]
#[ignore = "needs GNU tar"]
fn every_format_of_gnu_tar_unpacks_alike() {
    let site = Site::new();
    let script = r#"long=$(printf %0120d 0); mkdir -p t/$long; cd t
        echo a >$long/$long; ln $long/$long hard; ln -s $long/$long soft; echo b >'line
break é'"$long"
        echo c >early; touch -d '1960-01-01 00:00:00.25' early; chmod +x early
        for at in $(seq 40); do echo $at | dd of=holes bs=16k seek=$at conv=notrunc; done
        truncate -s 1M holes"#;
    assert!(shell(site.root(), script).status.success());
    for options in [
        "-H gnu -S",
        "-H oldgnu -V label",
        "-H gnu -g snapshot",
        "-H pax -S --sparse-version=0.0",
        "-H pax -S --sparse-version=0.1",
        "-H pax -S --sparse-version=1.0",
        "-H pax --pax-option=comment=global",
    ] {
        let made = shell(site.root(), &format!("tar {options} -cf t.tar t"));
        assert!(made.status.success(), "{options}");
        let differences = differences_from_gnu_tar(&site.path("t.tar"));
        assert!(differences.is_empty(), "{options}: {differences:?}");
    }
    // A folder of real archives, such as a mirror, can be compared too.
    let folders = std::env::var_os("SPKG_TEST_ARCHIVES");
    for entry in folders.iter().flat_map(|it| Walk::below(it.as_ref())) {
        let entry = entry.unwrap();
        let name = entry.path.to_string_lossy();
        if entry.kind.is_file() && (name.contains(".tar") || name.ends_with(".tgz")) {
            let differences = differences_from_gnu_tar(&entry.path);
            assert!(differences.is_empty(), "{name}: {differences:?}");
        }
    }
}
