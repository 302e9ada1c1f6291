//! Views: the prefixes of several packages merged into one folder tree.

mod adopt;
mod changes;
mod draft;
mod guests;
mod hooks;
mod intact;
mod inventory;
mod item;
mod making;
mod marker;
mod members;
mod merge;
mod outgoing;
mod place;
mod python;
mod rename;
mod sibling;
mod site;
mod standalone;
mod survey;
mod twins;
mod update;

use std::io;
use std::path::{Path, PathBuf};

use marker::Marker;
use spkg_host::parallel::map_in_order;
use spkg_host::tree::is_present;
use spkg_spec::{ConcreteSpec, FormatError, Hinted, Node, Spec};

use crate::{Store, StoreError};
pub use hooks::{Added, Draft, HookError, Offer, Places, ViewHooks};
pub use marker::Placement;
use site::Site;

/// What a view holds and how.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    /// An absolute path.
    pub root: PathBuf,
    pub reach: Reach,
    pub link_type: LinkType,
    /// Whether a symlink view links to a whole folder that only one package has. Whatever is then
    /// written in that folder goes into the store.
    pub link_dirs: bool,
    /// If not empty, a package must satisfy one of these.
    pub select: Vec<Spec>,
    /// A package must satisfy none of these.
    pub exclude: Vec<Spec>,
    /// The first that a package satisfies is the format of its folder under the root.
    pub projections: Vec<(Spec, String)>,
}

/// Which dependencies of the roots a view takes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Roots,
    Run,
    LinkAndRun,
}

/// How a file gets into a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkType {
    Symlink,
    Hardlink,
    /// A copy in which prefixes are replaced by their folders in the view.
    Copy,
}

/// What a view needs to know from recipes.
pub trait ViewRecipes {
    /// Whether `node` provides the virtual `wanted`.
    fn provides(&self, node: &Node, wanted: &Spec) -> bool;
    /// Whether the package is a compiler's runtime, of which the newest serves all.
    fn is_runtime(&self, spec: &ConcreteSpec) -> bool;
    /// What `{package.a.b}` stands for in a projection, or why it cannot be had.
    fn attribute(&self, spec: &ConcreteSpec, path: &[&str]) -> std::result::Result<String, String>;
    /// The dependency that the package extends, whose folder it shares.
    fn extendee<'s>(&self, spec: &'s ConcreteSpec) -> Option<&'s ConcreteSpec>;
    /// What runs the recipes' view hooks, if anything does.
    fn hooks(&self) -> Option<&dyn ViewHooks> {
        None
    }
}

/// Who updates a view, and how closely it is looked at.
#[derive(Clone, Copy, Debug)]
pub struct UpdateOptions<'a> {
    /// The folder of the environment that the view is to belong to.
    pub environment: &'a Path,
    /// Another environment, which is known to want the root no longer.
    pub released_by: Option<&'a Path>,
    /// Whether to look for missing files even if the view was made from the same packages.
    pub check_files: bool,
    /// Whether the root must be a real folder, even where only a link can be replaced in one step.
    pub keep_folder: bool,
}

impl<'a> UpdateOptions<'a> {
    pub fn new(environment: &'a Path) -> Self {
        Self {
            environment,
            released_by: None,
            check_files: false,
            keep_folder: false,
        }
    }
}

/// What [`View::update`] did.
#[derive(Debug, PartialEq, Eq)]
pub enum ViewUpdate {
    AlreadyCurrent,
    Updated(Updated),
}

/// What a user may want to know of an update.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Updated {
    pub packages: usize,
    /// The files of prefixes that were left out because another package has one of their name.
    pub hidden: Vec<PathBuf>,
    /// What spkg did not make, and has a name that a package needs. Each is a path from the root.
    pub shadowing: Vec<PathBuf>,
    /// The folders that no package has any more, and that stay for what others put in them.
    pub stranded: Vec<PathBuf>,
}

