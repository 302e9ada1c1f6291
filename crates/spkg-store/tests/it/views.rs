use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

use spkg_spec::{ConcreteSpec, DepTypes, Node, Spec};
use spkg_store::Store;
use spkg_store::view::{
    LinkType, Reach, UpdateOptions, Updated, View, ViewError, ViewRecipes, ViewUpdate,
};
use spkg_test::Folder;

use crate::fixture::{OVERWRITE, build, external, new_store, node, spec, spec_with};

/// A stand-in for recipes, which goes by names.
pub(crate) struct ByName;

impl ViewRecipes for ByName {
    fn provides(&self, _: &Node, _: &Spec) -> bool {
        false
    }

    fn attribute(&self, _: &ConcreteSpec, _: &[&str]) -> Result<String, String> {
        Err("there are no recipes".to_owned())
    }

    fn is_runtime(&self, spec: &ConcreteSpec) -> bool {
        spec.name.ends_with("-runtime")
    }

    fn extendee<'s>(&self, spec: &'s ConcreteSpec) -> Option<&'s ConcreteSpec> {
        spec.direct_dependency("python")
            .filter(|_| spec.name.starts_with("py-"))
    }
}

pub(crate) struct Site {
    pub(crate) folder: Folder,
    pub(crate) store: Store,
    pub(crate) view: View,
}

impl Site {
    pub(crate) fn new() -> Self {
        let (folder, store) = new_store();
        let view = View::new(folder.path("view"));
        Self {
            folder,
            store,
            view,
        }
    }

    /// Installs files of the form `path=contents` or `path->target`; `@` is the prefix.
    pub(crate) fn install(&self, spec: &ConcreteSpec, files: &[&str]) -> PathBuf {
        let claim = build(&self.store, spec, OVERWRITE, &spec.name);
        let prefix = claim.prefix().to_owned();
        for file in files {
            let file = file.replace('@', prefix.to_str().unwrap());
            let (name, rest) = file.split_once("->").or(file.split_once('=')).unwrap();
            fs::create_dir_all(prefix.join(name).parent().unwrap()).unwrap();
            match file.contains("->") {
                true => symlink(rest, prefix.join(name)).unwrap(),
                false => fs::write(prefix.join(name), rest).unwrap(),
            }
        }
        claim.commit().unwrap();
        prefix
    }

    pub(crate) fn update(&self, roots: &[&ConcreteSpec]) -> Result<ViewUpdate, ViewError> {
        let roots: Vec<ConcreteSpec> = roots.iter().copied().cloned().collect();
        self.view.update(
            &roots,
            &self.store,
            &ByName,
            UpdateOptions::new(self.folder.root()),
        )
    }

    pub(crate) fn path(&self, relative: &str) -> PathBuf {
        self.view.root.join(relative)
    }

    pub(crate) fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }
}

pub(crate) fn names(folder: &Path) -> String {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<String> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names.join(" ")
}

fn versioned(name: &str, version: &str) -> ConcreteSpec {
    ConcreteSpec::new(Node {
        version: version.parse().unwrap(),
        ..node(name)
    })
}

#[test]
fn prefixes_are_merged_and_dependents_win() {
    let site = Site::new();
    let lib = spec("lib", &[]);
    let app = spec("app", &[&lib]);
    let lib_prefix = site.install(&lib, &["lib/libx.so=x", "lib64->lib", "include/x/x.h=h"]);
    site.install(&app, &["bin/app=a", "lib64/liba.so=a"]);
    let hidden = vec![lib_prefix.join("data")];
    assert_eq!(
        site.update(&[&app]).unwrap(),
        ViewUpdate::Updated(Updated {
            packages: 2,
            hidden,
            ..Updated::default()
        })
    );
    assert_eq!(site.read("data"), "app");
    assert_eq!(names(&site.path("lib64")), "liba.so libx.so");
    assert!(site.path("include/x/x.h").is_symlink() && !site.path("include/x").is_symlink());
    assert!(site.path(".spack/lib/spec.json").is_file());
    assert!(!site.view.root.is_symlink());
    assert_eq!(site.update(&[&app]).unwrap(), ViewUpdate::AlreadyCurrent);
}

