//! Unpacking sources while their build still waits for others.
//!
//! They lie in the folder for the spec's downloads until the build begins. So the spec's own stage
//! stays free for any process that comes to build it, and a later command sweeps up after a kill.

use spkg_fetch::Source;
use spkg_spec::ConcreteSpec;

use super::Builder;
use super::source::Tree;
use crate::event::Reporter;
use crate::guard::Guards;
use crate::stage::Stage;
use crate::{Event, Observer};

/// The download has said all that there is to say about the sources.
struct Silent;

impl Observer for Silent {
    fn event(&self, _: &ConcreteSpec, _: Event<'_>) {}
}

impl Builder<'_> {
    /// Whether the spec's sources can be unpacked in one folder and then moved to another.
    pub(crate) fn can_unpack_ahead(&self, spec: &ConcreteSpec) -> bool {
        !self.options.reuse_stage
            && spec.dev_path().is_none()
            && matches!(self.sources(spec).main, Some(Source::Url(_)))
            && self.can_fetch_ahead(spec)
    }

    /// Returns the folder with the sources. After a failure the build tries again, and reports it.
    pub(crate) fn unpack_ahead(&self, spec: &ConcreteSpec, guards: &Guards) -> Option<Stage> {
        let path = self.stages.download_path_of(spec);
        let folder = self.stages.try_take(&path).ok()??;
        if Tree::prepare(self, &folder, false, Reporter::new(spec, &Silent, guards)).is_ok() {
            return Some(folder);
        }
        let _ = folder.remove();
        None
    }

    /// Moves the sources from such a folder to the stage, and returns whether that worked.
    pub(crate) fn move_unpacked(folder: Stage, stage: &Stage) -> bool {
        let moved = Tree::relocate(&folder, stage);
        let _ = folder.remove();
        moved.is_ok()
    }
}
