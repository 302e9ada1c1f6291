//! What can be wrong with a YAML file.

use crate::Remark;

/// Why a file gives no tree.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// Its content is at fault.
    #[error(transparent)]
    Invalid(#[from] Remark),
    /// It cannot be read.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
