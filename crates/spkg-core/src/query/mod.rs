//! Questions about what is installed, cached or declared. Nothing here changes a store.

mod cached;
mod find;
mod installation;
mod recipes;
mod relatives;

pub use cached::{Cached, cached};
pub use find::{Filter, Found, Pending, configured_externals, find};
pub use installation::{Installation, installation};
pub use recipes::{PatchUse, extendable, extensions, maintained_by, maintainers, patches, tagged};
pub use relatives::{
    installed_dependencies, installed_dependents, possible_dependencies, possible_dependents,
};
