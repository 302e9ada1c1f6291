//! Shell words, and secrets in text.

use spkg_host::secrets::{Address, redact, without_logins};
use spkg_shell::Shell;

use crate::Subject;

/// Another reader of POSIX words gets the text back. csh's quoting is POSIX but for line ends.
pub const SHELL_QUOTE: Subject = Subject {
    name: "shell_quote",
    samples: &[
        b"it's $HOME `id` \"a b\" \\ !x\n*?[~]#;&|<>(){}",
        b"/usr/bin:a@1,+x",
    ],
    check: |input| {
        let text = String::from_utf8_lossy(input).into_owned();
        let one_line = text.replace('\n', "");
        assert!(!Shell::Fish.quote(&text).contains('\n'));
        assert_eq!(
            shlex::split(&Shell::Csh.quote(&one_line)),
            Some(vec![one_line])
        );
        assert_eq!(shlex::split(&Shell::Sh.quote(&text)), Some(vec![text]));
        true
    },
};

/// Any text can be redacted, and as a password it does not show.
pub const REDACTION: Subject = Subject {
    name: "redaction",
    samples: &[
        b"p/w#x?y@z",
        b"https://a:b c@d.e:80/f?token=g&h=i,ssh://git@[::1]/x",
    ],
    check: |input| {
        let text = String::from_utf8_lossy(input);
        assert!(text.contains("://") || redact(&text) == text);
        assert!(without_logins(&redact(&text)).len() <= 3 * text.len());
        let shown = Address::new(format!("https://me:{text}@host/m")).to_string();
        assert!(
            ["https://***@host/m", "https://***"].contains(&shown.as_str()),
            "{shown}"
        );
        true
    },
};
