//! `jeden headless`, through a stock TLS client.

use std::io::Write;
use std::net::TcpStream;

use super::*;

const PROTOCOL: &str = "jeden.session.v1";

fn launch(world: &World, flags: &[&str]) -> Running {
    let files = ["server.pem", "server.key", "ca.pem", "identities.json", "revoked.txt"];
    let mut command = world.jeden_command(&["headless", "127.0.0.1:0"]);
    command.args(files.map(|name| format!("../keys/{name}"))).args(flags);
    world.start(command)
}

struct Host {
    world: World,
    port: String,
    daemon: Running,
}

impl Host {
    fn start(world: World) -> Self {
        Self::start_with(world, &[])
    }

    fn start_with(world: World, flags: &[&str]) -> Self {
        world.jeden(&["headless", "init", "../keys", "--client", "ada", "--client", "bo"]).assert_ok();
        Self::serve(world, flags)
    }

    fn restart(self, signal: Signal) -> Self {
        self.daemon.stop(signal);
        Self::serve(self.world, &[])
    }

    fn serve(world: World, flags: &[&str]) -> Self {
        let daemon = launch(&world, flags);
        wait_until("it speaks", || daemon.stderr().ends_with('\n'));
        let port = daemon.stderr().trim().strip_prefix("listening on 127.0.0.1:").unwrap().to_owned();
        Self { world, port, daemon }
    }

    /// Each call has a connection of its own, and every prompt the same idempotency key.
    fn exchange(&self, identity: &str, protocol: &str, method: &str, params: &Value) -> Value {
        let meta = json!({"protocolVersion": PROTOCOL, "idempotencyKey": "once", "traceId": "trace"});
        let line = json!({"id": "1", "method": method, "params": params, "meta": meta}).to_string();
        let mut client = self.world.command("python3");
        client.arg(fixture("tls_client.py")).args([&self.port, "../keys/ca.pem", identity, protocol, &line]);
        serde_json::from_str(&self.world.run(client).assert_ok().stdout).unwrap()
    }

    #[track_caller]
    fn call(&self, client: &str, method: &str, params: &Value) -> Value {
        let reply = self.exchange(&format!("../keys/{client}"), PROTOCOL, method, params);
        reply.get("result").unwrap_or_else(|| panic!("{reply}")).clone()
    }

    #[track_caller]
    fn assert_denied(&self, client: &str, method: &str, params: &Value) {
        let reply = self.exchange(&format!("../keys/{client}"), PROTOCOL, method, params);
        assert_eq!(reply["error"]["code"], "access_denied", "{method}: {reply}");
    }
}

#[test]
fn a_run_outlives_its_connection_and_gets_no_grant() {
    let world = World::new();
    world.configure(&json!({"tools": {"approvalMode": "yolo"}})).script(&greeting(), [greet(), reported("Greeted.")]);
    let host = Host::start(world);
    let created = host.call("ada", "session/create", &json!({}));
    let prompt = json!({"sessionId": created["sessionId"], "prompt": "Greet"});
    let checked = json!({"sessionId": created["sessionId"], "prompt": "Greet", "checks": ["true"]});
    assert_eq!(host.exchange("../keys/ada", PROTOCOL, "session/prompt", &checked)["error"]["code"], "invalid_params");
    let started = host.call("ada", "session/prompt", &prompt);
    assert_eq!(host.call("ada", "session/reconnect", &created)["sessionId"], created["sessionId"]);

    let mut events: Vec<Value> = Vec::new();
    wait_until("the last event is replayed", || {
        let cursor = format!("cursor-{}", events.len());
        let page = json!({"sessionId": created["sessionId"], "requestId": started["requestId"], "cursor": cursor});
        events.extend_from_slice(host.call("ada", "session/replay", &page)["events"].as_array().unwrap());
        events.last().is_some_and(|event| event["terminal"] == true)
    });
    assert!(events.iter().zip(1..).all(|(event, sequence)| event["sequence"] == sequence));
    assert!(events.iter().any(|event| event["payload"]["result"]["missingGrant"] == "--allow-write"));

    let again = host.call("ada", "session/prompt", &prompt);
    assert_eq!((&again["state"], &again["result"]["completion"]["complete"]), (&json!("completed"), &json!(false)));
    assert_eq!(host.world.endpoint.seen("intake").len(), 1);
    host.daemon.stop(Signal::TERM).assert_ok();
}

