//! Connections that have not yet shown who they are. They get one deadline and a pool of their own, so that no number
//! of them keeps a client out.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::{IpAddr, Shutdown, SocketAddr, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::locked;

const PLACES: usize = 128;
const HANDSHAKE: Duration = Duration::from_secs(10);
const IDLE: Duration = Duration::from_secs(600);

/// Oldest first.
#[derive(Clone, Default)]
pub struct Lobby(Arc<Mutex<Vec<Waiting>>>);

struct Waiting {
    address: IpAddr,
    socket: Arc<TcpStream>,
}

/// A connection, which is in the lobby until it is admitted.
pub struct Visitor {
    socket: Arc<TcpStream>,
    lobby: Lobby,
    deadline: Option<Instant>,
}

impl Lobby {
    /// If it is full, the address with the most connections loses its oldest.
    pub fn enter(&self, socket: TcpStream, peer: SocketAddr) -> Visitor {
        let mut waiting = locked(&self.0);
        if waiting.len() >= PLACES {
            let mut counts = HashMap::<IpAddr, usize>::new();
            waiting.iter().for_each(|one| *counts.entry(one.address).or_default() += 1);
            let most = counts.values().max();
            let oldest = waiting.iter().position(|one| counts.get(&one.address) == most).unwrap_or_default();
            let _ = waiting.remove(oldest).socket.shutdown(Shutdown::Both);
        }
        let socket = Arc::new(socket);
        waiting.push(Waiting { address: peer.ip(), socket: socket.clone() });
        Visitor { socket, lobby: self.clone(), deadline: Some(Instant::now() + HANDSHAKE) }
    }

    /// Returns whether the connection was still there.
    fn leave(&self, socket: &Arc<TcpStream>) -> bool {
        locked(&self.0).extract_if(.., |one| Arc::ptr_eq(&one.socket, socket)).count() > 0
    }
}

impl Visitor {
    pub fn admit(&mut self) {
        self.lobby.leave(&self.socket);
        self.deadline = None;
    }

    /// Why a handshake ended in this error.
    pub fn explain(&self, error: &io::Error) -> String {
        if !self.lobby.leave(&self.socket) {
            format!("more than {PLACES} handshakes were under way")
        } else if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) {
            format!("the handshake took over {} seconds", HANDSHAKE.as_secs())
        } else {
            format!("the handshake failed: {error}")
        }
    }

    fn wait_limit(&self) -> io::Result<Duration> {
        let Some(deadline) = self.deadline else { return Ok(IDLE) };
        let left = deadline.checked_duration_since(Instant::now()).filter(|left| !left.is_zero());
        left.ok_or_else(|| io::ErrorKind::TimedOut.into())
    }
}

impl Read for Visitor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.socket.set_read_timeout(Some(self.wait_limit()?))?;
        (&*self.socket).read(buffer)
    }
}

impl Write for Visitor {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[io::IoSlice::new(bytes)])
    }

    fn write_vectored(&mut self, parts: &[io::IoSlice<'_>]) -> io::Result<usize> {
        self.socket.set_write_timeout(Some(self.wait_limit()?))?;
        (&*self.socket).write_vectored(parts)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Visitor {
    fn drop(&mut self) {
        self.lobby.leave(&self.socket);
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn the_deadline_holds_although_bytes_keep_coming() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mut client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let (socket, peer) = listener.accept().unwrap();
        let mut visitor = Lobby::default().enter(socket, peer);
        client.write_all(b"ab").unwrap();
        assert_eq!(visitor.read(&mut [0]).unwrap(), 1);

        visitor.deadline = Some(Instant::now());
        let error = visitor.read(&mut [0]).unwrap_err();
        assert_eq!(visitor.explain(&error), "the handshake took over 10 seconds");
    }
}
