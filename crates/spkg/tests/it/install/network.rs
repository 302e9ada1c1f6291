//! Certificates and proxies, with servers on this machine.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use spkg_test::Outcome;
use spkg_test::server::{Server, response};

use super::support::assert_has;
use crate::harness::TestContext;

/// Fetches `url`, whose content must be `data`.
fn fetch(context: &TestContext, url: &str, variables: &[(&str, &str)]) -> Outcome {
    let sum = &context.shell("printf data | sha256sum")[..64];
    let version = format!("version('1.0', sha256='{sum}', url='{url}', expand=False)");
    context.recipe("file", &version).ok("clean --downloads");
    context.outcome(
        context
            .command("fetch file")
            .envs(variables.iter().copied()),
    )
}

#[test]
fn proxy_variables_are_read_as_spack_reads_them() {
    let context = TestContext::new();
    let good = Server::start(|_, _| response("200 OK", b"data"));
    let bad = Server::start(|_, _| response("403 Forbidden", b""));
    let host = |server: &Server| server.url.split('/').nth(2).unwrap().to_owned();
    let (good, bad) = (&*host(&good), &*host(&bad));
    let socks = format!("socks5h://{bad}");
    for (scheme, host, variables) in [
        (
            "http",
            bad,
            &[("http_proxy", good), ("HTTP_PROXY", bad)][..],
        ),
        ("http", bad, &[("all_proxy", good)]),
        ("ftp", bad, &[("ftp_proxy", good)]),
        ("http", good, &[("all_proxy", &*socks)]),
        (
            "http",
            good,
            &[("http_proxy", bad), ("no_proxy", good), ("NO_PROXY", "x")],
        ),
        (
            "http",
            good,
            &[("http_proxy", bad), ("no_proxy", "127.0.0.0/8")],
        ),
    ] {
        let outcome = fetch(&context, &format!("{scheme}://{host}/f"), variables);
        assert_eq!(outcome.status, Some(0), "{variables:?}\n{outcome}");
    }
}

/// Serves `data` with the certificate of that name until its input is closed.
const HTTPS_SERVER: &str = r#"
import http.server, ssl, sys, threading
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 4\r\n\r\ndata")
server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(sys.argv[1] + ".pem", "key")
server.socket = context.wrap_socket(server.socket, server_side=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(server.server_port, flush=True)
sys.stdin.read()
"#;

const CERTIFICATES: &str = r#"
for key in key ca.key other.key; do openssl ecparam -genkey -name secp521r1 -out $key; done
here=subjectAltName=IP:127.0.0.1
openssl req -x509 -key key -subj /CN=own -addext $here -out own.pem
openssl req -x509 -key key -subj /CN=own -addext subjectAltName=DNS:a.invalid -out elsewhere.pem
openssl req -x509 -key ca.key -subj /CN=ca -out ca.pem
openssl req -x509 -key other.key -subj /CN=ca -out other.pem
openssl req -new -key key -subj /CN=leaf -out request
echo $here >leaf; printf '%s\nbasicConstraints=CA:TRUE\n' $here >authority
openssl x509 -req -in request -CA ca.pem -CAkey ca.key -set_serial 1 -extfile leaf -out signed.pem
mkdir issued; : >index; echo 01 >serial
printf '[ca]\ndefault_ca=d\n[d]\ndatabase=index\nserial=serial\npolicy=p\n[p]\ncommonName=optional\n' >ca.cnf
openssl ca -batch -config ca.cnf -selfsign -keyfile key -md sha512 -outdir issued -in request \
    -startdate 20010101000000Z -enddate 20020101000000Z -extfile authority -out expired.pem
"#;

#[test]
#[ignore = "needs openssl"]
fn certificates_that_openssl_trusts_are_accepted_and_no_others() {
    let context = TestContext::new();
    context.shell(CERTIFICATES);
    for (served, trusted, complaint) in [
        ("own", "own", None),
        ("signed", "ca", None),
        ("own", "ca", Some("UnknownIssuer")),
        ("signed", "other", Some("BadSignature")),
        ("elsewhere", "elsewhere", Some("not valid for name")),
        ("expired", "expired", Some("expired")),
    ] {
        let mut command = context.program("python3");
        command.args(["-c", HTTPS_SERVER, served]);
        let mut server = (command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()).unwrap();
        let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let url = format!("https://127.0.0.1:{}/f", lines.next().unwrap().unwrap());
        let file = context.path(format!("{trusted}.pem"));
        let outcome = fetch(&context, &url, &[("SSL_CERT_FILE", file.to_str().unwrap())]);
        server.wait().unwrap();
        match complaint {
            Some(text) => assert_has(&outcome.stderr, &["invalid peer certificate", text]),
            None => assert_eq!(outcome.status, Some(0), "{served}\n{outcome}"),
        }
    }
}
