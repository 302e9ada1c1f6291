//! Chooses what the users do, and remembers what must therefore be there.

use std::collections::{BTreeSet, VecDeque};
use std::os::unix::fs::{MetadataExt, lchown};
use std::path::{Path, PathBuf};

use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::{IteratorRandom, SliceRandom};

use super::cluster::{ADA, BOB, BUILT, CACHED, Cluster, ENVIRONMENTS, Expected, Step, User};
use super::state::{is_spkgs_alone, walk};

/// Beyond this many the oldest is taken back, since a view without any is updated in another way.
const MOST_FOREIGN_FILES: usize = 16;
/// Names that resemble spkg's own. `N` becomes the round's number.
const FOREIGN_NAMES: [&str; 6] = [
    "notes-N",
    ".hidden-N",
    "draft-N.tmp",
    "N.0",
    "spack-stage-thesis-N/chapter",
    "base-N-abcdefghijklmnopqrstuvwxyz234567/notes",
];

#[derive(Clone)]
struct Environment {
    /// Its folder, from the site's.
    folder: String,
    /// The only user who can reach it, if it is not shared.
    owner: Option<User>,
    roots: BTreeSet<&'static str>,
    /// The roots that have been installed, and not removed since.
    working: BTreeSet<&'static str>,
}

#[derive(Clone)]
pub(super) struct Script {
    environments: Vec<Environment>,
    /// The path and text of each file that spkg did not make.
    foreign: VecDeque<(PathBuf, String)>,
}

impl Script {
    pub(super) fn new() -> Self {
        let environment = |(owner, arguments): (User, &str)| {
            let private = arguments.strip_prefix("-d ");
            Environment {
                folder: private.map_or(format!("disk/envs/{arguments}"), str::to_owned),
                owner: private.map(|_| owner),
                roots: BTreeSet::new(),
                working: BTreeSet::new(),
            }
        };
        Self {
            environments: ENVIRONMENTS.map(environment).into(),
            foreign: VecDeque::new(),
        }
    }

