//! The canonical text of a [`Spec`].

use std::fmt::{self, Write};

use super::{Edge, Spec, legacy_compiler_name};

impl Spec {
    /// The root node alone, under `name`.
    fn node_text(&self, name: &str) -> Result<String, fmt::Error> {
        let mut text = name.to_owned();
        if !self.versions.is_any() {
            // Straight after `@`, such a start would be read as a git version, and end the list.
            let gap = if self.versions.starts_like_git() {
                " "
            } else {
                ""
            };
            write!(text, "@{gap}{}", self.versions)?;
        }
        write!(text, "{}{}", self.flags, self.variants)?;
        if let (None, Some(namespace)) = (&self.name, &self.namespace) {
            write!(text, " namespace={namespace}")?;
        }
        write!(text, "{}", self.arch)?;
        if let Some(hash) = &self.hash {
            // Straight after a value, the hash would be read as part of it.
            let ends_in_value = !self.arch.is_any() || self.variants.iter().any(|v| !v.is_switch());
            write!(text, "{}/{hash}", if ends_in_value { " " } else { "" })?;
        }
        Ok(text.trim().to_owned())
    }

    fn write_dependencies(&self, text: &mut String) -> fmt::Result {
        for edge in self.dependencies.iter().filter(|edge| edge.direct) {
            write!(text, " {edge}")?;
        }
        for edge in self.dependencies.iter().filter(|edge| !edge.direct) {
            write!(text, " {edge}")?;
            edge.spec.write_dependencies(text)?;
        }
        Ok(())
    }
}

/// Like Spack, leaves out the namespace of a named spec.
impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.node_text(self.name_or_empty())?;
        self.write_dependencies(&mut text)?;
        f.pad(text.trim_start())
    }
}

impl fmt::Debug for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{self}`")
    }
}

impl Edge {
    /// Whether a nameless dependency needs `*` to keep its first word from being read as a name.
    fn needs_star(&self) -> bool {
        let spec = &self.spec;
        let starts_with_switch = spec.flags.is_empty()
            && spec.arch.is_any()
            && spec.variants.iter().any(|variant| variant.is_switch());
        let starts_with_sigil = !spec.versions.is_any() || starts_with_switch;
        spec.name.is_none() && (!self.virtuals.is_empty() || !starts_with_sigil)
    }
}

/// The edge and the node that it leads to, without that node's own dependencies.
impl fmt::Display for Edge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.spec.name_or_empty();
        let (sigil, name) = match (self.direct, self.propagate) {
            (false, _) => ("^", name),
            (true, false) => ("%", legacy_compiler_name(name)),
            (true, true) => ("%%", legacy_compiler_name(name)),
        };
        let mut attributes = Vec::new();
        if let Some(when) = &self.when {
            let when = when.to_string();
            attributes.push(match when.contains('\'') {
                true => format!("when={}", crate::quoting::quoted(&when)),
                false => format!("when='{when}'"),
            });
        }
        if !self.deptypes.is_empty() {
            attributes.push(format!("deptypes={}", self.deptypes));
        }
        let mut assignment = String::new();
        match (self.virtuals.join(","), name) {
            (virtuals, _) if virtuals.is_empty() => {}
            (virtuals, "") => attributes.push(format!("virtuals={virtuals}")),
            (virtuals, _) => assignment = virtuals + "=",
        }
        f.write_str(sigil)?;
        if !attributes.is_empty() {
            write!(f, "[{}] ", attributes.join(" "))?;
        }
        let star = if self.needs_star() { "*" } else { "" };
        write!(f, "{assignment}{star}{}", self.spec.node_text(name)?)
    }
}
