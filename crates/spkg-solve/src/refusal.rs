//! A refusal as its reader gets it.

use std::fmt;

use spkg_spec::Spec;

/// The most lines that a refusal takes, its hints included.
pub(crate) const MOST_LINES: usize = 12;
/// The most items that a list in a sentence shows.
const MOST_ITEMS: usize = 6;

/// Why no graph meets a request.
///
/// With its hints, which it does not print, each part takes at most twelve lines. The alternate
/// form (`{:#}`) leaves nothing out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Refusal {
    pub summary: String,
    /// Statements that cannot all hold.
    pub reasons: Vec<Reason>,
    /// The file and line of every directive and setting in the proof. A reason that stands for
    /// several of them cites only the first.
    pub sources: Vec<String>,
    /// Advice. Any that names another request has been solved.
    pub hints: Vec<String>,
    /// The requests that it is about.
    pub blamed: Vec<Spec>,
    /// If several requests are impossible for reasons of their own, a refusal for each.
    pub parts: Vec<Refusal>,
}

/// One statement, and where it was made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    pub text: String,
    /// A file and line, unless the request or spkg itself is the source.
    pub source: Option<String>,
}

impl Reason {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            source: None,
        }
    }

    pub(crate) fn at(text: String, source: impl fmt::Display) -> Self {
        Self {
            text,
            source: Some(source.to_string()),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        self.source
            .iter()
            .try_for_each(|source| write!(f, " ({source})"))
    }
}

impl Refusal {
    pub(crate) fn new(summary: String) -> Self {
        Self {
            summary,
            ..Self::default()
        }
    }

    pub(crate) fn of<'s>(requests: impl IntoIterator<Item = &'s Spec>) -> Self {
        let blamed: Vec<_> = requests.into_iter().cloned().collect();
        let together = if blamed.len() > 1 { " together" } else { "" };
        let summary = format!("cannot concretize {}{together}", quoted(&blamed));
        Self {
            blamed,
            ..Self::new(summary)
        }
    }

    /// One refusal that says all that `parts` say.
    pub fn all(mut parts: Vec<Self>) -> Self {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        let mut all = Self::default();
        for part in &parts {
            all.blamed.extend_from_slice(&part.blamed);
            all.sources.extend_from_slice(&part.sources);
            all.hints
                .extend(part.hints.iter().map(|hint| match &part.blamed[..] {
                    [] => hint.clone(),
                    blamed => format!("for {}: {hint}", quoted(blamed)),
                }));
        }
        all.summary = format!(
            "cannot concretize the requests, for {} reasons",
            parts.len()
        );
        Self { parts, ..all }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)?;
        let room = MOST_LINES.saturating_sub(1 + self.hints.len()).max(3);
        // The request comes first and the dead ends last: the middle is what can go.
        let hidden = match self.reasons.len() {
            all if all > room && !f.alternate() => room / 2..all - (room - 1 - room / 2),
            _ => 0..0,
        };
        for (at, reason) in self.reasons.iter().enumerate() {
            if !hidden.contains(&at) {
                write!(f, "\n  {reason}")?;
            } else if at == hidden.start {
                write!(
                    f,
                    "\n  ... and {} more, which `spkg -d` shows",
                    hidden.len()
                )?;
            }
        }
        for part in &self.parts {
            let text = match f.alternate() {
                true => format!("{part:#}"),
                false => part.to_string(),
            };
            text.lines().try_for_each(|line| write!(f, "\n  {line}"))?;
        }
        Ok(())
    }
}

impl std::error::Error for Refusal {}

fn quoted(specs: &[Spec]) -> String {
    some_of(specs.iter().map(|spec| format!("`{spec}`")))
}

/// "a, b and c", cut short if it is long.
pub fn some_of<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.len() > MOST_ITEMS + 1 {
        let more = items.drain(MOST_ITEMS..).count();
        items.push(format!("{more} more"));
    }
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}
