//! The way to a host, as the environment gives it.

use std::collections::BTreeMap;
use std::net::IpAddr;

use reqwest::{NoProxy, Proxy, Url};

pub type Environment = BTreeMap<String, String>;

/// An empty variable counts as unset.
pub fn setting<'a>(environment: &'a Environment, name: &str) -> Option<&'a str> {
    environment.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
}

/// The proxy for this address, and whether it speaks TLS itself. A server on this machine is never proxied. The error
/// is the name of the variable that is wrong.
pub fn proxy_for(base: &Url, environment: &Environment) -> Result<Option<(Proxy, bool)>, &'static str> {
    let host = base.host_str().unwrap_or_default().trim_matches(['[', ']']);
    if host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()) {
        return Ok(None);
    }
    let first = |names: &[&'static str]| names.iter().find_map(|&name| Some((name, setting(environment, name)?)));
    let by_scheme =
        if base.scheme() == "https" { ["https_proxy", "HTTPS_PROXY"] } else { ["http_proxy", "HTTP_PROXY"] };
    let Some((name, address)) = first(&by_scheme).or_else(|| first(&["all_proxy", "ALL_PROXY"])) else {
        return Ok(None);
    };
    let proxy = Proxy::all(address).ok().filter(|_| !address.starts_with("socks"));
    let exceptions = first(&["no_proxy", "NO_PROXY"]).and_then(|(_, list)| NoProxy::from_string(list));
    Ok(Some((proxy.ok_or(name)?.no_proxy(exceptions), address.starts_with("https:"))))
}
