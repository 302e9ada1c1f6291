//! Phrases that several messages share.

use spkg_spec::ConcreteSpec;

/// Indented lines of hash, name and version.
pub fn brief<'a>(specs: impl IntoIterator<Item = &'a ConcreteSpec>) -> String {
    let line = |spec: &ConcreteSpec| {
        let external = if spec.is_external() {
            " (external)"
        } else {
            ""
        };
        let (hash, name, version) = (spec.short_hash(), &spec.name, &spec.version);
        format!("    {hash} {name}@{version}{external}")
    };
    specs.into_iter().map(line).collect::<Vec<_>>().join("\n")
}

/// As [`brief`], adding what tells the specs apart.
pub fn distinguished<'a>(specs: impl IntoIterator<Item = &'a ConcreteSpec>) -> String {
    let specs: Vec<_> = specs.into_iter().cloned().collect();
    let line = |(spec, mut marks): (&ConcreteSpec, Vec<String>)| {
        marks.retain(|mark| !mark.is_empty() && *mark != spec.name && !mark.starts_with('@'));
        format!("{} {}", brief([spec]), marks.join(" "))
            .trim_end()
            .to_owned()
    };
    specs
        .iter()
        .zip(spkg_modules::differences(&specs))
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}

/// `1 package`, `2 packages`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
