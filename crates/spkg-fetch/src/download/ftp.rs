//! Retrieval of one file by passive FTP (RFC 959 and RFC 2428), or through `ftp_proxy`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};

use percent_encoding::percent_decode_str;
use reqwest::Url;

use super::{Body, DownloadError, Network, proxy};

pub(super) fn open(url: &str, network: &Network) -> Result<Body, DownloadError> {
    let url = Url::parse(url).map_err(|error| DownloadError::Failed(error.to_string()))?;
    let body = match proxy::for_address(&url) {
        Some(proxy) => ask_proxy(&url, &proxy, network),
        None => retrieve(&url, network),
    };
    body.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => DownloadError::Missing,
        io::ErrorKind::ResourceBusy
        | io::ErrorKind::ConnectionReset
        | io::ErrorKind::UnexpectedEof => DownloadError::transient(error.to_string()),
        _ => DownloadError::Failed(error.to_string()),
    })
}

/// A proxy takes an FTP address in an HTTP request, which the HTTP client cannot send. In HTTP/1.0
/// the content comes as it is, until the connection ends.
fn ask_proxy(url: &Url, proxy: &Url, network: &Network) -> io::Result<Body> {
    if proxy.scheme() == "https" {
        return Err(io::Error::other("`ftp_proxy` must be an `http://` address"));
    }
    let host = url.host_str().unwrap_or_default();
    let mut request = format!("GET {url} HTTP/1.0\r\nHost: {host}\r\n");
    if let Some(password) = proxy.password() {
        let login = format!("{}:{password}", proxy.username());
        let login = data_encoding::BASE64.encode(&Vec::from_iter(percent_decode_str(&login)));
        request += &format!("Proxy-Authorization: Basic {login}\r\n");
    }
    let mut stream = connect(&proxy.socket_addrs(|| None)?, network)?;
    stream.write_all(format!("{request}\r\n").as_bytes())?;
    let mut answer = Control(BufReader::new(stream));
    let status = answer.line()?;
    match status.split_whitespace().nth(1) {
        Some("200") => {}
        Some("404") => return Err(io::ErrorKind::NotFound.into()),
        _ => {
            return Err(io::Error::other(format!(
                "`ftp_proxy` answers {}",
                status.trim()
            )));
        }
    }
    let mut total = None;
    while let Some((name, value)) = answer.line()?.split_once(':') {
        if name.eq_ignore_ascii_case("content-length") {
            total = value.trim().parse().ok();
        }
    }
    Ok(Body {
        content: Box::new(answer.0.take(total.unwrap_or(u64::MAX))),
        start: 0,
        total,
        edition: None,
        reached: None,
    })
}

fn retrieve(url: &Url, network: &Network) -> io::Result<Body> {
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let mut control = Control(BufReader::new(connect(
        &url.socket_addrs(|| Some(21))?,
        network,
    )?));
    control.reply()?;
    let user = Some(url.username())
        .filter(|name| !name.is_empty())
        .unwrap_or("anonymous");
    if control
        .send(&format!("USER {}", decode(user)))?
        .starts_with('3')
    {
        control.send(&format!(
            "PASS {}",
            decode(url.password().unwrap_or("anonymous@"))
        ))?;
    }
    control.send("TYPE I")?;
    let path = decode(url.path().strip_prefix('/').unwrap_or(url.path()));
    let size = control.send(&format!("SIZE {path}")).ok();
    let total = size.and_then(|reply| reply.get(4..)?.trim().parse().ok());
    // The server's own idea of its address is ignored, so that it cannot point us at another host.
    let address = SocketAddr::new(control.0.get_ref().peer_addr()?.ip(), control.data_port()?);
    let data = connect(&[address], network)?;
    control.send(&format!("RETR {path}"))?;
    Ok(Body {
        content: Box::new(Transfer { data, control }),
        start: 0,
        total,
        edition: None,
        reached: None,
    })
}

fn connect(addresses: &[SocketAddr], network: &Network) -> io::Result<TcpStream> {
    let mut outcome = Err(io::Error::other("the host has no address"));
    for address in addresses {
        outcome = outcome.or_else(|_| match network.connect_limit() {
            Some(limit) => TcpStream::connect_timeout(address, limit),
            None => TcpStream::connect(address),
        });
    }
    let stream = outcome?;
    stream.set_read_timeout(network.stall_limit())?;
    Ok(stream)
}

struct Control(BufReader<TcpStream>);

impl Control {
    fn send(&mut self, command: &str) -> io::Result<String> {
        if command.contains(['\r', '\n']) {
            return Err(io::Error::other("the address holds a line break"));
        }
        self.0
            .get_mut()
            .write_all(format!("{command}\r\n").as_bytes())?;
        self.reply()
    }

    /// The last line of the next reply, or an error if that is a refusal.
    fn reply(&mut self) -> io::Result<String> {
        let mut line = self.line()?;
        if let Some((code, _)) = line.split_once('-').filter(|(code, _)| code.len() == 3) {
            let end = format!("{code} ");
            while !line.starts_with(&end) {
                line = self.line()?;
            }
        }
        let kind = match line.as_bytes() {
            [b'1'..=b'3', ..] => return Ok(line),
            [b'4', ..] => io::ErrorKind::ResourceBusy,
            [b'5', b'5', b'0', ..] => io::ErrorKind::NotFound,
            _ => io::ErrorKind::Other,
        };
        Err(io::Error::new(kind, format!("FTP {}", line.trim_end())))
    }

    fn line(&mut self) -> io::Result<String> {
        let mut line = Vec::new();
        match (&mut self.0).take(8192).read_until(b'\n', &mut line)? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(String::from_utf8_lossy(&line).into_owned()),
        }
    }

    fn data_port(&mut self) -> io::Result<u16> {
        let numbers = |reply: String| -> Vec<u16> {
            reply
                .split(|c: char| !c.is_ascii_digit())
                .filter_map(|digits| digits.parse().ok())
                .collect()
        };
        match numbers(self.send("EPSV").or_else(|_| self.send("PASV"))?)[..] {
            [229, .., port] => Ok(port),
            [227, .., high @ 0..=255, low @ 0..=255] => Ok(high * 256 + low),
            _ => Err(io::Error::other("the FTP server named no data port")),
        }
    }
}

struct Transfer {
    data: TcpStream,
    control: Control,
}

impl Read for Transfer {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.data.read(buffer)?;
        if length == 0 {
            // Only the closing reply tells a whole file from a broken connection.
            self.control.reply()?;
        }
        Ok(length)
    }
}
