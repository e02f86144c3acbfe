//! One server and the connection to it. Every wait has a deadline, and every failure names the server.

use std::collections::{HashMap, VecDeque};
use std::io::{PipeReader, Read};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use jeden_process::{Child, Command};
use jeden_workspace::Sandbox;
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion, Tool};
use rmcp::service::{ClientInitializeError, RunningService, ServiceError};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use rmcp::{ClientLifecycleMode, ClientServiceExt, RoleClient};
use tokio::net::unix::pipe;
use tokio_util::sync::CancellationToken;

use super::settings::Settings;
use super::transport::Transport;
use crate::error::{Result, ToolError, failed};
use crate::extensions::files::Owner;
use crate::network::{Waiter, causes, http_client};
use crate::processes::without_colours;
use crate::setup::Setup;

const LOG_TAIL: usize = 2000;
const FAREWELL: Duration = Duration::from_secs(1);
/// How long the client library waits for an answer to `server/discover` before it tries `initialize`.
const PATIENCE_WITH_DISCOVERY: Duration = Duration::from_secs(10);
const MESSAGE_LIMIT: usize = 16 * 1024 * 1024;

pub(super) type Client = RunningService<RoleClient, ClientConfig>;
type Fault = Box<dyn std::error::Error>;

pub(super) struct Server {
    pub name: String,
    settings: Settings,
    state: Mutex<State>,
}

enum State {
    Idle,
    Connected(Box<Connection>),
    /// A server that did not start is not waited for twice.
    Unusable(String),
}

struct Connection {
    client: Client,
    tools: Option<Arc<[Tool]>>,
    waiter: Waiter,
    process: Option<Process>,
}

struct FailedStart {
    message: String,
    /// Whether the server may only have stumbled over the newest revision's greeting.
    may_be_older: bool,
}

impl Server {
    pub fn new(name: String, settings: Settings) -> Self {
        Self { name, settings, state: Mutex::new(State::Idle) }
    }

    /// Whether it is still there, and was started as `other` would be.
    pub fn can_stand_in_for(&self, other: &Self) -> bool {
        let State::Connected(connection) = &mut *self.state() else { return false };
        // It may offer others by now.
        connection.tools = None;
        let has_ended = connection.process.as_mut().is_some_and(|process| process.child.try_wait().is_some());
        !has_ended && self.settings == other.settings
    }

    pub fn tools(&self, setup: &Setup, cancel: &CancellationToken) -> Result<Arc<[Tool]>> {
        if let State::Connected(connection) = &*self.state()
            && let Some(tools) = &connection.tools
        {
            return Ok(tools.clone());
        }
        self.fresh_tools(setup, cancel)
    }

    pub fn fresh_tools(&self, setup: &Setup, cancel: &CancellationToken) -> Result<Arc<[Tool]>> {
        let tools: Arc<[Tool]> = self.ask(setup, cancel, async |client| client.list_all_tools().await)?.into();
        if let State::Connected(connection) = &mut *self.state() {
            connection.tools = Some(tools.clone());
        }
        Ok(tools)
    }

    /// Makes one request. A server that hangs or dies on it is ended, and starts again for the next.
    pub fn ask<T>(
        &self,
        setup: &Setup,
        cancel: &CancellationToken,
        request: impl AsyncFnOnce(&Client) -> Result<T, ServiceError>,
    ) -> Result<T> {
        let mut state = self.state();
        let connection = match std::mem::replace(&mut *state, State::Idle) {
            State::Connected(connection) => Ok(connection),
            State::Idle => self.connect(setup, cancel)?,
            State::Unusable(why) => Err(why),
        };
        let connection = connection.inspect_err(|why| *state = State::Unusable(why.clone())).map_err(failed)?;
        let answer = match connection.waiter.wait(request(&connection.client), self.settings.timeout, cancel)? {
            Some(Ok(answer)) => Ok(answer),
            Some(Err(ServiceError::McpError(error))) => Err(self.fault(&format!("answered: {}", error.message), None)),
            Some(Err(error)) => {
                return Err(failed(self.fault(&format!("broke off: {}", explain(&error)), connection.process)));
            }
            None => return Err(failed(self.fault(&timed_out(self.settings.timeout), connection.process))),
        };
        *state = State::Connected(connection);
        answer.map_err(failed)
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The outer error is an interruption, and the inner one the server's.
    fn connect(&self, setup: &Setup, cancel: &CancellationToken) -> Result<Result<Box<Connection>, String>, ToolError> {
        let newest_first = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
        };
        let connected = match self.start(newest_first, setup, cancel)? {
            // Some older servers die of a first request that is not `initialize`, so they get a fresh start.
            Err(failure) if failure.may_be_older => self.start(ClientLifecycleMode::Initialize, setup, cancel)?,
            connected => connected,
        };
        Ok(connected.map_err(|failure| failure.message))
    }

