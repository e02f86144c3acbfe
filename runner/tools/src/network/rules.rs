//! Which hosts a grant allows, and which addresses a name may lead to.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use reqwest::Url;

/// Where clouds serve credentials, beside the link-local ranges.
const METADATA: [IpAddr; 2] =
    [IpAddr::V4(Ipv4Addr::new(100, 100, 100, 200)), IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254))];

/// The value of `--allow-host`: a host, on one port or on any.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HostRule {
    pub(crate) host: String,
    pub(crate) port: Option<u16>,
}

impl FromStr for HostRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let unfit = || format!("`{text}` is not HOST or HOST:PORT, such as docs.rs or localhost:8080");
        if let Ok(address) = text.parse::<Ipv6Addr>() {
            return Ok(Self { host: address.to_string(), port: None });
        }
        let (host, port) = match text.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')) {
            Some((host, port)) => (host, Some(port.parse().map_err(|_| unfit())?)),
            None => (text, None),
        };
        let plain =
            !host.contains(['/', '\\', '@', '?', '#', '*', ',']) && (host.starts_with('[') || !host.contains(':'));
        let url = Url::parse(&format!("http://{host}")).ok().filter(|_| plain && !host.starts_with('-'));
        Ok(Self { host: url.as_ref().and_then(Address::of).ok_or_else(unfit)?.host, port })
    }
}

/// A host in its one spelling, and a port.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Address {
    pub host: String,
    pub port: u16,
}

impl Address {
    pub fn of(url: &Url) -> Option<Self> {
        let host = url.host_str()?.trim_matches(['[', ']']).trim_end_matches('.');
        let host = host.parse::<IpAddr>().map_or_else(|_| host.to_owned(), |address| address.to_string());
        Some(Self { host, port: url.port_or_known_default()? })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

pub(crate) fn is_granted(address: &Address, grants: &[String]) -> bool {
    let mut rules = grants.iter().filter_map(|grant| grant.parse::<HostRule>().ok());
    rules.any(|rule| rule.host == address.host && rule.port.is_none_or(|port| port == address.port))
}

/// Of the addresses that an allowed host resolved to, those that it may lead to. Whoever owns a name can point it
/// anywhere, so it reaches this machine or a metadata service only if that address is allowed too.
pub(super) fn reachable(asked: &Address, found: &[SocketAddr], grants: &[String]) -> Result<Vec<SocketAddr>, String> {
    let literal = |found: &SocketAddr| Address { host: found.ip().to_string(), port: found.port() };
    let allowed = |found: &SocketAddr| {
        let local_name = asked.host == "localhost" || asked.host.ends_with(".localhost");
        !is_sensitive(found.ip())
            || (local_name && found.ip().is_loopback())
            || literal(found) == *asked
            || is_granted(&literal(found), grants)
    };
    match (found.iter().copied().filter(allowed).collect::<Vec<_>>(), found.first().map(literal)) {
        (allowed, _) if !allowed.is_empty() => Ok(allowed),
        (_, Some(first)) => Err(format!(
            "{} leads to {first}, a local or metadata address, which needs its own --allow-host {first}",
            asked.host
        )),
        (_, None) => Err(format!("{} has no address", asked.host)),
    }
}

fn is_sensitive(address: IpAddr) -> bool {
    let address = address.to_canonical();
    let special = match address {
        IpAddr::V4(v4) => v4.is_link_local() || v4.is_broadcast() || v4.octets()[0] == 0,
        // NAT64 carries an IPv4 address in its last bytes.
        IpAddr::V6(v6) if v6.segments()[..2] == [0x64, 0xff9b] => {
            is_sensitive(Ipv4Addr::from(v6.to_bits() as u32).into())
        }
        IpAddr::V6(v6) => v6.is_unicast_link_local(),
    };
    special
        || address.is_loopback()
        || address.is_unspecified()
        || address.is_multicast()
        || METADATA.contains(&address)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(url: &str) -> Address {
        Address::of(&Url::parse(url).unwrap()).unwrap()
    }

    #[test]
    fn a_grant_covers_its_host_and_port_in_any_spelling() {
        let grants = ["Docs.Example", "127.0.0.1:8080", "[::1]:443", "2001:db8::1"].map(String::from);
        for url in ["http://DOCS.example.:9", "http://0x7f.1:8080", "https://[0::1]", "http://[2001:db8:0::1]:7"] {
            assert!(is_granted(&address(url), &grants), "{url}");
        }
        for url in ["http://a.docs.example", "http://docs.example@other.example", "http://127.0.0.1", "http://[::1]"] {
            assert!(!is_granted(&address(url), &grants), "{url}");
        }
    }

    #[test]
    fn a_grant_is_a_host_and_nothing_more() {
        for text in ["", "https://docs.example", "docs.example/a", "*.example", "a:b", "a:70000", "me@a", "a,b", "-a"] {
            assert!(text.parse::<HostRule>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_name_leads_to_a_sensitive_address_only_if_that_is_granted_too() {
        let leads = |url, ip: &str, grants: &[String]| {
            reachable(&address(url), &[SocketAddr::new(ip.parse().unwrap(), 80)], grants).is_ok()
        };
        for ip in ["127.0.0.2", "::1", "0.0.0.0", "169.254.1.1", "::ffff:127.0.0.1", "64:ff9b::7f00:1", "fe80::1"] {
            assert!(!leads("http://docs.example", ip, &[]), "{ip}");
            assert!(leads("http://docs.example", ip, &[ip.to_owned()]), "{ip}");
        }
        assert!(METADATA.into_iter().all(is_sensitive));
        assert!(leads("http://docs.example", "192.0.2.7", &[]) && leads("http://docs.example", "10.0.0.7", &[]));
        assert!(leads("http://localhost", "127.0.0.1", &[]) && !leads("http://localhost", "169.254.1.1", &[]));
    }
}
