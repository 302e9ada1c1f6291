use spkg_host::secrets::{Address, is_secret, redact, without_logins};

#[test]
fn a_password_is_hidden_whatever_it_holds() {
    let marks = || (' '..='~').chain(['é']);
    for (first, second) in marks().flat_map(|first| marks().map(move |second| (first, second))) {
        for start in ["S3", "12"] {
            let url = format!("https://me:{start}{first}CR{second}ET@host.example/m");
            let address = Address::new(&url);
            let mut shown = format!("{address} {address:?}");
            // In running text, nothing tells that a URL with a port goes on after a space.
            if !url.contains(' ') || start == "S3" && !url.contains("@CR ") {
                shown += &(redact(&format!("see `{url}`")) + &without_logins(&url));
            }
            assert!(
                ![start, "CR", "ET"].iter().any(|part| shown.contains(part)),
                "{url}: {shown}"
            );
        }
    }
}

#[test]
fn a_client_gets_the_password_that_was_written() {
    for password in ["p/w", "p#w", "p?w", "p@w", "p w", "p\\w", "/w", "p:w/@x"] {
        let (bare, login) = Address::new(format!("https://me:{password}@host/m")).split_login();
        assert_eq!(
            (&*bare, &*login.unwrap().password),
            ("https://host/m", password)
        );
    }
}

#[test]
fn only_credentials_are_hidden() {
    for text in [
        "ssh://git@host:22/x",
        "git@host:x/y",
        "https://proxy.example/mod/@v/v1.zip?download=1",
        "http://127.0.0.1:8080/a@1 and file:///a:b@c",
        "http://host:8080: no zlib@1.3",
        "http://[::1]:80/a@b",
    ] {
        assert_eq!(
            (redact(text), without_logins(text)),
            (text.into(), text.into())
        );
    }
    for (text, shown) in [
        (
            "to 'https://token@host/x': no",
            "to 'https://***@host/x': no",
        ),
        ("https://to/ken=@host/x", "https://***@host/x"),
        (
            "https://a.b/f?a=1&private_token=x?y&b=2",
            "https://a.b/f?a=1&private_token=***&b=2",
        ),
        (
            "https://a:b@c.d,https://e:f@g.h",
            "https://***@c.d,https://***@g.h",
        ),
    ] {
        assert_eq!(redact(text), shown);
    }
}

#[test]
fn secrets_are_known_by_name_or_by_value() {
    let secret = "PGPASSWORD SSHPASS GITHUB_PAT npm_config__authToken MYSQL_PWD TOKEN2 apiKey \
                  AWS_SECRET_ACCESS_KEY DOCKER_AUTH_CONFIG SLURM_JWT DB_PASS";
    for name in secret.split_whitespace() {
        assert!(is_secret(name, "x"), "{name}");
    }
    for name in
        "PWD OLDPWD KEYBOARD GIT_ASKPASS PAT_RT_TRACE TOKENIZERS_DIR GIT_AUTHOR_NAME".split(' ')
    {
        assert!(!is_secret(name, "x"), "{name}");
    }
    assert!(!is_secret("SSH_AUTH_SOCK", "/dev/null") && !is_secret("USE_TOKEN", "true"));
    assert!(!is_secret("PATH", "/opt/token:/bin"));
    for value in [
        "ghp_madeup",
        "Authorization: Bearer x",
        "-Dhttp.proxyPassword=x",
        "https://a.b/?sig=x",
    ] {
        assert!(is_secret("ANY", value), "{value}");
    }
}