#[test]
fn only_what_is_asked_for_and_installed_is_linked() {
    let mut site = Site::new();
    let [linked, run, tool, absent] =
        ["linked", "run", "tool", "absent"].map(|name| spec(name, &[]));
    let system = external("system", site.folder.root());
    let edges = [
        (&linked, DepTypes::LINK),
        (&run, DepTypes::RUN),
        (&tool, DepTypes::BUILD),
        (&system, DepTypes::LINK),
    ];
    let app = spec_with("app", &edges);
    site.store.register(&[(system, false)]).unwrap();
    for spec in [&linked, &run, &tool, &app] {
        site.install(spec, &[]);
    }
    let mut members = |change: fn(&mut View)| {
        change(&mut site.view);
        site.update(&[&app, &absent]).unwrap();
        names(&site.path(".spack"))
    };
    assert_eq!(members(|view| view.reach = Reach::Roots), "app");
    assert_eq!(members(|view| view.reach = Reach::Run), "app run");
    assert_eq!(
        members(|view| view.reach = Reach::LinkAndRun),
        "app linked run"
    );
    assert_eq!(
        members(|view| view.exclude = vec!["^run".parse().unwrap()]),
        "linked run"
    );
    assert_eq!(
        members(|view| view.select = vec![Spec::named("run")]),
        "run"
    );
}

#[test]
fn two_versions_need_projections_unless_they_are_runtimes() {
    let mut site = Site::new();
    let specs = [
        ("a", "1"),
        ("a", "2"),
        ("gcc-runtime", "12"),
        ("gcc-runtime", "14"),
    ]
    .map(|(n, v)| versioned(n, v));
    for spec in &specs {
        site.install(spec, &[&format!("{}={}", spec.name, spec.version)]);
    }
    assert!(matches!(
        site.update(&specs.each_ref()),
        Err(ViewError::SameFolder(..))
    ));
    site.view.projections = vec![(Spec::named("a"), "apps/{name}-{version}".to_owned())];
    site.update(&specs.each_ref()).unwrap();
    assert_eq!(
        [site.read("apps/a-2/a"), site.read("gcc-runtime")],
        ["2", "14"]
    );
    assert_eq!(site.view.placements()[0].folder, site.path("apps/a-1"));
    site.view.projections[0].1 = "../{version}".to_owned();
    assert!(matches!(
        site.update(&specs.each_ref()),
        Err(ViewError::Escapes(_))
    ));
}

#[test]
fn a_folder_that_is_not_a_view_is_never_touched() {
    let mut site = Site::new();
    fs::create_dir(&site.view.root).unwrap();
    fs::write(site.path("precious"), "mine").unwrap();
    symlink(&site.view.root, site.folder.path("link")).unwrap();
    for root in ["view", "link", "view/precious"] {
        site.view.root = site.folder.path(root);
        assert!(
            matches!(site.update(&[]), Err(ViewError::Foreign(_))),
            "{root}"
        );
        site.view.remove(site.folder.root(), &site.store).unwrap();
    }
    assert_eq!(names(site.folder.root()), "link view");
    assert_eq!(
        fs::read_to_string(site.folder.path("link/precious")).unwrap(),
        "mine"
    );
}

#[test]
fn a_failed_update_keeps_the_old_view_and_leftovers_are_swept() {
    let site = Site::new();
    let (a, b) = (spec("a", &[]), spec("b", &[]));
    site.install(&a, &["share/doc=file"]);
    site.install(&b, &["share/doc/b=in a folder"]);
    site.update(&[&a]).unwrap();
    assert!(matches!(
        site.update(&[&a, &b]),
        Err(ViewError::FileAndFolder { .. })
    ));
    assert_eq!(site.read("share/doc"), "file");

    fs::create_dir_all(site.folder.path(".view.spkg-new/half")).unwrap();
    site.update(&[&a]).unwrap();
    assert_eq!(names(site.folder.root()), ".view.spkg-lock store view");
    site.view.remove(site.folder.root(), &site.store).unwrap();
    assert_eq!(names(site.folder.root()), "store");
}

#[test]
fn a_link_at_the_root_is_followed_unless_an_old_spack_made_it() {
    let site = Site::new();
    symlink("elsewhere", &site.view.root).unwrap();
    site.update(&[]).unwrap();
    assert!(site.folder.path("elsewhere/.spack-view").is_file());

    let old = site.folder.path("._view/abcdef");
    fs::create_dir_all(old.join("bin")).unwrap();
    fs::write(old.join("bin/mine"), "mine").unwrap();
    fs::remove_file(&site.view.root).unwrap();
    symlink(&old, &site.view.root).unwrap();
    site.update(&[]).unwrap();
    assert!(!site.view.root.is_symlink() && old.join("bin").is_dir());
    assert_eq!(site.read("bin/mine"), "mine");
}