#[test]
fn strangers_and_revoked_clients_get_nothing() {
    let host = Host::start(World::new());
    host.world.jeden(&["headless", "init", "../other", "--client", "ada"]).assert_ok();
    host.world.jeden(&["headless", "init", "../keys"]).assert_code(exit::USAGE);
    for (identity, protocol) in [("", PROTOCOL), ("../other/ada", PROTOCOL), ("../keys/ada", "")] {
        assert_eq!(host.exchange(identity, protocol, "session/create", &json!({})), Value::Null);
    }
    let serial = host.world.sh("openssl x509 -noout -serial -in ../keys/ada.pem").assert_ok().stdout;
    host.world.given("../keys/revoked.txt", format!("\u{feff}# lost\r\n{}\r\n", serial.trim()));
    host.assert_denied("ada", "session/create", &json!({}));
    assert_eq!(host.call("bo", "health/readiness", &json!({}))["ready"], true);
    assert!(host.world.sessions().is_empty());
}

#[test]
fn a_client_sees_its_tenant_and_its_workspaces_only() {
    let world = World::new();
    let local = json!({"sessionId": world.script(&greeting(), [greet()]).pursue(&["--allow-write"]).session_id()});
    let host = Host::start(world);
    let created = host.call("ada", "session/create", &json!({}));
    host.assert_denied("bo", "session/open", &local);

    let mut identities = host.world.read_json("../keys/identities.json");
    identities[1]["workspaces"] = json!([host.world.root]);
    host.world.given("../keys/identities.json", identities.to_string());
    assert_eq!(host.call("bo", "session/history", &local)["turns"][0]["content"], "Do the work");
    let listed = host.call("bo", "session/list", &json!({}));
    assert_eq!(listed["sessions"].as_array().unwrap().len(), 1);
    for method in ["session/open", "session/reconnect", "session/completion/get"] {
        host.assert_denied("bo", method, &created);
    }
}

#[test]
fn a_change_that_is_sent_again_takes_effect_once() {
    let host = Host::start(World::new());
    let session = &host.call("ada", "session/create", &json!({}))["sessionId"];
    assert_eq!(&host.call("ada", "session/create", &json!({}))["sessionId"], session);
    assert_eq!(host.world.sessions().len(), 1);
    assert_ne!(&host.call("bo", "session/create", &json!({}))["sessionId"], session);
    let twice = |method: &str, mut params: Value| {
        params["sessionId"] = session.clone();
        let [first, again] = [(); 2].map(|()| host.call("ada", &format!("session/completion/{method}"), &params));
        assert_eq!(first, again, "{method}");
        host.assert_denied("bo", &format!("session/completion/{method}"), &params);
        again["completion"].clone()
    };
    twice("add", json!({"prompt": "Greet"}));
    let answered = twice("answer", json!({"text": "In Polish"}));
    assert_eq!(answered["requests"][0]["answers"], json!(["In Polish"]));
    twice("control", json!({"taskId": "r1", "action": "pause", "reason": "Lunch", "revision": answered["revision"]}));
    assert_eq!(twice("add", json!({"prompt": "Wave"}))["requests"].as_array().unwrap().len(), 2);
}

#[test]
fn connections_that_never_finish_a_handshake_keep_no_client_out() {
    let host = Host::start(World::new());
    let stall = |_| {
        let mut socket = TcpStream::connect(format!("127.0.0.1:{}", host.port)).unwrap();
        socket.write_all(&[0x16]).unwrap();
        socket
    };
    let _stalled: Vec<_> = (0..300).map(stall).collect();

    assert_eq!(host.call("ada", "health/readiness", &json!({}))["ready"], true);

    wait_until("the refusals are logged", || host.daemon.stderr().contains("only counted"));
    assert_contains(host.daemon.stderr(), "refused 127.0.0.1:");
    assert!(host.daemon.stderr().lines().count() < 40);
}

