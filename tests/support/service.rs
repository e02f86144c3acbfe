//! Any HTTP service on the loopback address, and a client for one.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

#[derive(Debug, Clone, Default)]
pub struct Asked {
    pub method: String,
    /// With its query.
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

#[derive(Debug, Clone)]
pub enum Served {
    Reply(u16, String),
    /// Nothing, until the client gives up.
    Silence,
    HangUp,
}

pub struct Service {
    pub url: String,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl Served {
    pub fn ok(body: &Value) -> Self {
        Self::Reply(200, body.to_string())
    }
}

impl Service {
    pub fn start(serve: impl Fn(&Asked) -> Served + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let service = Self { url: format!("http://{}", listener.local_addr().unwrap()), asked: Arc::default() };
        let (log, serve) = (service.asked.clone(), Arc::new(serve));
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (log, serve) = (log.clone(), serve.clone());
                thread::spawn(move || -> io::Result<()> {
                    let (start, headers, body) = read_message(&stream)?;
                    let mut words = start.split(' ').map(str::to_owned);
                    let (method, path) = words.next().zip(words.next()).unwrap_or_default();
                    let asked = Asked { method, path, headers, body };
                    log.lock().unwrap().push(asked.clone());
                    match serve(&asked) {
                        Served::Reply(status, body) => {
                            write_message(&stream, &format!("HTTP/1.1 {status} X\r\n"), &body)
                        }
                        Served::Silence => stream.read(&mut [0]).map(drop),
                        Served::HangUp => Ok(()),
                    }
                });
            }
        });
        service
    }

    pub fn asked(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }
}

impl Asked {
    /// Sends it to the service at `url`, and gives the status and the body.
    pub fn send(&self, url: &str) -> io::Result<(u16, String)> {
        let stream = TcpStream::connect(url.trim_start_matches("http://"))?;
        let own = self.headers.iter().filter(|(name, _)| name.starts_with("x-"));
        let headers: String = own.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        write_message(&stream, &format!("{} {} HTTP/1.1\r\nhost: x\r\n{headers}", self.method, self.path), &self.body)?;
        let (start, _, body) = read_message(&stream)?;
        Ok((start.split(' ').nth(1).and_then(|status| status.parse().ok()).ok_or(io::ErrorKind::InvalidData)?, body))
    }
}

fn write_message(mut stream: &TcpStream, head: &str, body: &str) -> io::Result<()> {
    stream.write_all(format!("{head}connection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())
}

fn read_message(stream: &TcpStream) -> io::Result<(String, BTreeMap<String, String>, String)> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let start = lines.next().ok_or(io::ErrorKind::UnexpectedEof)?;
    let field = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
    let headers: BTreeMap<_, _> = lines.filter_map(field).collect();
    let mut body = String::new();
    reader.take(headers.get("content-length").map_or(0, |length| length.parse().unwrap())).read_to_string(&mut body)?;
    Ok((start, headers, body))
}
