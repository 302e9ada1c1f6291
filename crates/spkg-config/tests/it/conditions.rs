//! The `when` of includes and definitions.

use spkg_config::{Node, holds};

use crate::site::Site;

fn evaluate(text: &str) -> Result<bool, String> {
    let mut site = Site::new(&[]);
    site.variables.insert("SITE".into(), "north".into());
    holds(&Node::from(text), site.load().context()).map_err(|error| error.to_string())
}

#[test]
fn conditions_mean_what_they_do_in_python() {
    let cases = [
        "True",
        "platform == 'linux' and not env.get('CRAY') and env.get(\"SITE\") == 'north'",
        "'rhel' in os and 'SITE' in env and 'X' not in env",
        "env.get('X', '') == '' or env['X']",
        "env.get('X') is None and env['SITE'] is not None",
        "target in ('zen2', 'zen3',) and os not in ['sles15']",
        "arch.satisfies('target=x86_64_v3:') and not arch.satisfies('target=aarch64:')",
        "arch_str == 'linux-rhel9-zen3' and str(arch.os) == 'rhel9'",
        r"re.match(r'login\d', hostname) and not re.match('ogin', hostname) and re.search('ogin', hostname)",
        "hostname.startswith(('a', 'log')) and env['SITE'].upper().split('R')[1] == 'TH'",
        "int(env.get('N', '10')) > 9 and (False or (True))",
    ];
    for text in cases {
        assert_eq!(evaluate(text), Ok(true), "{text}");
        assert_eq!(evaluate(&format!("not ({text})")), Ok(false), "{text}");
    }
}

#[test]
fn anything_else_is_refused_and_not_run() {
    let deep = "(".repeat(1000);
    let cases = [
        (
            "__import__('os').system('true')",
            "`__import__` is not defined",
        ),
        ("env['X'] == 'a'", "the variable `X` is not set"),
        ("os = 'a'", "does not understand `= 'a'`"),
        ("os == 'a", "a quote is not closed"),
        (&deep, "nests more than"),
    ];
    for (text, expected) in cases {
        assert!(evaluate(text).unwrap_err().contains(expected), "{text}");
    }
}
