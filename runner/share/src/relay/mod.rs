//! The relay: a mailbox for events that it cannot read.

mod rooms;

use std::convert::Infallible;
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use jeden_engine::CancellationToken;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

pub use self::rooms::Bounds;
use self::rooms::{Refusal, Rooms, Token};
use crate::mailbox::TOKEN_HEADER;

const MAX_EVENT_BYTES: usize = 1 << 20;
const MAX_CONNECTIONS: usize = 512;
const MAX_NAME_BYTES: usize = 64;
const SENDING_TIME: Duration = Duration::from_secs(10);
/// After this a connection takes no further request, so a client that never reads cannot keep its place.
const CONNECTION_LIFE: Duration = Duration::from_secs(300);

pub struct Relay {
    listener: TcpListener,
    rooms: Mutex<Rooms>,
}

impl Relay {
    pub fn bind(address: &str, bounds: Bounds) -> io::Result<Self> {
        Ok(Self { listener: TcpListener::bind(address)?, rooms: Mutex::new(Rooms::new(bounds)) })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    pub fn serve(self, stop: &CancellationToken) -> io::Result<()> {
        self.listener.set_nonblocking(true)?;
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(Arc::new(self).accept(stop))
    }

    async fn accept(self: Arc<Self>, stop: &CancellationToken) -> io::Result<()> {
        let listener = tokio::net::TcpListener::from_std(self.listener.try_clone()?)?;
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                () = stop.cancelled() => return Ok(()),
                () = sleep(Duration::from_secs(60)) => drop(self.rooms()),
                Some(_) = connections.join_next() => {}
                accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                    Ok((stream, _)) => drop(connections.spawn(self.clone().converse(stream))),
                    // Such as for lack of file descriptors.
                    Err(_) => sleep(Duration::from_millis(50)).await,
                },
            }
        }
    }

    async fn converse(self: Arc<Self>, stream: TcpStream) {
        let service = service_fn(|request| async { Ok::<_, Infallible>(response(self.route(request).await)) });
        let mut server = http1::Builder::new();
        server.timer(TokioTimer::new()).header_read_timeout(SENDING_TIME).half_close(true);
        let mut connection = std::pin::pin!(server.serve_connection(TokioIo::new(stream), service));
        if timeout(CONNECTION_LIFE, connection.as_mut()).await.is_err() {
            connection.as_mut().graceful_shutdown();
            let _ = timeout(2 * SENDING_TIME, connection).await;
        }
    }

    async fn route(&self, request: Request<Incoming>) -> Result<Value, Refusal> {
        let (head, body) = request.into_parts();
        let token =
            head.headers.get(TOKEN_HEADER).and_then(|value| Token::read(value.to_str().ok()?)).ok_or_else(|| {
                Refusal::new(StatusCode::UNAUTHORIZED, format!("a write needs the header {TOKEN_HEADER}: ROLE.SECRET"))
            });
        match (head.method, &Vec::from_iter(head.uri.path().split('/').skip(1))[..]) {
            (Method::GET, ["health"]) => Ok(json!({})),
            (_, ["room", name, ..]) if !is_name(name) => {
                Err(bad(format!("a room's name is 1 to {MAX_NAME_BYTES} letters, digits, - and _")))
            }
            (Method::GET, ["room", name]) => Ok(json!(self.rooms().read(name, since(head.uri.query())?)?)),
            (Method::POST, ["room", name]) => {
                let event = text(body).await?;
                Ok(json!({"seq": self.rooms().post(name, token?, event)?}))
            }
            (Method::PUT, ["room", name, "token"]) => {
                let tokens = serde_json::from_str(&text(body).await?);
                let (token, tokens) = (token?, tokens.map_err(|_| bad(r#"send {"token": "full.SECRET"}"#))?);
                Ok(json!({"instance": self.rooms().set_tokens(name, token, &tokens)?}))
            }
            (_, ["health"] | ["room", _] | ["room", _, "token"]) => {
                Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "this route does not take that method"))
            }
            _ => Err(Refusal::new(StatusCode::NOT_FOUND, "there is no such route")),
        }
    }

    /// Without those that have been idle for too long.
    fn rooms(&self) -> MutexGuard<'_, Rooms> {
        let mut rooms = self.rooms.lock().unwrap_or_else(PoisonError::into_inner);
        rooms.close_idle();
        rooms
    }
}

fn is_name(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    (1..=MAX_NAME_BYTES).contains(&name.len()) && name.bytes().all(is_plain)
}

fn since(query: Option<&str>) -> Result<u64, Refusal> {
    let given = query.unwrap_or_default().split('&').find_map(|pair| pair.strip_prefix("since="));
    given.map_or(Ok(0), str::parse).map_err(|_| bad("`since` must be a whole number"))
}

async fn text(body: Incoming) -> Result<String, Refusal> {
    match timeout(SENDING_TIME, Limited::new(body, MAX_EVENT_BYTES).collect()).await {
        Ok(Ok(body)) => {
            let text = String::from_utf8(body.to_bytes().into()).ok().filter(|text| !text.is_empty());
            text.ok_or_else(|| bad("the body must be text, such as base64, and not empty"))
        }
        Ok(Err(error)) if error.is::<LengthLimitError>() => {
            Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "a body may hold at most 1 MiB"))
        }
        Ok(Err(_)) => Err(bad("the body broke off")),
        Err(_) => Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, "a body must arrive within 10 s")),
    }
}

fn bad(cause: impl Into<String>) -> Refusal {
    Refusal::new(StatusCode::BAD_REQUEST, cause)
}

fn response(outcome: Result<Value, Refusal>) -> Response<Full<Bytes>> {
    let (status, mut body) = match outcome {
        Ok(body) => (StatusCode::OK, body),
        Err(Refusal(status, cause)) => (status, json!({"error": cause})),
    };
    body["ok"] = status.is_success().into();
    let mut response = Response::new(Full::from(body.to_string()));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
