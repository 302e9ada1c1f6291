//! Links between pages. Those to other sites are not followed.

use std::path::Path;

use regex_lite::Regex;

use super::{checkout, files_in};

/// A page without its code blocks.
fn prose(page: &Path) -> String {
    let text = fs_err::read_to_string(page).unwrap();
    text.split("```").step_by(2).collect()
}

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = prose(page).to_lowercase();
    let headings = text.lines().filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    headings.map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^)#\s]*)(?:#([^)]*))?\)").unwrap();
    let mut pages = files_in(&checkout().join("docs"), "md");
    pages.extend(["README.md", "CHANGELOG.md"].map(|name| checkout().join(name)));
    let mut broken = Vec::new();
    for page in pages {
        for found in link.captures_iter(&prose(&page)) {
            let target = match &found[1] {
                "" => page.clone(),
                address if address.contains("://") => continue,
                file => page.with_file_name(file),
            };
            let has = |anchor: &str| anchors(&target).iter().any(|it| it == anchor);
            if !target.exists() || found.get(2).is_some_and(|anchor| !has(anchor.as_str())) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_index_lists_every_page() {
    let docs = checkout().join("docs");
    let index = prose(&docs.join("README.md"));
    let mut missing = files_in(&docs, "md");
    missing.retain(|page| {
        let name = page.strip_prefix(&docs).unwrap().to_str().unwrap();
        name != "README.md" && !index.contains(&format!("]({name})"))
    });
    assert!(missing.is_empty(), "add to docs/README.md: {missing:#?}");
}
