//! `jeden headless`: sessions for remote clients, over mutual TLS. Nobody gets a write or command grant.

mod access;
mod certificates;
mod event_log;
mod files;
mod lobby;
mod memos;
mod refusals;
mod retention;
mod runs;
mod service;
mod tls;
mod wire;
mod writes;

use std::io::{self, BufReader};
use std::net::{SocketAddr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use jeden_contracts::job::{Limits, RunOptions};
use jeden_engine::{CancellationToken, Purpose, Runner};
use jeden_home::{Home, OperationError};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use self::access::{Caller, Gate};
pub use self::certificates::issue;
pub use self::files::Files;
use self::lobby::{Lobby, Visitor};
use self::refusals::RefusalLog;
use self::service::Service;
use self::wire::{PROTOCOL, Reply};
use crate::lines::{self, MAX_FRAME_BYTES};

const MAX_CLIENTS: usize = 256;
/// After a failure to accept, such as for lack of file descriptors.
const PAUSE: Duration = Duration::from_millis(50);

type Stream = BufReader<StreamOwned<ServerConnection, Visitor>>;

pub struct Daemon {
    listener: TcpListener,
    tls: Arc<ServerConfig>,
    gate: Gate,
    service: Service,
    lobby: Lobby,
    /// How many connections of known clients are open.
    clients: AtomicUsize,
    refusals: RefusalLog,
    stop: CancellationToken,
    warnings: Vec<String>,
}

impl Daemon {
    /// Finds every fault in the files and the settings before it listens. `limits` hold for each run.
    pub fn bind(
        home: Home,
        address: &str,
        files: Files,
        limits: Limits,
        stop: CancellationToken,
    ) -> Result<Self, OperationError> {
        let tls = Arc::new(tls::config(&files).map_err(OperationError::Usage)?);
        let gate = Gate::new(files.identities, files.revoked).map_err(OperationError::Usage)?;
        let warnings = vet_settings(&home, limits)?;
        let listener = TcpListener::bind(address).map_err(|error| {
            OperationError::Usage(format!("cannot listen on {address}: {error}; give a free HOST:PORT"))
        })?;
        let (lobby, clients, refusals) = Default::default();
        Ok(Self {
            listener,
            tls,
            gate,
            service: Service::new(home, limits, stop.clone()),
            lobby,
            clients,
            refusals,
            stop,
            warnings,
        })
    }

    /// What its operator should hear as it starts.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// Serves until it is stopped, and then until the runs under way have recorded their interruption.
    pub fn serve(self) -> io::Result<()> {
        let daemon = Arc::new(self);
        let accepting = daemon.clone();
        thread::Builder::new().name("accept".into()).spawn(move || accepting.accept())?;
        lines::wait_for(&daemon.stop)?;
        daemon.service.runs.wait_for_all();
        Ok(())
    }

    fn accept(self: Arc<Self>) {
        loop {
            let Ok((socket, peer)) = self.listener.accept() else {
                thread::sleep(PAUSE);
                continue;
            };
            let _ = socket.set_nodelay(true);
            let (daemon, visitor) = (self.clone(), self.lobby.enter(socket, peer));
            let _ = thread::Builder::new().name("connection".into()).spawn(move || daemon.receive(visitor, peer));
        }
    }

    fn receive(&self, mut visitor: Visitor, peer: SocketAddr) -> io::Result<()> {
        let mut connection = ServerConnection::new(self.tls.clone()).map_err(io::Error::other)?;
        while connection.is_handshaking() {
            connection
                .complete_io(&mut visitor)
                .inspect_err(|error| self.refusals.add(peer, visitor.explain(error)))?;
        }
        let speaks_protocol = connection.alpn_protocol() == Some(PROTOCOL.as_bytes());
        let leaf = connection.peer_certificates().and_then(<[_]>::first).filter(|_| speaks_protocol);
        let caller = leaf.and_then(Caller::of);
        let mut stream = BufReader::new(StreamOwned::new(connection, visitor));

        let is_known = caller.as_ref().is_some_and(|caller| self.gate.admit(caller).is_ok());
        let take_a_place = |count| (count < MAX_CLIENTS).then_some(count + 1);
        match caller {
            None => self.refusals.add(peer, format!("it did not ask for the ALPN protocol {PROTOCOL}")),
            // It stays in the lobby, and hears why at its first call.
            Some(caller) if !is_known => self.converse(&mut stream, &caller, peer)?,
            Some(caller) if self.clients.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take_a_place).is_ok() => {
                stream.get_mut().sock.admit();
                let ending = self.converse(&mut stream, &caller, peer);
                self.clients.fetch_sub(1, Ordering::Relaxed);
                ending?;
            }
            Some(_) => self.refusals.add(peer, format!("{MAX_CLIENTS} clients are connected already")),
        }
        stream.get_mut().conn.send_close_notify();
        io::Write::flush(stream.get_mut())
    }

    fn converse(&self, stream: &mut Stream, caller: &Caller, peer: SocketAddr) -> io::Result<()> {
        while let Some(frame) = lines::read_frame(stream, MAX_FRAME_BYTES)? {
            let id = frame.as_ref().map(|frame| frame["id"].clone()).unwrap_or_default();
            // Asked at every call, so that a revocation ends a connection that is already open.
            let admitted = self.gate.admit(caller);
            let is_refused = admitted.is_err();
            if is_refused {
                self.refusals.add(peer, "its certificate is revoked, or not in the identity map");
            }
            let outcome = admitted.and_then(|identity| self.service.call(&identity, frame?));
            lines::write_frame(stream.get_mut(), &Reply::new(id, outcome))?;
            if is_refused {
                break;
            }
        }
        Ok(())
    }
}

/// The user's own, which every run starts from. A workspace may still name a model, and sessions can be read without
/// one, so the lack of it is only a warning.
fn vet_settings(home: &Home, limits: Limits) -> Result<Vec<String>, OperationError> {
    let own = home.user_sources().workspace;
    let (folder, options) =
        (if own.is_dir() { own.as_path() } else { Path::new("/") }, RunOptions { limits, ..RunOptions::default() });
    let mut warnings = jeden_turns::check_settings(home, folder, options.clone())?;
    let with_a_model = Runner::new(home, folder, options, Purpose { asks_a_model: true, only_judges: false });
    warnings.extend(with_a_model.err().map(|error| format!("no run can start: {error}")));
    Ok(warnings)
}
