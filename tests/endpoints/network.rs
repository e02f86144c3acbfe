//! The way to the endpoint: addresses, proxies and certificates.

use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::*;

#[test]
fn an_address_where_nothing_listens_is_named() {
    let world = after([]);
    // The near end of a connection holds a port that nothing else can take, and accepts nobody.
    let held = TcpStream::connect(world.endpoint.address()).unwrap();
    let address = format!("http://{}/v1", held.local_addr().unwrap());
    let message = failure(world.set("OPENAI_BASE_URL", &address));
    assert_contains(&message, &format!("cannot reach {address}"));
    assert_contains(&message, "OPENAI_BASE_URL");
}

#[test]
fn an_address_that_is_none_is_a_usage_error() {
    let world = after([]);
    world.set("OPENAI_BASE_URL", "not an address").pursue(&[]).assert_code(exit::USAGE).assert_says("OPENAI_BASE_URL");
    assert!(world.sessions().is_empty());
}

#[test]
fn an_azure_deployment_gets_its_version_and_its_key_header() {
    let world = after([]);
    world.set("OPENAI_BASE_URL", world.endpoint.url() + "/openai/deployments/main?api-version=2024-10-21");
    completes(world.set("OPENAI_API_KEY", "made-up-key\n"));
    let request = world.endpoint.last("review");
    assert_eq!(request.target, "/openai/deployments/main/chat/completions?api-version=2024-10-21");
    assert_eq!(request.headers["api-key"], "made-up-key");
}

#[test]
fn a_proxy_is_used_except_for_loopback_and_no_proxy() {
    // The endpoint is its own proxy: a proxied request names the whole address.
    for (host, no_proxy, is_proxied) in [("0.0.0.0", "", true), ("0.0.0.0", "0.0.0.0", false), ("127.0.0.1", "", false)]
    {
        let world = after([]);
        world.set("OPENAI_BASE_URL", format!("http://{host}:{}/v1", world.endpoint.address().port()));
        completes(world.set("HTTP_PROXY", world.endpoint.url()).set("NO_PROXY", no_proxy));
        assert_eq!(world.endpoint.last("review").target.starts_with("http://"), is_proxied, "{host} {no_proxy}");
    }
}

#[test]
fn a_private_authority_is_trusted_only_when_it_is_named() {
    let world = after([]);
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(issued.signing_key.serialize_der().into());
    #[expect(deprecated, reason = "the test's server may use whichever provider is built in")]
    let config = ServerConfig::builder().with_no_client_auth().with_single_cert(vec![issued.cert.der().clone()], key);
    let config = Arc::new(config.unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    world.set("OPENAI_BASE_URL", format!("https://{}/v1", listener.local_addr().unwrap()));
    let pursue = || {
        let mut running = world.spawn_pursuit(&["--allow-write"]);
        wait_until("the pursuit ends", || {
            if let Ok((socket, _)) = listener.accept() {
                socket.set_nonblocking(false).unwrap();
                world.endpoint.serve(StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket));
            }
            running.has_ended()
        });
        running.wait()
    };

    assert_contains(pursue().assert_ends(exit::FAILED).blocker(), "JEDEN_CA_FILE");
    assert!(world.endpoint.requests().is_empty());
    let bundle = world.root.join("authority.pem");
    world.given(&bundle, format!("\u{feff}{}", issued.cert.pem().replace('\n', "\r\n"))).set("JEDEN_CA_FILE", &bundle);
    pursue().assert_complete();
}
