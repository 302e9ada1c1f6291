//! A report for continuous integration, with a test case for each step.

use spkg_build::Outcome;

use super::outcome::{Installed, log_text};

impl Installed {
    /// The steps as JUnit XML.
    pub fn to_junit(&self) -> String {
        let (mut cases, mut failures, mut skipped) = (String::new(), 0, 0);
        for (spec, outcome) in &self.steps {
            let (seconds, inside) = match outcome {
                Outcome::Installed { time, .. } => (time.as_secs_f64(), String::new()),
                Outcome::InstalledMeanwhile { .. } => (0.0, String::new()),
                Outcome::Failed(failure) => {
                    failures += 1;
                    let lines = failure
                        .log
                        .as_ref()
                        .and_then(|log| log_text(log, false).ok());
                    let (message, lines) = (
                        escape(&failure.error.to_string()),
                        escape(&lines.unwrap_or_default()),
                    );
                    (
                        0.0,
                        format!("<failure message=\"{message}\">{lines}</failure>"),
                    )
                }
                _ => {
                    skipped += 1;
                    (0.0, "<skipped/>".to_owned())
                }
            };
            let (name, hash) = (escape(&spec.name), escape(spec.dag_hash()));
            cases += &format!(
                "    <testcase classname=\"{name}\" name=\"{hash}\" time=\"{seconds:.3}\">{inside}</testcase>\n"
            );
        }
        let counts = format!(
            "tests=\"{}\" failures=\"{failures}\" errors=\"0\" skipped=\"{skipped}\"",
            self.steps.len()
        );
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"install\" {counts}>\n\
         {cases}  </testsuite>\n</testsuites>\n"
        )
    }
}

fn escape(text: &str) -> String {
    let text = text.replace(
        |letter: char| letter.is_control() && !"\n\t".contains(letter),
        "",
    );
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
