//! How the library talks to its caller while it works.

/// How much a [`Notice`] matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// Helps to find a fault, and is of no interest otherwise.
    Detail,
    /// Keeps a person who is watching from wondering about a wait. A log does without it.
    Progress,
    /// Says what is being done, or has been.
    Status,
    /// Something is amiss, and the work goes on.
    Warning,
}

/// Something to tell the user that is neither the result of an operation nor its failure.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Notice {
    pub level: Level,
    pub text: String,
    /// What the user could do about it.
    pub hints: Vec<String>,
}

impl Notice {
    pub fn new(level: Level, text: impl ToString) -> Self {
        Self {
            level,
            text: text.to_string(),
            hints: Vec::new(),
        }
    }

    #[must_use]
    pub fn with_hints(mut self, hints: impl IntoIterator<Item = String>) -> Self {
        self.hints.extend(hints);
        self
    }
}

/// Hears what operations have to say. It may be called from several threads at once.
///
/// `()` is a reporter that ignores everything.
pub trait Reporter: Send + Sync {
    fn notice(&self, notice: Notice);

    /// Asks whether to go on in spite of a risk, such as sources that nothing vouches for. By
    /// default there is nobody to ask, and the operation fails with that risk as its reason.
    fn accepts(&self, _risk: &str) -> crate::Result<bool> {
        Ok(false)
    }
}

impl Reporter for () {
    fn notice(&self, _: Notice) {}
}

impl dyn Reporter + '_ {
    pub fn detail(&self, text: impl ToString) {
        self.notice(Notice::new(Level::Detail, text));
    }

    pub fn progress(&self, text: impl ToString) {
        self.notice(Notice::new(Level::Progress, text));
    }

    pub fn status(&self, text: impl ToString) {
        self.notice(Notice::new(Level::Status, text));
    }

    pub fn warn(&self, text: impl ToString) {
        self.notice(Notice::new(Level::Warning, text));
    }

    /// Warns of a failure that the work can go on without, and keeps its causes and hints.
    pub fn warn_of(&self, consequence: impl std::fmt::Display, error: impl Into<crate::Error>) {
        let error = error.into();
        let notice = Notice::new(Level::Warning, format_args!("{consequence}: {error:#}"));
        self.notice(notice.with_hints(spkg_spec::Hinted::hints(&error)));
    }
}
