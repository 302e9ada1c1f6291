//! The syntax of each family of shells.

/// A family of shells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    /// sh, bash, dash, ksh and zsh.
    Sh,
    /// csh and tcsh.
    Csh,
    /// fish.
    Fish,
}

/// Why a change cannot be written as a shell command.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ShellError {
    /// Shells take only letters, digits and underscores as a name.
    #[error("{0:?} cannot be the name of a shell variable")]
    InvalidName(String),
    /// No environment can hold this value.
    #[error("the value of `{0}` contains a NUL character")]
    NulInValue(String),
}

impl Shell {
    /// `text` as one word in which the shell expands nothing.
    pub fn quote(self, text: &str) -> String {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_@+:,./-".contains(c);
        if !text.is_empty() && text.chars().all(is_plain) {
            return text.to_owned();
        }
        let mut word = String::from("'");
        for character in text.chars() {
            match (self, character) {
                // csh expands history even inside single quotes.
                (Self::Sh | Self::Csh, '\'') | (Self::Csh, '!' | '\\') => {
                    word.extend(['\'', '\\', character, '\'']);
                }
                (Self::Csh, '\n') | (Self::Fish, '\'' | '\\') => word.extend(['\\', character]),
                // Kept on one line, because fish splits a command's output at line ends.
                (Self::Fish, '\n') => word.push_str("'\\n'"),
                _ => word.push(character),
            }
        }
        word.push('\'');
        word
    }

    /// The line that sets and exports a variable.
    pub fn export(self, name: &str, value: &str) -> Result<String, ShellError> {
        check_name(name)?;
        if value.contains('\0') {
            return Err(ShellError::NulInValue(name.to_owned()));
        }
        let value = self.quote(value);
        Ok(match self {
            Self::Sh => format!("export {name}={value};\n"),
            Self::Csh => format!("setenv {name} {value};\n"),
            Self::Fish => format!("set -gx {name} {value};\n"),
        })
    }

    /// The line that removes a variable.
    pub fn unset(self, name: &str) -> Result<String, ShellError> {
        check_name(name)?;
        Ok(match self {
            Self::Sh => format!("unset {name};\n"),
            Self::Csh => format!("unsetenv {name};\n"),
            Self::Fish => format!("set -e {name};\n"),
        })
    }
}

/// Whether every shell takes `name` as the name of a variable.
pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn check_name(name: &str) -> Result<(), ShellError> {
    if is_variable_name(name) {
        Ok(())
    } else {
        Err(ShellError::InvalidName(name.to_owned()))
    }
}
