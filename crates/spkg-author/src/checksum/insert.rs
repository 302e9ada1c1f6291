//! Adding `version` directives to a recipe, with every other line left as it is.

use std::ops::Range;
use std::path::Path;

use spkg_core::{Context, Result, WithHint};
use spkg_spec::Version;

/// `new` is newest first. `class_line` counts from 1.
pub(super) fn add_versions(file: &Path, class_line: u32, new: &[(&Version, String)]) -> Result<()> {
    if new.is_empty() {
        return Ok(());
    }
    let text = with_versions(&fs_err::read_to_string(file)?, class_line as usize, new);
    let text = text
        .with_context(|| {
            format!(
                "{} has no plain `version` directive to put them next to",
                file.display()
            )
        })
        .hint("copy the lines above")?;
    Ok(spkg_host::write_atomic(file, text)?)
}

fn with_versions(text: &str, class_line: usize, new: &[(&Version, String)]) -> Option<String> {
    let mut lines: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    // One that is indented further is in a loop or a `with` block, whose meaning must not spread.
    let first = lines
        .get(class_line..)?
        .iter()
        .find(|line| !line.trim().is_empty())?;
    let indent = first[..first.len() - first.trim_start().len()].to_owned();
    for (version, directive) in new {
        let declared = directives(&lines, class_line, &indent);
        let position = match declared.iter().find(|(other, _)| other < *version) {
            Some((_, place)) => {
                let above = lines[..place.start].iter().rev();
                place.start
                    - above
                        .take_while(|line| line.trim_start().starts_with('#'))
                        .count()
            }
            None => declared.last()?.1.end,
        };
        if !lines[position - 1].ends_with('\n') {
            lines[position - 1] += ending;
        }
        lines.insert(position, format!("{indent}{directive}{ending}"));
    }
    Some(lines.concat())
}

/// Each directive of a literal version that is indented by exactly `indent`, with its lines.
fn directives(lines: &[String], from: usize, indent: &str) -> Vec<(Version, Range<usize>)> {
    let at = |start: usize| {
        lines[start]
            .strip_prefix(indent)?
            .strip_prefix("version(")?;
        let mut depth = 0;
        let length = lines[start..].iter().position(|line| {
            let code = line.split(" #").next().unwrap_or(line);
            depth += code.matches('(').count() as isize - code.matches(')').count() as isize;
            depth <= 0
        })?;
        let place = start..start + length + 1;
        let call = lines[place.clone()].concat();
        let literal = call
            .split_once('(')?
            .1
            .trim_start()
            .strip_prefix(['"', '\''])?;
        Some((
            Version::parse(literal.split(['"', '\'']).next()?).ok()?,
            place,
        ))
    };
    (from..lines.len()).filter_map(at).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_go_in_order_and_outside_blocks() {
        let before = "class A(Package):\n  # old\n  version(\n    '2.0',\n  )\n  with x:\n    version('1.0')";
        let versions = ["3.0", "1.5", "0.1"].map(|text| Version::parse(text).unwrap());
        let new = versions
            .each_ref()
            .map(|it| (it, format!("version('{it}')")));
        let after = "class A(Package):\n  version('3.0')\n  # old\n  version(\n    '2.0',\n  )\n  \
                     version('1.5')\n  version('0.1')\n  with x:\n    version('1.0')";
        assert_eq!(with_versions(before, 1, &new).unwrap(), after);
        let windows = |text: &str| text.replace('\n', "\r\n");
        assert_eq!(
            with_versions(&windows(before), 1, &new).unwrap(),
            windows(after)
        );
        assert_eq!(with_versions("class A(B):\n    pass\n", 1, &new), None);
    }
}
