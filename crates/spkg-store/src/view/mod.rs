//! Views: the prefixes of several packages merged into one folder tree.

mod marker;
mod members;
mod merge;
mod place;
mod python;
mod replace;

use std::io;
use std::path::PathBuf;

use spkg_spec::{ConcreteSpec, FormatError, Hinted, Node, Spec};

use crate::{Store, StoreError};
use marker::Marker;
pub use marker::Placement;
use replace::Site;

/// What a view holds and how.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    /// An absolute path.
    pub root: PathBuf,
    pub reach: Reach,
    pub link_type: LinkType,
    /// Whether a symlink view links to a whole folder that only one package has.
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
    /// The dependency that the package extends, whose folder it shares.
    fn extendee<'s>(&self, spec: &'s ConcreteSpec) -> Option<&'s ConcreteSpec>;
}

/// What [`View::update`] did.
#[derive(Debug, PartialEq, Eq)]
pub enum ViewUpdate {
    AlreadyCurrent,
    /// `hidden` are the files that were left out because another package has one of their name.
    Rebuilt {
        packages: usize,
        hidden: Vec<PathBuf>,
    },
}

/// A view that cannot be made. The old view is then as it was.
#[derive(Debug, thiserror::Error)]
pub enum ViewError {
    #[error(
        "`{}` is not a view, and a view would replace all that is in it",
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
    #[error(transparent)]
    Projection(#[from] FormatError),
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
            link_dirs: true,
            select: Vec::new(),
            exclude: Vec::new(),
            projections: Vec::new(),
        }
    }

    /// Makes the view show what is installed of `roots`. It is built aside and swapped in.
    pub fn update(
        &self,
        roots: &[ConcreteSpec],
        store: &Store,
        recipes: &dyn ViewRecipes,
    ) -> Result<ViewUpdate> {
        let members = members::of(self, roots, &*store.installs()?, recipes)?;
        let marker = Marker::new(self, &members);
        let site = Site::of(&self.root)?;
        if Marker::read(&self.root).is_some_and(|old| old == marker) && !site.has_leftovers() {
            return Ok(ViewUpdate::AlreadyCurrent);
        }
        let hidden = site.replace(store, |aside| {
            let hidden = merge::merge(self, &members, aside)?;
            marker.write(aside)?;
            Ok(hidden)
        })?;
        Ok(ViewUpdate::Rebuilt {
            packages: members.len(),
            hidden,
        })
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

    /// Deletes the view. A folder that is not a view is left alone.
    pub fn remove(&self) -> Result<()> {
        match Site::of(&self.root) {
            Err(ViewError::Foreign(_)) => Ok(()),
            site => site?.remove(),
        }
    }

    /// The absolute path of a projected folder, with no trailing slash if that is the root.
    fn folder(&self, projected: &std::path::Path) -> PathBuf {
        self.root.iter().chain(projected).collect()
    }
}
