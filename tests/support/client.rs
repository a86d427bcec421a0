//! HTTP/1 by hand, so that tests see framing and cuts as they are.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};

use super::PATIENCE;

/// A request or a response.
#[derive(Clone, Debug, Default)]
pub struct Message {
    pub method: String,
    pub target: String,
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// The body ended as its framing promised.
    pub complete: bool,
}

impl Message {
    pub fn all(&self, name: &str) -> Vec<&str> {
        self.headers
            .iter()
            .filter(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
            .collect()
    }

    /// All lines of a header joined, or nothing.
    pub fn header(&self, name: &str) -> String {
        self.all(name).join(", ")
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&super::decompress(&self.header("content-encoding"), &self.body)).into_owned()
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    pub fn is_markdown(&self) -> bool {
        self.header("content-type") == "text/markdown; charset=utf-8"
    }

    pub fn is_html(&self) -> bool {
        self.header("content-type").starts_with("text/html")
    }

    /// Reads a first line and headers. `None` if the connection ended first.
    pub fn read_head(reader: &mut impl BufRead) -> Option<Self> {
        let first = line(reader)?;
        let (left, rest) = first.split_once(' ')?;
        let middle = rest.split(' ').next()?;
        let mut message = Self {
            method: left.into(),
            target: middle.into(),
            status: middle.parse().unwrap_or(0),
            ..Self::default()
        };
        while let Some((name, value)) = line(reader)?.split_once(':') {
            message.headers.push((name.to_owned(), value.trim().to_owned()));
        }
        Some(message)
    }

    pub fn read_body(&mut self, reader: &mut impl BufRead) {
        let mut take = |body: &mut Vec<u8>, reader: &mut dyn BufRead, length: usize| {
            reader.take(length as u64).read_to_end(body).ok().filter(|read| *read == length)
        };
        let (is_chunked, length) =
            (self.header("transfer-encoding") == "chunked", self.header("content-length").parse());
        self.complete = if is_chunked {
            read_chunks(&mut self.body, reader, &mut take).is_some()
        } else if let Ok(length) = length {
            take(&mut self.body, reader, length).is_some()
        } else {
            self.status == 0 || reader.read_to_end(&mut self.body).is_ok()
        };
    }
}

fn read_chunks(
    body: &mut Vec<u8>,
    reader: &mut impl BufRead,
    take: &mut impl FnMut(&mut Vec<u8>, &mut dyn BufRead, usize) -> Option<usize>,
) -> Option<()> {
    loop {
        let length = usize::from_str_radix(&line(reader)?, 16).ok()?;
        take(body, reader, length)?;
        line(reader)?;
        if length == 0 {
            return Some(());
        }
    }
}

fn line(reader: &mut impl BufRead) -> Option<String> {
    let mut line = Vec::new();
    reader.read_until(b'\n', &mut line).ok()?;
    Some(String::from_utf8_lossy(line.strip_suffix(b"\r\n")?).into_owned())
}

pub fn connect(address: SocketAddr) -> BufReader<TcpStream> {
    let stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    BufReader::new(stream)
}

/// `request_line` may leave out its version. `Host` is added unless given.
pub fn send(
    connection: &mut BufReader<TcpStream>,
    request_line: &str,
    headers: &[(&str, &str)],
    body: &[u8],
) {
    let version = if request_line.contains(" HTTP/") { "" } else { " HTTP/1.1" };
    let mut head = format!("{request_line}{version}\r\n");
    if !headers.iter().any(|(name, _)| *name == "Host") {
        head += &format!("Host: {}\r\n", connection.get_ref().peer_addr().unwrap());
    }
    head.extend(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
    if !body.is_empty() {
        head += &format!("Content-Length: {}\r\n", body.len());
    }
    connection.get_mut().write_all(&[head.as_bytes(), b"\r\n", body].concat()).unwrap();
}

pub fn read_response(connection: &mut impl BufRead, is_head: bool) -> Message {
    let mut response = Message::read_head(connection).expect("the connection ended with no response");
    if is_head || matches!(response.status, 100..200 | 204 | 304) {
        response.complete = true;
    } else {
        response.read_body(connection);
    }
    response
}

pub fn exchange(address: SocketAddr, request_line: &str, headers: &[(&str, &str)], body: &[u8]) -> Message {
    let mut connection = connect(address);
    send(&mut connection, request_line, headers, body);
    read_response(&mut connection, request_line.starts_with("HEAD "))
}