    /// Chooses a command, and takes it as done.
    pub(super) fn next_step(&mut self, sites: [&Cluster; 2], random: &mut StdRng) -> Step {
        use Expected::{MayBeRefused, Once, Repeatable};
        let package = match random.gen_ratio(1, 16) {
            true => BUILT,
            false => CACHED.choose(random).unwrap().0,
        };
        let environment = self.environments.choose_mut(random).unwrap();
        let anybody = *[ADA, BOB].choose(random).unwrap();
        let member = environment.owner.unwrap_or(anybody);
        let name = environment
            .folder
            .strip_prefix("disk/envs/")
            .map(str::to_owned);
        let address = name.clone().unwrap_or(format!("./{}", environment.folder));
        let inside = |command: &str| format!("-e {address} {command}");
        let root = environment.roots.iter().copied().choose(random);
        let flag = |flags: &[&'static str], random: &mut StdRng| *flags.choose(random).unwrap();

        let (user, arguments, expected) = match (random.gen_range(0..24), root, name) {
            (0..4, Some(_), _) => {
                environment.working = environment.roots.clone();
                (member, inside("install"), Repeatable)
            }
            (4..6, Some(root), _) => {
                environment.roots.remove(root);
                environment.working.remove(root);
                let force = flag(&["", "-f"], random);
                (member, inside(&format!("remove {force} {root}")), Once)
            }
            (6..8, Some(_), _) => {
                let version = random.gen_range(1..=2);
                sites.iter().for_each(|site| site.prefer_base(version));
                (member, inside("update"), Repeatable)
            }
            (8, Some(_), _) if !environment.working.is_empty() => {
                let push = "buildcache push --unsigned --update-index --allow-missing disk/cache";
                (member, inside(push), Repeatable)
            }
            (9, _, Some(old)) => {
                let new = old
                    .strip_suffix("-b")
                    .map_or(format!("{old}-b"), str::to_owned);
                let from = std::mem::replace(&mut environment.folder, format!("disk/envs/{new}"));
                for (path, _) in &mut self.foreign {
                    if let Ok(rest) = path.strip_prefix(&from) {
                        *path = Path::new(&environment.folder).join(rest);
                    }
                }
                (member, format!("env rename {old} {new}"), Once)
            }
            (10..12, ..) => (anybody, format!("install {package}"), Repeatable),
            (12..14, ..) => {
                let arguments = format!("uninstall -y --all --dependents {package}");
                (anybody, arguments, MayBeRefused)
            }
            (14..17, ..) => (
                anybody,
                format!("gc -y {}", flag(&["", "-E"], random)),
                Repeatable,
            ),
            (17..19, ..) => {
                let what = flag(&["-s", "-s", "-d", "-d", "-s -d", "-a"], random);
                (anybody, format!("clean {what}"), Repeatable)
            }
            (19, ..) => {
                let how = flag(&["", "--delete-tree"], random);
                (anybody, format!("module tcl refresh -y {how}"), Repeatable)
            }
            (20, ..) => (
                anybody,
                format!("mirror create -d disk/mirror {BUILT}"),
                Repeatable,
            ),
            (21, ..) => {
                environment.roots.insert(package);
                (member, inside(&format!("add {package}")), Repeatable)
            }
            _ => {
                environment.roots.insert(package);
                environment.working.insert(package);
                (
                    member,
                    inside(&format!("install --add {package}")),
                    Repeatable,
                )
            }
        };
        Step {
            user,
            arguments,
            expected,
        }
    }

    /// Puts a file of somebody's in one folder that both sites have.
    pub(super) fn scatter(&mut self, sites: [&Cluster; 2], round: u64, random: &mut StdRng) {
        if self.foreign.len() == MOST_FOREIGN_FILES {
            let (oldest, _) = self.foreign.pop_front().unwrap();
            for site in sites {
                fs_err::remove_file(site.path(&oldest)).unwrap();
            }
        }
        let mut folders = Vec::new();
        walk(sites[0], Path::new("disk"), &mut |path, metadata| {
            let is_open = metadata.is_dir() && !is_spkgs_alone(path);
            if is_open && sites[1].path(path).is_dir() {
                folders.push(path.to_owned());
            }
            is_open
        });
        // Each kind of place gets its share, however few folders it has.
        let place = |folder: &Path| folder.iter().nth(1).unwrap().to_owned();
        let places: BTreeSet<_> = folders.iter().map(|it| place(it)).collect();
        let chosen = places.into_iter().choose(random).unwrap();
        folders.retain(|it| place(it) == chosen);
        let views = self.environments.iter().map(|it| it.view().join("bin"));
        let view = views.filter(|it| sites.iter().all(|site| site.path(it).is_dir()));
        let view = view.choose(random).filter(|_| random.gen_ratio(1, 8));
        let folder = view.as_ref().unwrap_or(folders.choose(random).unwrap());

        let name = FOREIGN_NAMES
            .choose(random)
            .unwrap()
            .replace('N', &round.to_string());
        let (path, text) = (folder.join(name), format!("the work of round {round}\n"));
        for site in sites {
            let around = site.path(folder).metadata().unwrap();
            site.write(&path, &text);
            for new in path.ancestors().take_while(|it| it != folder) {
                lchown(site.path(new), Some(around.uid()), Some(around.gid())).unwrap();
            }
        }
        self.foreign.push_back((path, text));
    }

    /// What must be there while the last command, which followed `before`, is only partly done.
    pub(super) fn halfway_from(&self, before: &Self, site: &Cluster) -> Self {
        if !self
            .environments
            .iter()
            .all(|it| site.path(&it.folder).exists())
        {
            return before.clone();
        }
        let mut halfway = self.clone();
        for (now, earlier) in halfway.environments.iter_mut().zip(&before.environments) {
            now.working = &now.working & &earlier.working;
        }
        halfway
    }

    /// A line for each foreign file that is not intact, and for the first root that does not run.
    pub(super) fn losses(&self, site: &Cluster) -> String {
        let mut losses = String::new();
        for (path, text) in &self.foreign {
            if fs_err::read_to_string(site.path(path)).ok().as_ref() != Some(text) {
                losses += &format!("the foreign file {} is lost\n", path.display());
            }
        }
        let mut programs = String::new();
        for environment in &self.environments {
            let view = environment.view();
            for root in &environment.working {
                programs += &format!("{}/bin/{root}\n", view.display());
            }
        }
        let outcome = site.outcome(site.as_user(BOB).args(["sh", "-exc", &programs]));
        // A file that was left empty would succeed too.
        let has_spoken = |root: &&str| outcome.stdout.lines().any(|line| line == *root);
        let mut roots = self.environments.iter().flat_map(|it| &it.working);
        if outcome.status != Some(0) || !roots.all(has_spoken) {
            losses += &format!("a root does not run:\n{}", outcome.stderr);
        }
        losses
    }
}

impl Environment {
    fn view(&self) -> PathBuf {
        Path::new(&self.folder).join(".spack-env/view")
    }
}
