//! The parts of the server that no other crate's tests would notice breaking.
#![allow(clippy::unwrap_used)]

use std::io::{Read, Write};
use std::net::TcpStream;

use spkg_test::Folder;
use spkg_test::server::{Server, response};

fn ask(server: &Server, request: &str) -> String {
    let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

#[test]
fn a_body_arrives_whole_or_in_chunks() {
    let server = Server::answering(|request| response("200 OK", &request.body));
    for rest in [
        "Content-Length: 4\r\n\r\ndata",
        "Transfer-Encoding: chunked\r\n\r\n1\r\nd\r\n3\r\nata\r\n0\r\n\r\n",
    ] {
        assert!(ask(&server, &format!("PUT /a HTTP/1.1\r\n{rest}")).ends_with("\r\n\r\ndata"));
    }
    assert_eq!(server.received()[1].body, b"data");
}

#[test]
fn a_folder_is_served_and_nothing_above_it() {
    let folder = Folder::new();
    folder.write("public/a b", "data");
    folder.write("private", "data");
    let server = Server::folder(folder.path("public"));
    let ask = |line| ask(&server, &format!("{line} HTTP/1.1\r\n\r\n"));
    assert!(ask("GET /a%20b?query").ends_with("data"));
    assert!(ask("HEAD /a%20b").ends_with("Content-Length: 4\r\n\r\n"));
    assert!(ask("GET /../private").starts_with("HTTP/1.1 404"));
}
