//! The Tasks page: one workspace's sessions, served on the loopback address to whoever holds this launch's token.

mod api;
mod http;
mod reports;

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{io, thread};

use jeden_contracts::Digest;
use jeden_engine::{CancellationToken, Engine, RunOptions};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use self::api::Api;
use self::http::{Request, Response};

const MAX_CONNECTIONS: usize = 64;
/// Continued work runs on its connection's thread, which therefore needs as much as a main thread has.
const STACK: usize = 8 << 20;
const HTML: &str = "text/html; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";
/// They hold nothing of the user's, so they need no token.
const ASSETS: [(&str, &str, &str); 6] = [
    ("/page.css", "text/css; charset=utf-8", include_str!("assets/page.css")),
    ("/page.js", SCRIPT, include_str!("assets/page.js")),
    ("/dom.js", SCRIPT, include_str!("assets/dom.js")),
    ("/session.js", SCRIPT, include_str!("assets/session.js")),
    ("/cost.js", SCRIPT, include_str!("assets/cost.js")),
    ("/settings.js", SCRIPT, include_str!("assets/settings.js")),
];

pub struct Page {
    listener: TcpListener,
    port: u16,
    token: String,
    api: Api,
}

impl Page {
    /// Port 0 takes any that is free. Work that the page continues runs under `options` and no others.
    pub fn bind(engine: Engine, workspace: PathBuf, options: RunOptions, port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let port = listener.local_addr()?.port();
        Ok(Self { listener, port, token: crate::random_hex::<24>()?, api: Api { engine, workspace, options } })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    /// Returns once `stop` is cancelled and the work under way has recorded its interruption.
    pub fn serve(&self, stop: &CancellationToken) -> io::Result<()> {
        self.listener.set_nonblocking(true)?;
        let open = &AtomicUsize::new(0);
        thread::scope(|scope| {
            while !stop.is_cancelled() {
                let tick = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };
                let _ = poll(&mut [PollFd::new(&self.listener, PollFlags::IN)], Some(&tick));
                if open.load(Ordering::Relaxed) >= MAX_CONNECTIONS {
                    thread::sleep(Duration::from_millis(20));
                } else if let Ok((stream, _)) = self.listener.accept() {
                    open.fetch_add(1, Ordering::Relaxed);
                    thread::Builder::new().stack_size(STACK).spawn_scoped(scope, move || {
                        // A client that has gone away concerns nobody else.
                        let _ = self.converse(&stream, stop);
                        open.fetch_sub(1, Ordering::Relaxed);
                    })?;
                }
            }
            Ok(())
        })
    }

    fn converse(&self, stream: &TcpStream, stop: &CancellationToken) -> io::Result<()> {
        let response = match Request::read(stream) {
            Ok(request) => self.respond(&request, stop),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => Response::refusal(400, error),
            Err(error) => return Err(error),
        };
        response.write(stream)
    }

    fn respond(&self, request: &Request, stop: &CancellationToken) -> Response {
        // Another name for this address is how a foreign site would get to read it.
        let host = request.header("host").unwrap_or_default();
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        if !matches!(name, "127.0.0.1" | "localhost") || port.parse() != Ok(self.port) {
            return Response::refusal(403, "this page answers only at 127.0.0.1 and localhost");
        }
        if request.header("origin").is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            return Response::refusal(403, "requests from other sites are refused");
        }
        let (path, query) = request.target.split_once('?').unwrap_or((&request.target, ""));
        let bearer = request.header("authorization").and_then(|value| value.strip_prefix("Bearer "));
        match (request.method.as_str(), path) {
            ("GET", "/") if self.is_token(query.strip_prefix("token=")) => {
                Response::ok(HTML, include_str!("assets/index.html"))
            }
            ("POST", "/api") if self.is_token(bearer) => self.api.respond(&request.body, stop),
            (_, "/" | "/api") => Response::refusal(401, "open the address that `jeden stats --serve` printed"),
            _ => match ASSETS.iter().find(|(name, ..)| *name == path) {
                Some((_, media_type, content)) => Response::ok(media_type, *content),
                None => Response::refusal(404, "there is no such page"),
            },
        }
    }

    /// Digests are compared, so the time taken says nothing of the token.
    fn is_token(&self, given: Option<&str>) -> bool {
        given.is_some_and(|given| Digest::of(given.as_bytes()) == Digest::of(self.token.as_bytes()))
    }
}
