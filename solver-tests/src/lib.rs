//! Ways to judge the concretizer that do not depend on how it works.

pub mod check;
pub mod settings;
