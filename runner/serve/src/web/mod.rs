//! The Tasks page: one workspace's sessions, served on the loopback address to whoever holds this launch's token.

mod activity;
mod api;
mod assets;
mod backlogs;
mod choices;
mod detail;
mod handing;
mod http;
mod overview;
mod runs;
mod settings;
mod site;
mod spending;

use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use jeden_contracts::Digest;
use jeden_contracts::job::RunOptions;
use jeden_engine::CancellationToken;
use jeden_home::Home;
use tokio::net::TcpStream;
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::{sleep, timeout};

use self::api::Api;
use self::http::{Response, ok, refusal};
use self::site::Site;

const MAX_CONNECTIONS: usize = 64;
const MAX_BODY_BYTES: usize = 1 << 20;
/// How long a client may take over a request's head, and again over its body.
const SENDING_TIME: Duration = Duration::from_secs(10);
/// How long open connections get to finish once the server is stopped.
const PARTING_TIME: Duration = Duration::from_secs(2);
/// Continued work runs on the calls' threads, which therefore need as much as a main thread has.
const STACK: usize = 8 << 20;
const HTML: &str = "text/html; charset=utf-8";

pub struct Page {
    listener: TcpListener,
    port: u16,
    token: String,
    api: Api,
}

impl Page {
    /// Port 0 takes any that is free. Work that the page continues runs under `options` and no others.
    pub fn bind(home: Home, workspace: PathBuf, options: RunOptions, port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let port = listener.local_addr()?.port();
        Ok(Self { listener, port, token: crate::random_hex::<24>()?, api: Api::new(Site { home, workspace, options }) })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    /// Returns once `stop` is cancelled and the work under way has recorded its interruption.
    pub fn serve(self, stop: &CancellationToken) -> io::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().thread_stack_size(STACK).build()?;
        self.listener.set_nonblocking(true)?;
        runtime.block_on(Arc::new(self).accept(stop))
    }

    async fn accept(self: Arc<Self>, stop: &CancellationToken) -> io::Result<()> {
        let listener = tokio::net::TcpListener::from_std(self.listener.try_clone()?)?;
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                () = stop.cancelled() => break,
                Some(_) = connections.join_next() => {}
                accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                    Ok((stream, _)) => drop(connections.spawn(self.clone().converse(stream, stop.clone()))),
                    // Such as for lack of file descriptors.
                    Err(_) => sleep(Duration::from_millis(50)).await,
                },
            }
        }
        let _ = timeout(PARTING_TIME, connections.join_all()).await;
        Ok(())
    }

    /// A client that has gone away concerns nobody else.
    async fn converse(self: Arc<Self>, stream: TcpStream, stop: CancellationToken) {
        let service =
            service_fn(|request| async { Ok::<_, Infallible>(self.clone().respond(request, stop.clone()).await) });
        let mut server = http1::Builder::new();
        server.timer(TokioTimer::new()).header_read_timeout(SENDING_TIME);
        server.keep_alive(false).half_close(true).title_case_headers(true);
        let mut connection = pin!(server.serve_connection(TokioIo::new(stream), service));
        if stop.run_until_cancelled(connection.as_mut()).await.is_none() {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    }

    async fn respond(self: Arc<Self>, request: Request<Incoming>, stop: CancellationToken) -> Response {
        let (head, body) = request.into_parts();
        let header = |name| head.headers.get(name).map(|value| value.to_str().unwrap_or_default());
        // Another name for this address is how a foreign site would get to read it.
        let host = header("host").unwrap_or_default();
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        if !matches!(name, "127.0.0.1" | "localhost") || port.parse() != Ok(self.port) {
            return refusal(StatusCode::FORBIDDEN, "this page answers only at 127.0.0.1 and localhost");
        }
        if header("origin").is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            return refusal(StatusCode::FORBIDDEN, "requests from other sites are refused");
        }
        let in_query = head.uri.query().and_then(|query| query.strip_prefix("token="));
        let bearer = header("authorization").and_then(|value| value.strip_prefix("Bearer "));
        match (&head.method, head.uri.path()) {
            (&Method::GET, "/") if self.is_token(in_query) => ok(HTML, assets::INDEX),
            (&Method::POST, "/api") if self.is_token(bearer) => self.call(body, stop).await,
            (_, "/" | "/api") => {
                refusal(StatusCode::UNAUTHORIZED, "open the address that `jeden stats --serve` printed")
            }
            (_, path) => match assets::find(path) {
                Some((media_type, content)) => ok(media_type, content),
                None => refusal(StatusCode::NOT_FOUND, "there is no such page"),
            },
        }
    }

    /// The runtime waits for the call's thread, even if its client does not.
    async fn call(self: Arc<Self>, body: Incoming, stop: CancellationToken) -> Response {
        let Ok(Ok(body)) = timeout(SENDING_TIME, Limited::new(body, MAX_BODY_BYTES).collect()).await else {
            return refusal(StatusCode::BAD_REQUEST, "a request may hold at most 1 MiB, and must arrive within 10 s");
        };
        let answered = spawn_blocking(move || self.api.respond(&body.to_bytes(), &stop)).await;
        answered
            .unwrap_or_else(|_| refusal(StatusCode::INTERNAL_SERVER_ERROR, "jeden crashed, and its stderr says where"))
    }

    /// Digests are compared, so the time taken says nothing of the token.
    fn is_token(&self, given: Option<&str>) -> bool {
        given.is_some_and(|given| Digest::of(given.as_bytes()) == Digest::of(self.token.as_bytes()))
    }
}
