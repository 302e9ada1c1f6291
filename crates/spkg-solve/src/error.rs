//! The ways in which a solve ends without a graph.

use crate::{CatalogError, Refusal};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No graph meets the request.
    #[error(transparent)]
    Refused(#[from] Box<Refusal>),
    /// A recipe or an index that the request needs cannot be read.
    #[error(transparent)]
    Catalog(#[from] CatalogError),
    #[error("the solve was stopped before it found the best graph")]
    Interrupted,
    #[error(
        "the solver contradicted itself ({0})\nhint: this is a fault in spkg; please report it"
    )]
    Internal(&'static str),
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(Box::new(refusal))
    }
}
