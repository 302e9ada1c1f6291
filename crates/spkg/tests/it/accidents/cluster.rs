//! A site that two users share, and the accidents that can happen there.

use std::fmt;
use std::ops::Deref;
use std::os::unix::fs::{PermissionsExt, lchown};
use std::process::Command;
use std::time::Duration;

use nix::sched::{CloneFlags, unshare};
use nix::sys::signal::Signal;
use nix::sys::statvfs::statvfs;
use spkg_test::{Outcome, Site};

/// The packages in the binary cache, and what each needs.
pub(super) const CACHED: [(&str, &[&str]); 5] = [
    ("base", &[]),
    ("left", &["base"]),
    ("right", &["base"]),
    ("top", &["left", "right"]),
    ("solo", &[]),
];
/// The package that has to be fetched and built.
pub(super) const BUILT: &str = "built";

/// Each package installs a program that works only while all that it needs is there.
const INSTALL: &str = r##"
def install(self, spec, prefix):
    mkdirp(prefix.bin, prefix.share.join(self.name))
    touch(prefix.share.join(self.name).join(f"data-{spec.version}"))
    with open(prefix.bin.join(self.name), "w") as program:
        program.write("#!/bin/sh -e\n")
        program.writelines(f". {it.prefix.bin}/{it.name}\n" for it in spec.dependencies())
        program.write(f"echo {self.name}\n")
    set_executable(prefix.bin.join(self.name))
"##;

const SETTINGS: [(&str, &str); 3] = [
    (
        "config",
        "config: {install_tree: {root: '[ROOT]/disk/store'}, environments_root: '[ROOT]/disk/envs', \
         source_cache: '[ROOT]/disk/downloads', misc_cache: '[ROOT]/disk/misc'}",
    ),
    (
        "modules",
        "modules: {default: {enable: [tcl], roots: {tcl: '[ROOT]/disk/modules'}}}",
    ),
    ("concretizer", "concretizer: {unify: true}"),
];
const SHARED_FOLDERS: &str = "store envs downloads misc modules cache mirror";
const GROUP: u32 = 61_000;
const ROOMY: &str = "size=256m";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct User {
    pub(super) name: &'static str,
    id: u32,
    umask: &'static str,
}

pub(super) const ADA: User = User {
    name: "ada",
    id: 61_001,
    umask: "077",
};
pub(super) const BOB: User = User {
    name: "bob",
    id: 61_002,
    umask: "022",
};

/// Who makes each environment, and the arguments of `env create`. The last has no name, and only
/// its owner can read it.
pub(super) const ENVIRONMENTS: [(User, &str); 3] =
    [(ADA, "one"), (BOB, "two"), (BOB, "-d disk/bob/private")];

/// One command.
pub(super) struct Step {
    pub(super) user: User,
    pub(super) arguments: String,
    pub(super) expected: Expected,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Expected {
    /// It succeeds however often it is run.
    Repeatable,
    /// It succeeds, and fails once its work is done.
    Once,
    MayBeRefused,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}$ spkg {}", self.user.name, self.arguments)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Powers {
    /// The users are two homes of one account, and the disk never fills.
    Ordinary,
    Root,
}

impl Powers {
    /// Keeps what this thread mounts from the rest of the machine.
    pub(super) fn enter(self) {
        if self == Self::Root {
            unshare(CloneFlags::CLONE_NEWNS).unwrap();
            let status = Command::new("mount")
                .args(["--make-rprivate", "/"])
                .status();
            assert!(status.unwrap().success());
        }
    }
}

/// What every site reads and none changes: the executable, the recipes, sources and binaries.
pub(super) struct Supplies(Site);

impl Supplies {
    pub(super) fn new() -> Self {
        let site = Site::new(env!("CARGO_BIN_EXE_spkg"));
        for (name, needs) in CACHED {
            let mut head = "has_code = False\nversion('1')\n".to_owned();
            head.extend((name == "base").then_some("version('2')\n"));
            head.extend(needs.iter().map(|it| format!("depends_on('{it}')\n")));
            site.recipe(name, &(head + INSTALL));
        }
        let sum = site
            .write("built-1/source", "")
            .shell("tar czf built-1.tgz built-1; sha256sum built-1.tgz");
        let head = format!(
            "url = 'file://[ROOT]/built-1.tgz'\nversion('1', sha256='{}')\ndepends_on('solo')\n",
            &sum[..64]
        );
        site.recipe(BUILT, &(head + INSTALL));
        for roots in ["top ^base@1", "top ^base@2", "solo"] {
            site.ok(&format!("install {roots}"));
            site.ok(&format!(
                "buildcache push --unsigned --update-index ./binaries {roots}"
            ));
        }
        // Other users may have no way to the folder in which spkg was built.
        site.shell(&format!(
            "cp '{}' spkg; chmod -R a+rX .",
            site.spkg().display()
        ));
        Self(site)
    }
}

