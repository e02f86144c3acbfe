//! `jeden stats --serve`, and calls to it without a browser.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::support::*;

pub struct Server {
    process: Running,
    pub url: String,
    pub host: String,
    pub token: String,
}

impl Server {
    pub fn start(world: &World, flags: &[&str]) -> Self {
        let process = world.spawn(&[&["stats", "--serve", "--json"], flags].concat());
        wait_until("the page is served", || process.stdout().ends_with('\n'));
        let url = json_lines(&process.stdout())[0]["url"].as_str().unwrap().to_owned();
        let (host, token) = url.trim_start_matches("http://").split_once("/?token=").unwrap();
        Self { process, host: host.into(), token: token.into(), url: url.clone() }
    }

    pub fn stop(self) {
        self.process.stop(Signal::TERM);
    }

    pub fn status(&self, head: &str, body: &str) -> u16 {
        let (mut stream, mut response) = (TcpStream::connect(&self.host).unwrap(), String::new());
        stream.write_all(format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).unwrap();
        stream.read_to_string(&mut response).unwrap();
        response.split(' ').nth(1).unwrap().parse().unwrap()
    }

    pub fn call(&self, call: &Value) -> u16 {
        let Self { host, token, .. } = self;
        self.status(&format!("POST /api HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {token}"), &call.to_string())
    }
}
