//! An HTTP server on loopback whose answers a test scripts.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Component, Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};

/// Ends an answer after which the server says no more, but keeps the connection open.
pub const STALL: &[u8] = b"STALL";

/// What a client sent.
#[derive(Debug, Clone)]
pub struct Request {
    /// How many requests came before it.
    pub number: usize,
    /// The request line and the headers, with `\n` between them.
    pub head: String,
    pub body: Vec<u8>,
}

impl Request {
    pub fn method(&self) -> &str {
        self.head.split(' ').next().unwrap()
    }

    /// The path and the query, as they were sent.
    pub fn target(&self) -> &str {
        self.head.split(' ').nth(1).unwrap_or_default()
    }

    /// The decoded path, without its first slash.
    pub fn path(&self) -> String {
        let path = self.target().split('?').next().unwrap();
        let path = percent_encoding::percent_decode_str(path.trim_start_matches('/'));
        path.decode_utf8_lossy().into_owned()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self
            .head
            .lines()
            .skip(1)
            .filter_map(|it| it.split_once(':'));
        let (_, value) = headers.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        Some(value.trim())
    }

    /// The content of the file that the path names in `folder`.
    pub fn file_in(&self, folder: &Path) -> Option<Vec<u8>> {
        let path = PathBuf::from(self.path());
        let climbs = path.components().any(|it| it == Component::ParentDir);
        std::fs::read(folder.join(path)).ok().filter(|_| !climbs)
    }
}

/// A server that lives as long as the test's process. Each connection has a thread of its own and
/// carries one request.
pub struct Server {
    /// The address, without a slash at its end.
    pub url: String,
    received: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// `answer` returns the raw bytes to send, such as a [`response`]. The connection is then
    /// closed, unless they end in [`STALL`].
    pub fn answering(answer: impl Fn(&Request) -> Vec<u8> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let received = Arc::new(Mutex::new(Vec::new()));
        let (log, answer) = (Arc::clone(&received), Arc::new(answer));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (log, answer) = (Arc::clone(&log), Arc::clone(&answer));
                // A client may hang up at any point, and that ends only its own exchange.
                std::thread::spawn(move || exchange(&stream, &log, &*answer));
            }
        });
        Self { url, received }
    }

    /// The same for an answer that needs only the [number](Request::number) and the
    /// [head](Request::head).
    pub fn start(answer: impl Fn(usize, &str) -> Vec<u8> + Send + Sync + 'static) -> Self {
        Self::answering(move |request| answer(request.number, &request.head))
    }

    /// Serves the files in a folder.
    pub fn folder(folder: PathBuf) -> Self {
        Self::folder_with(folder, |_, content| response("200 OK", content))
    }

    /// The same, where `answer` turns the path and the content of a file into the bytes to send.
    pub fn folder_with(
        folder: PathBuf,
        answer: impl Fn(&str, &[u8]) -> Vec<u8> + Send + Sync + 'static,
    ) -> Self {
        Self::answering(move |request| match request.file_in(&folder) {
            Some(content) => answer(&request.path(), &content),
            None => response("404 Not Found", b""),
        })
    }

    /// Takes requests, and never answers.
    pub fn silent() -> Self {
        Self::answering(|_| STALL.to_vec())
    }

    /// Leaves each request waiting until the test sends its answer on the channel that it gets.
    pub fn waiting() -> (Self, Receiver<Sender<Vec<u8>>>) {
        let (announce, requests) = mpsc::channel();
        let server = Self::answering(move |_| {
            let (reply, answer) = mpsc::channel();
            let _ = announce.send(reply);
            answer.recv().unwrap_or_default()
        });
        (server, requests)
    }

    /// The requests so far.
    pub fn received(&self) -> Vec<Request> {
        self.received.lock().unwrap().clone()
    }

    /// The heads of the requests so far.
    pub fn requests(&self) -> Vec<String> {
        self.received().into_iter().map(|it| it.head).collect()
    }
}

fn exchange(
    mut stream: &TcpStream,
    log: &Mutex<Vec<Request>>,
    answer: &dyn Fn(&Request) -> Vec<u8>,
) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let mut request = Request {
        number: 0,
        head: read_until_blank_line(&mut reader)?,
        body: Vec::new(),
    };
    if request.header("expect") == Some("100-continue") {
        stream.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
    }
    request.body = read_body(&request, &mut reader)?;
    {
        let mut log = log.lock().unwrap();
        request.number = log.len();
        log.push(request.clone());
    }

    let bytes = answer(&request);
    let mut sent = bytes.strip_suffix(STALL).unwrap_or(&bytes);
    if request.method() == "HEAD"
        && let Some(end) = sent.windows(4).position(|it| it == b"\r\n\r\n")
    {
        sent = &sent[..end + 4];
    }
    stream.write_all(sent)?;
    if bytes.ends_with(STALL) {
        io::copy(&mut reader, &mut io::sink())?;
    }
    Ok(())
}

fn read_line(reader: &mut impl BufRead) -> io::Result<String> {
    let line = reader.lines().next();
    line.unwrap_or_else(|| Err(io::ErrorKind::UnexpectedEof.into()))
}

fn read_until_blank_line(reader: &mut impl BufRead) -> io::Result<String> {
    let mut lines = Vec::new();
    loop {
        match read_line(reader)? {
            line if line.is_empty() => return Ok(lines.join("\n")),
            line => lines.push(line),
        }
    }
}

fn read_body(request: &Request, reader: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut body = Vec::new();
    if request.header("transfer-encoding") != Some("chunked") {
        let length = request.header("content-length").unwrap_or("0");
        body.resize(length.parse().map_err(io::Error::other)?, 0);
        reader.read_exact(&mut body)?;
        return Ok(body);
    }
    loop {
        let line = read_line(reader)?;
        let size = line.split(';').next().unwrap();
        let size = u64::from_str_radix(size, 16).map_err(io::Error::other)?;
        reader.by_ref().take(size).read_to_end(&mut body)?;
        // This passes the end of the chunk's line, or after the last chunk any trailers.
        read_until_blank_line(reader)?;
        if size == 0 {
            return Ok(body);
        }
    }
}

/// A whole response. `status` may be followed by header lines.
pub fn response(status: &str, body: &[u8]) -> Vec<u8> {
    let head = format!(
        "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    [head.as_bytes(), body].concat()
}

/// A response that promises `body` and lacks its last `missing` bytes.
pub fn cut_off(status: &str, body: &[u8], missing: usize) -> Vec<u8> {
    let mut bytes = response(status, body);
    bytes.truncate(bytes.len() - missing);
    bytes
}