/// A view that cannot be made.
#[derive(Debug, thiserror::Error)]
pub enum ViewError {
    #[error(
        "`{}` is not a view, and holds other files",
        .0.display()
    )]
    Foreign(PathBuf),
    #[error(
        "`{}` and `{}` would share one folder of the view",
        .0.label(), .1.label()
    )]
    SameFolder(ConcreteSpec, ConcreteSpec),
    #[error(
        "`{}` is a file but `{}` is a folder, and the view needs both under one name",
        .file.display(), .folder.display()
    )]
    FileAndFolder { file: PathBuf, folder: PathBuf },
    #[error("the projection `{0}` leads out of the view")]
    Escapes(String),
    #[error(
        "`{}` is on another file system than the view, so it cannot be hard-linked",
        .0.display()
    )]
    OtherFileSystem(PathBuf),
    #[error("a recipe's view hook failed")]
    Hook(#[source] HookError),
    #[error("the `view_destination` of `{}` leads out of the view", .0.label())]
    HookEscapes(ConcreteSpec),
    #[error(transparent)]
    Projection(#[from] FormatError),
    #[error("`{}` is a view of the environment in `{}`", .root.display(), .owner.display())]
    Taken { root: PathBuf, owner: PathBuf },
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Hinted for ViewError {
    fn hints(&self) -> Vec<String> {
        let hint = match self {
            Self::Foreign(..) => {
                "give the view a `root` that does not exist yet, or an empty folder"
            }
            Self::SameFolder(..) => {
                "give the view `projections` that tell them apart, such as \
         `{name}-{version}-{hash:7}`, or `exclude` one"
            }
            Self::FileAndFolder { .. } => {
                "`exclude` one of the two packages, or give it a folder with `projections`"
            }
            Self::Taken { .. } => {
                "give this view another `root`, or take it out of that environment"
            }
            Self::Hook(..) | Self::HookEscapes(..) => "mend the recipe, or `exclude` its package",
            Self::Escapes(..) => "make it relative, without `..`",
            Self::OtherFileSystem(..) => "set the view's `link_type` to `symlink` or `copy`",
            Self::Store(error) => return error.hints(),
            Self::Projection(..) | Self::Io(..) => return Vec::new(),
        };
        vec![hint.to_owned()]
    }
}

type Result<T> = std::result::Result<T, ViewError>;

impl View {
    /// Symbolic links to the roots and all their link and run dependencies, in one folder.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self {
            root: root.into(),
            reach: Reach::LinkAndRun,
            link_type: LinkType::Symlink,
            link_dirs: false,
            select: Vec::new(),
            exclude: Vec::new(),
            projections: Vec::new(),
        }
    }

    /// Makes the view show what is installed of `roots`. Only what spkg made is replaced or removed.
    pub fn update(
        &self,
        roots: &[ConcreteSpec],
        store: &Store,
        recipes: &dyn ViewRecipes,
        options: UpdateOptions,
    ) -> Result<ViewUpdate> {
        let site = Site::of(&self.root)?;
        let look = || -> Result<_> {
            let owner = Marker::other_owner(&site.root, options.environment);
            if let Some(owner) = owner.filter(|owner| options.released_by != Some(owner)) {
                let root = self.root.clone();
                return Err(ViewError::Taken { root, owner });
            }
            let members = members::of(self, roots, &*store.installs()?, recipes)?;
            let marker = Marker::new(self, &members, options.environment);
            let is_current = !options.check_files && marker.describes(&site.root);
            Ok((members, marker, is_current))
        };
        if look()?.2 && !site.has_leftovers() {
            return Ok(ViewUpdate::AlreadyCurrent);
        }
        let _lock = site.lock(store.settings().locks)?;
        // Whoever had the lock may have changed the view, or the store.
        match look()? {
            (_, _, true) => Ok(ViewUpdate::AlreadyCurrent),
            (members, marker, false) => {
                update::update(self, &site, &members, recipes, &marker, options)
            }
        }
    }

    /// Where each package went when the view was last updated. It reads one file and no recipe.
    pub fn placements(&self) -> Vec<Placement> {
        let mut placements =
            Marker::read(&self.root).map_or_else(Vec::new, |marker| marker.placements);
        placements
            .iter_mut()
            .for_each(|placed| placed.folder = self.folder(&placed.folder));
        placements
    }

    /// Removes what spkg put in the view of `environment`, and returns whether the root is gone. A
    /// folder that is not a view, or is another environment's, is left alone.
    pub fn remove(&self, environment: &Path, store: &Store) -> Result<bool> {
        let site = match Site::of(&self.root) {
            Err(ViewError::Foreign(_)) => return Ok(false),
            site => site?,
        };
        if !is_present(&site.root)? && !site.has_leftovers() {
            return Ok(true);
        }
        let _lock = site.lock(store.settings().locks)?;
        Ok(Marker::other_owner(&site.root, environment).is_none() && site.remove()?)
    }

    /// The absolute path of a projected folder, with no trailing slash if that is the root.
    fn folder(&self, projected: &Path) -> PathBuf {
        self.root.iter().chain(projected).collect()
    }
}

/// Does `work` for each file, several at a time: on a network file system it is mostly waiting.
fn for_all_files<File: Sync, T: Send, E: Send>(
    files: &[File],
    work: impl Fn(&File) -> std::result::Result<T, E> + Sync,
) -> std::result::Result<Vec<T>, E> {
    const THREADS: usize = 8;
    // Neighbours share a folder, which takes one change at a time.
    const BATCH: usize = 256;
    let batches: Vec<_> = files.chunks(BATCH).collect();
    let batch = |(): &mut (), batch: &&[File]| batch.iter().map(&work).collect::<Vec<_>>();
    let results = map_in_order(&batches, THREADS, || (), batch);
    results.into_iter().flatten().collect()
}
