//! Writes each subject's samples into a folder of its name, for libFuzzer to start from.

use std::{fs, io, path::PathBuf};

fn main() -> io::Result<()> {
    let corpus = PathBuf::from(std::env::args_os().nth(1).unwrap_or_default());
    for subject in spkg_properties::SUBJECTS {
        let folder = corpus.join(subject.name);
        fs::create_dir_all(&folder)?;
        for (number, sample) in subject.samples.iter().enumerate() {
            fs::write(folder.join(format!("sample-{number}")), sample)?;
        }
    }
    Ok(())
}