    fn start(
        &self,
        lifecycle: ClientLifecycleMode,
        setup: &Setup,
        cancel: &CancellationToken,
    ) -> Result<Result<Box<Connection>, FailedStart>> {
        let (waiter, mut process, limit) = (Waiter::new()?, None, self.settings.startup_timeout);
        let (fault, may_be_older) = match waiter.wait(self.greet(lifecycle, &mut process, setup), limit, cancel)? {
            Some(Ok(client)) => return Ok(Ok(Box::new(Connection { client, tools: None, waiter, process }))),
            Some(Err(error)) => (format!("did not start: {}", explain(&*error)), error.is::<ClientInitializeError>()),
            None => (format!("did not start: it {}", timed_out(limit)), limit <= PATIENCE_WITH_DISCOVERY),
        };
        Ok(Err(FailedStart { message: self.fault(&fault, process), may_be_older }))
    }

    async fn greet(
        &self,
        lifecycle: ClientLifecycleMode,
        process: &mut Option<Process>,
        setup: &Setup,
    ) -> Result<Client, Fault> {
        let about = Implementation::new("jeden", env!("CARGO_PKG_VERSION"));
        let client = ClientConfig::new(ClientCapabilities::default(), about);
        match &self.settings.transport {
            Transport::Stdio { command, args, env, cwd } => {
                let command = Command::new(command).args(args).envs(env).cwd(cwd);
                let mut child = match self.settings.owner {
                    Owner::User => setup.sandbox.spawn_masked(command.default_envs(&setup.environment))?,
                    Owner::Workspace => setup.sandbox.spawn(command)?,
                };
                let (from, to) = child.stdout.take().zip(child.stdin.take()).ok_or("it has no pipes")?;
                *process =
                    Some(Process { log: keep_tail(child.stderr.take()), child, _sandbox: setup.sandbox.clone() });
                let (from, to) = (pipe::Receiver::from_owned_fd(from.into())?, pipe::Sender::from_owned_fd(to.into())?);
                Ok(client
                    .serve_with_lifecycle(
                        AsyncRwTransport::new_client(from, to).with_max_line_length(MESSAGE_LIMIT),
                        lifecycle,
                    )
                    .await?)
            }
            Transport::Http { url, headers } => {
                let header = |(name, value): (&String, &String)| Ok::<_, Fault>((name.parse()?, value.parse()?));
                let headers: HashMap<_, _> = headers.iter().map(header).collect::<Result<_, _>>()?;
                let config = StreamableHttpClientTransportConfig::with_uri(url.as_str()).custom_headers(headers);
                let http = http_client(&url.parse()?).pool_max_idle_per_host(0).build()?;
                Ok(client
                    .serve_with_lifecycle(StreamableHttpClientTransport::with_client(http, config), lifecycle)
                    .await?)
            }
        }
    }

    /// Says what went wrong. A process that is given is ended, so that its log is whole.
    fn fault(&self, what: &str, process: Option<Process>) -> String {
        let log = process.and_then(|Process { mut child, log, _sandbox }| {
            child.stop();
            log.recv_timeout(Duration::from_secs(2)).ok().filter(|log| !log.is_empty())
        });
        let log = log.map(|log| format!("\nThe end of its stderr:\n{log}")).unwrap_or_default();
        format!("the MCP server `{}` {what}{log}", self.name)
    }
}

/// A remote server keeps a session until it is told that the client has left.
impl Drop for Server {
    fn drop(&mut self) {
        if let State::Connected(connection) = &mut *self.state()
            && connection.process.is_none()
        {
            let _ = connection.waiter.wait(connection.client.close(), FAREWELL, &CancellationToken::new());
        }
    }
}

/// The client library's own wording names its Rust types, which tell a user nothing.
fn explain(error: &(dyn std::error::Error + 'static)) -> String {
    match (error.downcast_ref(), error.downcast_ref()) {
        (Some(ClientInitializeError::TransportError { error, .. }), _)
        | (_, Some(ServiceError::TransportSend(error))) => match error.error.downcast_ref() {
            Some(StreamableHttpError::<reqwest::Error>::Client(cause)) => causes(cause),
            _ => causes(&*error.error),
        },
        _ => causes(error),
    }
}

fn timed_out(limit: Duration) -> String {
    format!("timed out with no answer after {} ms", limit.as_millis())
}

struct Process {
    child: Child,
    log: mpsc::Receiver<String>,
    /// It owns the temporary folder that the process was given.
    _sandbox: Arc<Sandbox>,
}

/// Drains a stream, and yields its last whole words when it ends.
fn keep_tail(stream: Option<PipeReader>) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let (mut tail, mut piece, mut cut) = (VecDeque::new(), [0; 4096], false);
        while let Some(Ok(length @ 1..)) = stream.as_ref().map(|mut stream| stream.read(&mut piece)) {
            tail.extend(&piece[..length]);
            cut |= tail.drain(..tail.len().saturating_sub(LOG_TAIL)).count() > 0;
        }
        let tail = String::from_utf8_lossy(tail.make_contiguous());
        let whole = if cut { tail.trim_start_matches(|letter: char| !letter.is_whitespace()) } else { &tail };
        sender.send(without_colours(whole.trim()))
    });
    receiver
}
