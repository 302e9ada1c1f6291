//! The jobs that run recipes' build code, and the package API that such code uses.

mod environment;
mod helpers;
mod phases;
mod site;
mod specs;
