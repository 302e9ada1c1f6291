//! Advice that goes with an error.

/// An error that may know what the user can do about it.
///
/// The error's message says what failed and why. Its hints stay apart from that text, so that a
/// caller can show them last, or not at all. An error that shows another as its own message must
/// pass that one's hints on too, because the inner error is then missing from the chain of causes.
pub trait Hinted {
    /// The next steps that could help, each a phrase such as "run `spkg reindex`".
    fn hints(&self) -> Vec<String>;
}
