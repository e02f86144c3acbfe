//! `jeden headless`: sessions for remote clients, over mutual TLS. Nobody gets a write or command grant.

mod access;
mod certificates;
mod runs;
mod service;
mod tls;
mod wire;
mod writes;

use std::io::{self, BufReader};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use jeden_engine::{CancellationToken, Engine, EngineError};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use self::access::{Caller, Gate};
pub use self::certificates::issue;
use self::service::Service;
use self::wire::{PROTOCOL, Reply};
use crate::lines::{self, MAX_FRAME_BYTES};

const MAX_CONNECTIONS: usize = 256;
const HANDSHAKE: Duration = Duration::from_secs(20);
const IDLE: Duration = Duration::from_secs(600);

#[derive(Debug, Clone)]
pub struct Files {
    pub certificate: PathBuf,
    pub key: PathBuf,
    pub client_ca: PathBuf,
    pub identities: PathBuf,
    pub revoked: Option<PathBuf>,
}

pub struct Daemon {
    listener: TcpListener,
    tls: Arc<ServerConfig>,
    gate: Gate,
    service: Service,
    stop: CancellationToken,
}

impl Daemon {
    /// Finds every fault in the files before it listens.
    pub fn bind(engine: Engine, address: &str, files: Files, stop: CancellationToken) -> Result<Self, EngineError> {
        let tls = Arc::new(tls::config(&files).map_err(EngineError::Usage)?);
        let gate = Gate::new(files.identities, files.revoked).map_err(EngineError::Usage)?;
        let listener = TcpListener::bind(address).map_err(|error| {
            EngineError::Usage(format!("cannot listen on {address}: {error}; give a free HOST:PORT"))
        })?;
        Ok(Self { listener, tls, gate, service: Service::new(engine, stop.clone()), stop })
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
        // Each connection holds a clone, so the count of clones bounds them.
        for socket in self.listener.incoming().flatten().filter(|_| Arc::strong_count(&self) < MAX_CONNECTIONS) {
            let daemon = self.clone();
            let _ = thread::Builder::new().name("connection".into()).spawn(move || daemon.converse(socket));
        }
    }

    fn converse(&self, mut socket: TcpStream) -> io::Result<()> {
        socket.set_nodelay(true)?;
        socket.set_write_timeout(Some(IDLE))?;
        socket.set_read_timeout(Some(HANDSHAKE))?;
        let mut connection = ServerConnection::new(self.tls.clone()).map_err(io::Error::other)?;
        connection.complete_io(&mut socket)?;
        socket.set_read_timeout(Some(IDLE))?;
        let speaks_protocol = connection.alpn_protocol() == Some(PROTOCOL.as_bytes());
        let leaf = connection.peer_certificates().and_then(<[_]>::first).filter(|_| speaks_protocol);
        let caller = leaf.and_then(Caller::of);

        let mut stream = BufReader::new(StreamOwned::new(connection, socket));
        while let Some(caller) = &caller
            && let Some(frame) = lines::read_frame(&mut stream, MAX_FRAME_BYTES)?
        {
            let id = frame.as_ref().map(|frame| frame["id"].clone()).unwrap_or_default();
            // Asked at every call, so that a revocation ends a connection that is already open.
            let admitted = self.gate.admit(caller);
            let is_refused = admitted.is_err();
            let outcome = admitted.and_then(|identity| self.service.call(&identity, frame?));
            lines::write_frame(stream.get_mut(), &Reply::new(id, outcome))?;
            if is_refused {
                break;
            }
        }
        stream.get_mut().conn.send_close_notify();
        io::Write::flush(stream.get_mut())
    }
}
