//! Reading and writing YAML for Python, whose standard library cannot.

use serde::Deserialize;
use serde_json::{Value, json};
use spkg_yaml::{Origin, block_text, flow_text, parse};

use super::Answer;

#[derive(Deserialize)]
#[serde(tag = "question", content = "arguments", rename_all = "snake_case")]
pub(super) enum Question {
    ReadYaml { text: String, name: String },
    WriteYaml { data: Value, flow: bool },
}

pub(super) fn answer(question: Question) -> Answer {
    Ok(match question {
        Question::ReadYaml { text, name } => parse(&text, &Origin::new(name))?.deserialize()?,
        Question::WriteYaml { data, flow: true } => json!(flow_text(&data.into()) + "\n"),
        Question::WriteYaml { data, .. } => json!(block_text(&data.into(), 0) + "\n"),
    })
}
