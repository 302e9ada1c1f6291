//! An HTTP server on loopback whose answers a test scripts.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

pub(crate) struct Server {
    pub(crate) url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// `answer` gets the number of earlier requests and the head of this one, and returns raw
    /// bytes. The connection is then closed, unless the bytes end in `STALL`.
    pub(crate) fn start(answer: impl Fn(usize, &str) -> Vec<u8> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&requests);
        std::thread::spawn(move || {
            let mut stalled = Vec::new();
            for (number, mut stream) in listener.incoming().flatten().enumerate() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = lines
                    .take_while(|line| !line.is_empty())
                    .collect::<Vec<_>>()
                    .join("\n");
                log.lock().unwrap().push(head.clone());
                let bytes = answer(number, &head);
                let _ = stream.write_all(bytes.strip_suffix(b"STALL").unwrap_or(&bytes));
                stalled.extend(bytes.ends_with(b"STALL").then_some(stream));
            }
        });
        Self { url, requests }
    }

    pub(crate) fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

/// A whole response. `status` may be followed by header lines.
pub(crate) fn response(status: &str, body: &[u8]) -> Vec<u8> {
    let head = format!(
        "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    [head.as_bytes(), body].concat()
}

/// A response that promises `body` and lacks its last `missing` bytes.
pub(crate) fn cut_off(status: &str, body: &[u8], missing: usize) -> Vec<u8> {
    let mut bytes = response(status, body);
    bytes.truncate(bytes.len() - missing);
    bytes
}
