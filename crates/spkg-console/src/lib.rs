//! How spkg talks to a person at a terminal, or to the log or pipe that stands in for one.
//!
//! It shows what `spkg-core` reports and returns, and asks that library's questions. It parses no
//! command line, and whatever only one command prints stays with that command.

#[macro_use]
pub mod output;

pub mod changes;
pub mod editor;
pub mod failure;
pub mod graphs;
pub mod install;
mod interrupt;
pub mod listing;
mod progress;
pub mod relatives;
pub mod removal;
mod terminal;

pub use interrupt::Interrupt;
pub use progress::Progress;
pub use terminal::Terminal;
