//! Questions about what is installed, cached or declared. Nothing here changes a store.

mod cached;
mod declarations;
mod find;
mod installation;
mod machine;
mod recipes;
mod relatives;
mod requests;

pub use cached::{Cached, cached};
pub use declarations::{Declaration, Declarations, Versions};
pub use find::{Filter, Found, Pending, configured_externals, find};
pub use installation::{Installation, installation};
pub use machine::{gpu_variants, known_targets};
pub use recipes::{PatchUse, extendable, extensions, maintained_by, maintainers, patches, tagged};
pub use relatives::{
    installed_dependencies, installed_dependents, possible_dependencies, possible_dependents,
};
pub use requests::{Requested, Requests, requests, roots_among};
