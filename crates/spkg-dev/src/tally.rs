//! Counts the rows of a conformance run that agree, and prints the first that do not.

use anyhow::{Result, ensure};

const SHOWN: usize = 20;

/// Prints one line for `title`, given an outcome per row. Returns how many rows differ.
pub(crate) fn tally(title: &str, outcomes: impl IntoIterator<Item = Result<()>>) -> usize {
    let (mut rows, mut differing) = (0, 0);
    for outcome in outcomes {
        rows += 1;
        if let Err(difference) = outcome {
            differing += 1;
            if differing <= SHOWN {
                println!("  {difference:#}");
            }
        }
    }
    println!("{title}: {} of {rows} agree", rows - differing);
    differing
}

/// Fails unless no row differed.
pub(crate) fn require_agreement(differing: usize) -> Result<()> {
    ensure!(
        differing == 0,
        "{differing} rows differ from what Spack recorded"
    );
    Ok(())
}