/// All that the users change is in the folder `disk`.
pub(super) struct Cluster<'a> {
    site: Site,
    supplies: &'a Site,
    powers: Powers,
}

impl Deref for Cluster<'_> {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.site
    }
}

impl<'a> Cluster<'a> {
    pub(super) fn new(Supplies(supplies): &'a Supplies, powers: Powers) -> Self {
        let site = Self {
            site: Site::new(supplies.spkg()),
            supplies,
            powers,
        };
        let from = supplies.root().display();
        let repos = format!("repos:: {{builtin: {from}/repo/spack_repo/builtin}}");
        let mirrors = format!("mirrors:: {{ready: {{url: {from}/binaries, signed: false}}}}");
        for (section, text) in [("repos", &*repos), ("mirrors", &*mirrors)]
            .iter()
            .chain(&SETTINGS)
        {
            site.write(format!("system/{section}.yaml"), text);
        }
        site.prefer_base(1);
        site.shell("mkdir disk; chmod -R a+rX .; chmod 1777 tmp");
        if site.has_own_disk() {
            site.shell(&format!("mount -t tmpfs -o {ROOMY},mode=755 tmpfs disk"));
        }
        for folder in SHARED_FOLDERS.split(' ') {
            site.make_folder(folder, 0, 0o2775);
        }
        for user @ User { name, id, .. } in [ADA, BOB] {
            site.make_folder(name, id, 0o700);
            let stage = format!("config: {{'build_stage:': ['[ROOT]/disk/{name}/stage']}}");
            let script = format!(
                "cd; mkdir -p stage .config/spkg; echo \"{}\" > .config/spkg/config.yaml",
                site.expand(&stage)
            );
            site.succeed(site.as_user(user).args(["sh", "-ec", &script]));
        }
        for (owner, arguments) in ENVIRONMENTS {
            site.succeed(&mut site.command_of(owner, &format!("env create {arguments}")));
        }
        site
    }

    fn make_folder(&self, name: &str, owner: u32, mode: u32) {
        let path = self.path("disk").join(name);
        fs_err::create_dir(&path).unwrap();
        if self.powers == Powers::Root {
            lchown(&path, Some(owner), Some(GROUP)).unwrap();
        }
        fs_err::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
    }

    fn succeed(&self, command: &mut Command) {
        let outcome = self.outcome(command);
        assert_eq!(outcome.status, Some(0), "{command:?}\n{outcome}");
    }

    /// Changes the site's configuration, which gives `update` something to do.
    pub(super) fn prefer_base(&self, version: u32) {
        let text = format!(
            "packages: {{all: {{permissions: {{write: group}}}}, base: {{version: ['{version}']}}}}"
        );
        self.write("system/packages.yaml", &text);
    }

    pub(super) fn has_own_disk(&self) -> bool {
        self.powers == Powers::Root
    }

    /// A command that runs its arguments as this user.
    pub(super) fn as_user(&self, User { name, id, umask }: User) -> Command {
        let switch = match self.powers {
            Powers::Root => format!("setpriv --reuid {id} --regid {id} --groups {GROUP}"),
            Powers::Ordinary => String::new(),
        };
        let mut command = self.program("sh");
        command
            .args(["-c", &format!("umask {umask}; exec {switch} \"$@\""), "sh"])
            .env("HOME", self.path("disk").join(name))
            .env("USER", name);
        command
    }

    fn command_of(&self, user: User, arguments: &str) -> Command {
        let mut command = self.as_user(user);
        command.arg(self.supplies.path("spkg"));
        command.args(arguments.split_whitespace());
        command
    }

    pub(super) fn run(&self, step: &Step) -> Outcome {
        self.outcome(&mut self.command_of(step.user, &step.arguments))
    }

    pub(super) fn run_and_kill(&self, step: &Step, after: Duration) -> Outcome {
        let running = self.start_command(&mut self.command_of(step.user, &step.arguments));
        std::thread::sleep(after);
        running.signal(Signal::SIGKILL);
        let outcome = running.finish();
        self.wait_for_silence_in("disk/store");
        outcome
    }

    pub(super) fn run_with_free_pages(&self, step: &Step, free: u64) -> Outcome {
        let disk = statvfs(&self.path("disk")).unwrap();
        let pages = disk.blocks() - disk.blocks_free() + free;
        self.shell(&format!("mount -o remount,nr_blocks={pages} disk"));
        let outcome = self.run(step);
        self.shell(&format!("mount -o remount,{ROOMY} disk"));
        outcome
    }
}

impl Drop for Cluster<'_> {
    fn drop(&mut self) {
        if self.has_own_disk() {
            let _ = self.program("umount").args(["--lazy", "disk"]).status();
        }
    }
}
