use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use spkg_fetch::{DownloadError, Downloader, Network};

use crate::server::{Server, cut_off, response};
use crate::support::impatient;

fn get(server: &Server) -> Result<Vec<u8>, DownloadError> {
    Downloader::new(impatient()).read(&format!("{}/file", server.url), 100, &())
}

#[test]
fn redirects_are_followed() {
    let server = Server::start(|_, head| match head.starts_with("GET /moved") {
        true => response("200 OK", b"data"),
        false => response("302 Found\r\nLocation: /moved", b""),
    });
    assert_eq!(get(&server).unwrap(), b"data");
}

#[test]
fn credentials_do_not_follow_a_redirect_to_another_server() {
    let other = Server::start(|_, _| response("200 OK", b"data"));
    let location = format!("302 Found\r\nLocation: {}/file", other.url);
    let server = Server::start(move |_, _| response(&location, b""));
    let url = format!(
        "{}/file?token=abc",
        server.url.replace("://", "://me:secret@")
    );
    Downloader::new(impatient()).read(&url, 100, &()).unwrap();
    assert!(server.requests()[0].contains("authorization: Basic bWU6c2VjcmV0"));
    assert!(!other.requests()[0].contains("authorization") && !other.requests()[0].contains("abc"));
}

#[test]
fn busy_and_failing_servers_are_asked_again() {
    let server = Server::start(|number, _| match number {
        0 => response("429 Too Many Requests\r\nRetry-After: 0", b""),
        1 => response("503 Service Unavailable", b""),
        2 => Vec::new(),
        _ => response("200 OK", b"data"),
    });
    assert_eq!(get(&server).unwrap(), b"data");
}

#[test]
fn retries_end() {
    for (status, requests) in [
        ("500 Oops", 4),
        ("404 No", 1),
        ("403 No", 1),
        ("429 Later\r\nRetry-After: 3600", 1),
    ] {
        let server = Server::start(move |_, _| response(status, b""));
        assert!(get(&server).is_err());
        assert_eq!(server.requests().len(), requests, "{status}");
    }
}

#[test]
fn a_dropped_connection_resumes_for_as_long_as_it_advances() {
    let content = b"0123456789";
    let server = Server::start(|number, _| match number {
        0 => cut_off("200 OK\r\nETag: \"one\"", content, 9),
        _ => cut_off(
            &format!("206 Partial\r\nContent-Range: bytes {number}-9/10"),
            &content[number..],
            9 - number,
        ),
    });
    assert_eq!(get(&server).unwrap(), content);
    assert!(
        server.requests()[1].contains("range: bytes=1-\nif-range: \"one\""),
        "{:?}",
        server.requests()
    );
}

#[test]
fn a_server_that_cannot_resume_starts_over() {
    for refusal in [
        "200 OK",
        "416 No",
        "206 Partial\r\nContent-Range: bytes 1-3/4",
    ] {
        let server = Server::start(move |number, _| match number {
            0 => cut_off("200 OK", b"data", 2),
            1 => response(refusal, b"data"),
            _ => response("200 OK", b"data"),
        });
        assert_eq!(get(&server).unwrap(), b"data", "{refusal}");
    }
}

#[test]
fn a_stall_is_retried() {
    let server = Server::start(|number, _| match number {
        0 => b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\ndaSTALL".to_vec(),
        _ => response("200 OK", b"data"),
    });
    // On a busy machine a later attempt can time out too, and then there is always another.
    let network = Network {
        timeout: Duration::from_millis(100),
        attempts: u32::MAX,
        ..impatient()
    };
    assert_eq!(
        Downloader::new(network)
            .read(&server.url, 100, &())
            .unwrap(),
        b"data"
    );
}

#[test]
fn limits_and_cancellation_stop_a_download() {
    let server = Server::start(|_, _| response("200 OK", &[0; 101]));
    assert!(matches!(get(&server), Err(DownloadError::TooLarge(100))));
    let outcome = Downloader::new(impatient()).read(&server.url, 1000, &AtomicBool::new(true));
    assert!(matches!(outcome, Err(DownloadError::Cancelled)));
}

#[test]
fn passive_ftp() {
    let control = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("ftp://{}/pub/a%20b.txt", control.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = control.accept().unwrap();
        let data = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = data.local_addr().unwrap().port();
        stream
            .write_all(b"220-Welcome\r\n to all\r\n220 Ready\r\n")
            .unwrap();
        for line in BufReader::new(stream.try_clone().unwrap())
            .lines()
            .map_while(Result::ok)
        {
            let reply = match line.as_str() {
                "USER anonymous" => "331 Password".to_owned(),
                "PASS anonymous@" | "TYPE I" => "230 Fine".to_owned(),
                "PASV" => format!("227 Passive (127,0,0,1,{},{})", port / 256, port % 256),
                "RETR pub/a b.txt" => {
                    data.accept().unwrap().0.write_all(b"data").unwrap();
                    "150 Sending\r\n226 Done".to_owned()
                }
                _ => "500 Unknown".to_owned(),
            };
            write!(stream, "{reply}\r\n").unwrap();
        }
    });
    assert_eq!(
        Downloader::new(impatient()).read(&url, 100, &()).unwrap(),
        b"data"
    );
}
