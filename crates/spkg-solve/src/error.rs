//! The ways in which a solve ends without a graph.

use spkg_spec::Hinted;

use crate::{CatalogError, ExternalError, Refusal};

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
    #[error("the solver contradicted itself ({0})")]
    Internal(&'static str),
}

impl Hinted for Error {
    fn hints(&self) -> Vec<String> {
        match self {
            Self::Refused(refusal) => refusal.hints.clone(),
            Self::Catalog(inner) => inner
                .downcast_ref()
                .map(ExternalError::hints)
                .unwrap_or_default(),
            Self::Interrupted => Vec::new(),
            Self::Internal(_) => vec!["this is a fault in spkg; please report it".to_owned()],
        }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(Box::new(refusal))
    }
}
