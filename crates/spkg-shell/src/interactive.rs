//! The aliases and the prompt of a shell that a person types into.

use crate::Shell;

impl Shell {
    /// The line that makes `name` short for `command`. Both must hold only plain words.
    pub fn alias(self, name: &str, command: &str) -> String {
        match self {
            Self::Sh => format!("alias {name}='{command}';\n"),
            Self::Csh => format!("alias {name} '{command}';\n"),
            Self::Fish => format!("function {name}; {command} $argv; end;\n"),
        }
    }

    /// The line that undoes [`Self::alias`], and otherwise does nothing.
    pub fn unalias(self, name: &str) -> String {
        match self {
            Self::Sh => format!("unalias {name} 2>/dev/null || true;\n"),
            Self::Csh => format!("unalias {name};\n"),
            Self::Fish => format!("functions -e {name};\n"),
        }
    }

    /// The line that puts `name` in brackets before the prompt. The name is reduced to characters
    /// that no shell expands there.
    pub fn set_prompt(self, name: &str) -> String {
        let name = name.replace(|c: char| !c.is_alphanumeric() && !"-_.".contains(c), "_");
        match self {
            Self::Sh => format!("_spkg_prompt=${{PS1-}}; PS1='[{name}] '${{PS1-}};\n"),
            Self::Csh => format!(
                "if ($?prompt) eval 'set _spkg_prompt = $prompt:q; set prompt = \"[{name}] \"$prompt:q';\n"
            ),
            Self::Fish => format!(
                "functions -c fish_prompt _spkg_prompt; function fish_prompt; echo -n '[{name}] '; _spkg_prompt; end;\n"
            ),
        }
    }

    /// The line that undoes [`Self::set_prompt`], and otherwise does nothing.
    pub fn restore_prompt(self) -> &'static str {
        match self {
            Self::Sh => {
                "if [ -n \"${_spkg_prompt+set}\" ]; then PS1=$_spkg_prompt; unset _spkg_prompt; fi;\n"
            }
            Self::Csh => {
                "if ($?_spkg_prompt) eval 'set prompt = $_spkg_prompt:q; unset _spkg_prompt';\n"
            }
            Self::Fish => {
                "if functions -q _spkg_prompt; functions -e fish_prompt; \
                 functions -c _spkg_prompt fish_prompt; functions -e _spkg_prompt; end;\n"
            }
        }
    }
}
