//! The splices that `concretizer:splice` asks for or allows.

pub(super) mod automatic;
pub(super) mod explicit;
