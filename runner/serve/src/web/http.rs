//! As much HTTP as one browser on the same machine needs: one request on each connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

const MAX_HEAD_BYTES: u64 = 64 << 10;
const MAX_BODY_BYTES: usize = 1 << 20;
const PATIENCE: Duration = Duration::from_secs(10);
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

pub struct Request {
    pub method: String,
    pub target: String,
    pub body: Vec<u8>,
    headers: Vec<(String, String)>,
}

impl Request {
    pub fn read(stream: &TcpStream) -> io::Result<Self> {
        let malformed = |fault: &str| io::Error::new(io::ErrorKind::InvalidData, fault);
        stream.set_nonblocking(false)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        let (mut reader, mut head) = (BufReader::new(stream).take(MAX_HEAD_BYTES), Vec::new());
        while !head.ends_with(b"\r\n\r\n") && reader.read_until(b'\n', &mut head)? > 0 {}

        let mut slots = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Request::new(&mut slots);
        if !parsed.parse(&head).is_ok_and(|status| status.is_complete()) {
            return Err(malformed("the request is not HTTP, or its head is too long"));
        }
        let pair =
            |header: &httparse::Header<'_>| (header.name.to_owned(), String::from_utf8_lossy(header.value).into());
        let mut request = Self {
            method: parsed.method.unwrap_or_default().to_owned(),
            target: parsed.path.unwrap_or_default().to_owned(),
            headers: parsed.headers.iter().map(pair).collect(),
            body: Vec::new(),
        };
        let length = request.header("content-length").unwrap_or("0").parse().ok();
        let length = length.filter(|&length| length <= MAX_BODY_BYTES);
        request.body.resize(length.ok_or_else(|| malformed("a request may hold at most 1 MiB"))?, 0);
        reader.into_inner().read_exact(&mut request.body)?;
        Ok(request)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(given, _)| given.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }
}

pub struct Response {
    status: u16,
    media_type: &'static str,
    body: Vec<u8>,
}

impl Response {
    pub fn ok(media_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, media_type, body: body.into() }
    }

    pub fn refusal(status: u16, cause: impl ToString) -> Self {
        Self { status, media_type: "text/plain; charset=utf-8", body: cause.to_string().into() }
    }

    pub fn write(&self, mut stream: &TcpStream) -> io::Result<()> {
        let Self { status, media_type, body } = self;
        let head = format!(
            "HTTP/1.1 {status} \r\nContent-Type: {media_type}\r\nContent-Length: {}\r\nConnection: close\r\n\
             Cache-Control: no-store\r\nContent-Security-Policy: {POLICY}\r\nReferrer-Policy: same-origin\r\n\
             X-Content-Type-Options: nosniff\r\nCross-Origin-Resource-Policy: same-origin\r\n\r\n",
            body.len()
        );
        stream.set_write_timeout(Some(PATIENCE))?;
        stream.write_all(&[head.as_bytes(), body].concat())
    }
}
