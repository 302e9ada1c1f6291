//! Suggestions for a misspelt name.

/// The candidate that `word` was most likely meant to be, if any is close.
pub fn near_match<T: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    near_matches(word, candidates, 1).pop()
}

/// Up to `limit` candidates that are close to `word`, closest first.
pub fn near_matches<T: AsRef<str>>(
    word: &str,
    candidates: impl IntoIterator<Item = T>,
    limit: usize,
) -> Vec<T> {
    let word = fold(word);
    let mut close: Vec<(usize, T)> = candidates
        .into_iter()
        .filter_map(|candidate| Some((distance(&word, &fold(candidate.as_ref()))?, candidate)))
        .collect();
    close.sort_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())));
    let close = close.into_iter().take(limit);
    close.map(|(_, candidate)| candidate).collect()
}

/// Case, and the choice between `-` and `_`, are the commonest slips and cost nothing.
fn fold(word: &str) -> String {
    word.to_lowercase().replace('_', "-")
}

/// Twice the number of edits, so that a missing prefix (`numpy` for `py-numpy`) can rank before
/// a single edit.
fn distance(word: &str, candidate: &str) -> Option<usize> {
    let prefix = candidate.strip_suffix(word);
    if prefix.is_some_and(|prefix| prefix.ends_with('-')) {
        return Some(1);
    }
    let allowed = (word.len() / 3).clamp(1, 4);
    if word.len().abs_diff(candidate.len()) > allowed {
        return None;
    }
    let edits = strsim::osa_distance(word, candidate);
    (edits <= allowed).then_some(2 * edits)
}