#[test]
fn a_client_may_lower_the_daemons_limits_and_never_raise_them() {
    let host = Host::start_with(World::new(), &["--max-steps", "2"]);
    for (client, asked, binding) in [("ada", 9, 2), ("bo", 1, 1)] {
        host.world.script(&greeting(), ["a", "b", "c"].map(read));
        let session = &host.call(client, "session/create", &json!({}))["sessionId"];
        let prompt = json!({"sessionId": session, "prompt": "Greet", "maxSteps": asked});
        wait_until("the run ends", || host.call(client, "session/prompt", &prompt)["state"] == "completed");
        let blocker = &host.call(client, "session/prompt", &prompt)["result"]["completion"]["blocker"];
        assert_eq!(blocker["message"], format!("stopped at --max-steps {binding}"));
    }
}

#[test]
fn events_keys_and_tokens_outlast_a_restart() {
    let world = World::new();
    world.script(&greeting(), [greet(), reported("Greeted.")]);
    let host = Host::start(world);
    let created = host.call("ada", "session/create", &json!({}));
    let prompt = json!({"sessionId": created["sessionId"], "prompt": "Greet"});
    wait_until("the run ends", || host.call("ada", "session/prompt", &prompt)["state"] == "completed");
    let ended = host.call("ada", "session/prompt", &prompt);
    let page = json!({"sessionId": created["sessionId"], "requestId": ended["requestId"], "cursor": "cursor-2"});
    let events = host.call("ada", "session/replay", &page);
    assert_eq!(events["events"][0]["sequence"], 3);

    let host = host.restart(Signal::TERM);
    assert_eq!(host.call("ada", "session/reconnect", &created)["sessionId"], created["sessionId"]);
    assert_eq!(host.call("ada", "session/replay", &page), events);
    assert_eq!(host.call("ada", "session/prompt", &prompt), ended);
    assert_eq!(host.call("ada", "session/create", &json!({}))["sessionId"], created["sessionId"]);
    assert_eq!(host.world.endpoint.seen("intake").len(), 1);

    host.assert_denied("bo", "session/replay", &page);
    let astray = json!({"sessionId": created["sessionId"], "requestId": "../transcript"});
    assert_eq!(host.exchange("../keys/ada", PROTOCOL, "session/replay", &astray)["error"]["code"], "invalid_params");
    let token = created["reconnectToken"].as_str().unwrap();
    assert_eq!(host.world.sh(&format!("grep -r {token} ~/.jeden; find ~/.jeden | grep {token}")).stdout, "");
}

#[test]
fn a_run_that_was_killed_with_its_daemon_is_replayed_to_an_ending() {
    let world = World::new();
    world.script(&greeting(), [silence()]);
    let host = Host::start(world);
    let session = host.call("ada", "session/create", &json!({}))["sessionId"].clone();
    let started = host.call("ada", "session/prompt", &json!({"sessionId": session, "prompt": "Greet"}));
    host.world.endpoint.wait_for("execution", 1);
    let page = json!({"sessionId": session, "requestId": started["requestId"]});
    let before = host.call("ada", "session/replay", &page)["events"].as_array().unwrap().clone();
    assert_eq!(before.last().unwrap()["terminal"], false);

    let host = host.restart(Signal::KILL);
    let tear =
        "for file in ~/.jeden/sessions/*/runs/* ~/.jeden/sessions/*/transcript.jsonl; do printf '{\"ha' >> $file; done";
    host.world.sh(tear).assert_ok();
    let after = host.call("ada", "session/replay", &page);
    let (last, earlier) = after["events"].as_array().unwrap().split_last().unwrap();
    assert_eq!(earlier, before);
    assert_eq!((&last["kind"], &last["terminal"]), (&json!("error"), &json!(true)));
    assert_eq!(host.call("ada", "session/replay", &page), after);
}

#[test]
fn bad_settings_are_told_before_any_client_comes() {
    let world = World::new();
    world.jeden(&["headless", "init", "../keys"]).assert_ok();
    world.configure(&json!({"communication": {"mode": "loud"}}));
    let refused = launch(&world, &[]).wait().assert_code(exit::USAGE).assert_says("communication.mode");
    assert_lacks(refused.stderr, "listening");

    let daemon = launch(world.configure(&json!({})).unset("JEDEN_MODEL"), &[]);
    wait_until("it warns", || daemon.stderr().contains("no model is named"));
    assert!(daemon.stderr().starts_with("listening on"));
}
