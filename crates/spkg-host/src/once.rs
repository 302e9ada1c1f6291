//! Values that are made on first use, by work that can fail.

use std::sync::OnceLock;

/// The content of a cell, which `make` provides the first time it succeeds.
pub fn once<T, E>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
    if let Some(value) = cell.get() {
        return Ok(value);
    }
    let value = make()?;
    Ok(cell.get_or_init(|| value))
}
