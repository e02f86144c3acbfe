//! Tools that reach other hosts, each of which the operator must allow.

mod client;
mod fetch;
mod rules;
mod ssh;

use std::net::{SocketAddr, ToSocketAddrs};

pub(crate) use client::{Waiter, causes, http_client};
#[cfg(feature = "documents")]
pub(crate) use fetch::FetchReadableUrl;
pub(crate) use fetch::FetchUrl;
pub use rules::HostRule;
pub(crate) use rules::{Address, is_granted};
pub(crate) use ssh::SshExec;

use crate::context::Context;
use crate::error::{Result, failed, refused};
use crate::grants::{Need, require};

/// Authorizes a host and looks it up once. The caller connects to these addresses and no others.
fn pin(address: &Address, detail: &str, cx: &Context<'_>) -> Result<Vec<SocketAddr>> {
    require(&Need::Host(address), || detail.to_owned(), cx)?;
    let found = (address.host.as_str(), address.port).to_socket_addrs();
    let found: Vec<_> = found.map_err(|cause| failed(format!("cannot look up {}: {cause}", address.host)))?.collect();
    rules::reachable(address, &found, &cx.grants.hosts).map_err(refused)
}