#[test]
fn hard_links_follow_a_reinstall() {
    let mut site = Site::new();
    site.view.link_type = LinkType::Hardlink;
    let a = spec("a", &[]);
    site.install(&a, &["lib/sub/x=old"]);
    site.update(&[&a]).unwrap();
    let prefix = site.install(&a, &["lib/sub/x=new", "lib/y->sub/x"]);
    let spec_file = fs::File::open(prefix.join(".spack/spec.json")).unwrap();
    spec_file.set_modified(std::time::UNIX_EPOCH).unwrap();
    site.update(&[&a]).unwrap();
    assert_eq!(
        fs::symlink_metadata(site.path("lib/sub/x"))
            .unwrap()
            .nlink(),
        2
    );
    assert_eq!(site.read("lib/y"), "new");
}

#[test]
fn copies_name_the_view_and_binaries_keep_their_length() {
    let mut site = Site::new();
    site.view.link_type = LinkType::Copy;
    let a = spec("a", &[]);
    let prefix = site.install(
        &a,
        &["a.pc=prefix=@/lib", "binary=\0@/lib\0", "link->@/a.pc"],
    );
    site.update(&[&a]).unwrap();
    let root = site.view.root.display();
    assert_eq!(site.read("a.pc"), format!("prefix={root}/lib"));
    assert!(site.read("binary").ends_with(&format!("/{root}/lib\0")));
    assert_eq!(
        site.read("binary").len(),
        fs::read(prefix.join("binary")).unwrap().len()
    );
    assert_eq!(site.path("link").read_link().unwrap(), site.path("a.pc"));
}

#[test]
fn python_extensions_join_their_interpreter() {
    let mut site = Site::new();
    site.view.projections = vec![(Spec::default(), "{name}".to_owned())];
    let python = spec("python", &[]);
    let extension = spec("py-tool", &[&python]);
    let interpreter = site.install(&python, &["bin/python3=binary"]).join("bin");
    site.install(
        &extension,
        &[
            &format!("bin/tool=#!{}/python3", interpreter.display()),
            "bin/alias->tool",
        ],
    );
    site.update(&[&extension]).unwrap();
    let shebang = format!("#!{}", site.path("python/bin/python3").display());
    assert_eq!(
        [site.read("python/bin/tool"), site.read("python/bin/alias")],
        [shebang.as_str(); 2]
    );
    assert!(
        site.read("python/pyvenv.cfg")
            .starts_with(&format!("home = {}\n", interpreter.display()))
    );
}

#[test]
fn a_check_of_the_files_finds_each_kind_of_difference() {
    let site = Site::new();
    let python = spec("python", &[]);
    let files = ["bin/python=p", "lib/a/last=", "lib/a.txt=", "zone=z"];
    let prefix = site.install(&python, &files);
    let options = UpdateOptions {
        check_files: true,
        ..UpdateOptions::new(site.folder.root())
    };
    let changes = || {
        let roots = std::slice::from_ref(&python);
        let update = site.view.update(roots, &site.store, &ByName, options);
        update.unwrap() != ViewUpdate::AlreadyCurrent
    };
    assert!(changes());
    fs::write(site.path("lib/mine"), "mine").unwrap();
    assert!(!changes());

    for lost in ["lib/a/last", "pyvenv.cfg", "zone"] {
        fs::remove_file(site.path(lost)).unwrap();
        assert!(
            changes() && site.path(lost).exists() && !changes(),
            "{lost}"
        );
    }
    for name in ["bin/new", "zz"] {
        fs::write(prefix.join(name), "").unwrap();
        assert!(changes() && site.path(name).exists(), "{name}");
        fs::remove_file(prefix.join(name)).unwrap();
        assert!(changes() && !site.path(name).is_symlink(), "{name}");
    }
    fs::remove_file(site.path("zone")).unwrap();
    fs::write(site.path("zone"), "mine").unwrap();
    assert!(changes());
    assert_eq!(site.read("zone") + &site.read("lib/mine"), "minemine");
}
