//! Reports in JUnit's XML, which continuous integration services display.

use spkg_spec::ConcreteSpec;

/// What was tried for one spec.
pub(crate) struct Case<'a> {
    pub(crate) spec: &'a ConcreteSpec,
    pub(crate) seconds: f64,
    pub(crate) verdict: Verdict,
    /// What it printed. It may be empty.
    pub(crate) output: String,
}

pub(crate) enum Verdict {
    Passed,
    Skipped,
    Failed { message: String, details: String },
}

/// A whole report, from the name and the cases of each suite.
pub(crate) fn report<'a>(suites: impl IntoIterator<Item = (&'a str, Vec<Case<'a>>)>) -> String {
    let suites = suites.into_iter().map(|(name, cases)| suite(name, &cases));
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n{}</testsuites>\n",
        String::from_iter(suites)
    )
}

fn suite(name: &str, cases: &[Case]) -> String {
    let count =
        |is_meant: fn(&Verdict) -> bool| cases.iter().filter(|it| is_meant(&it.verdict)).count();
    format!(
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\" time=\"{:.3}\">\n{}  </testsuite>\n",
        escape(name),
        cases.len(),
        count(|verdict| matches!(verdict, Verdict::Failed { .. })),
        count(|verdict| matches!(verdict, Verdict::Skipped)),
        cases.iter().fold(0.0, |sum, case| sum + case.seconds),
        String::from_iter(cases.iter().map(case))
    )
}

fn case(case: &Case) -> String {
    let mut inside = match &case.verdict {
        Verdict::Passed => String::new(),
        Verdict::Skipped => "<skipped/>".to_owned(),
        Verdict::Failed { message, details } => {
            let (message, details) = (escape(message), escape(details));
            format!("<failure message=\"{message}\">{details}</failure>")
        }
    };
    if !case.output.is_empty() {
        inside += &format!("<system-out>{}</system-out>", escape(&case.output));
    }
    format!(
        "    <testcase classname=\"{}\" name=\"{}\" time=\"{:.3}\">{inside}</testcase>\n",
        escape(&case.spec.name),
        escape(case.spec.dag_hash()),
        case.seconds
    )
}

fn escape(text: &str) -> String {
    let is_forbidden = |letter: char| {
        letter.is_control() && !"\n\t".contains(letter) || "\u{fffe}\u{ffff}".contains(letter)
    };
    text.replace(is_forbidden, "")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
