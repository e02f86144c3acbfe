//! What only a backlog on Temporal can meet.

use std::net::TcpListener;
use std::sync::Arc;

use rcgen::generate_simple_self_signed;
use rustix::process::{Pid, kill_process};
use rustls::pki_types::PrivateKeyDer;
use rustls::server::WebPkiClientVerifier;

use super::steering::endless;
use crate::support::backlog::*;
use crate::support::*;

fn workflow_id(night: &Night) -> String {
    let listed = || night.server.as_ref().unwrap().ask(night, &["workflow", "list", "--output", "json"]).json();
    wait_until("the workflow is listed", || !listed()[0].is_null());
    listed()[0]["execution"]["workflowId"].as_str().unwrap().to_owned()
}

fn signal(process: &Running, signal: Signal) {
    kill_process(Pid::from_raw(process.id() as i32).unwrap(), signal).unwrap();
}

#[test]
#[ignore = "needs the temporal command"]
fn a_killed_workers_item_goes_on_elsewhere_with_the_usual_heartbeat() {
    let night = Night::new(Runs::OnTemporal);
    let (work, marker) = endless(&night);
    night.item("a", &work, "test -f a.txt", json!({}));
    let (first, running) = (night.worker(0), night.submit(&["--no-review"]));
    wait_until("the work runs", || is_alive(&marker));
    night.job("a", "echo second > a.txt");
    first.stop(Signal::KILL);
    let _second = night.worker(1);

    assert_eq!(night.audit(&running.wait().assert_code(exit::COMPLETE)), ["a"]);
    assert!(!is_alive(&marker));
}

#[test]
#[ignore = "needs the temporal command"]
fn a_worker_that_is_told_to_stop_hands_its_work_on() {
    let night = Night::new(Runs::OnTemporal);
    let (work, marker) = endless(&night);
    night.item("a", &work, "test -f a.txt", json!({}));
    let (first, running) = (night.worker(0), night.submit(&["--no-review", "--heartbeat", "10m"]));
    wait_until("the work runs", || is_alive(&marker));
    night.job("a", "mv half.txt a.txt");
    first.stop(Signal::TERM).assert_ok();

    // This one has no clone.
    let flags: Vec<&str> = night.work_flags.iter().map(String::as_str).collect();
    let _second = night.server.as_ref().unwrap().worker(&night, "bare", &flags);
    assert_eq!(night.audit(&running.wait().assert_code(exit::COMPLETE)), ["a"]);
    assert_eq!(night.landed_file("a.txt"), "half\n");
}

/// The stale attempt has passed every check of its own, and its push is on the way, when the item is taken from it.
#[test]
#[ignore = "needs the temporal command"]
fn a_stale_attempt_cannot_land_though_the_branch_is_where_it_left_it() {
    let night = Night::new(Runs::OnTemporal);
    night.simple("a", json!({}));
    let (signs, path) = (night.root.join("signs"), std::env::var("PATH").unwrap());
    let git = format!(
        "#!/bin/sh\nexport PATH='{path}' SIGNS={}\ncase \"$*\" in *--atomic*:refs/heads/night*)\n\
         if mkdir $SIGNS/stale 2>/dev/null; then {}; git \"$@\"; echo $? > $SIGNS/pushed; exit 1; fi\n\
         touch $SIGNS/taken; {};; esac\nexec git \"$@\"\n",
        signs.display(),
        await_sign("taken"),
        await_sign("pushed"),
    );
    night.given_executable("../bin/git", git).set("PATH", format!("{}/bin:{path}", night.root.display()));
    let (first, running) = (night.worker(0), night.submit(&["--no-review", "--heartbeat", "5s"]));
    night.wait_for_file("../signs/stale");
    signal(&first, Signal::STOP);
    let _second = night.worker(1);
    night.wait_for_file("../signs/pushed");
    signal(&first, Signal::CONT);

    let outcome = running.wait().assert_code(exit::COMPLETE);
    assert_eq!((night.audit(&outcome), night.read("../signs/pushed")), (vec!["a".to_owned()], "1\n".into()));
}

#[test]
#[ignore = "needs the temporal command"]
fn the_history_is_renewed_and_holds_no_request_no_work_and_no_credential() {
    let mut night = Night::with_server_settings(Runs::OnTemporal, &["limit.historyCount.suggestContinueAsNew=30"]);
    let origin = night.root.join("origin.git").display().to_string();
    let rewrites = format!("[url \"{origin}\"]\ninsteadOf = https://me:s3cret-of-git@git.invalid/shop\n");
    for home in ["home", "worker0-home", "worker1-home"] {
        night.given(format!("../{home}/.gitconfig"), &rewrites);
    }
    let spelling = "git remote set-url origin https://me:s3cret-of-git@git.invalid/shop";
    night
        .sh(&format!(
            "{spelling}; for w in worker0 worker1; do git clone -q ../origin.git ../$w; (cd ../$w; {spelling}); done"
        ))
        .assert_ok();
    night
        .set("TEMPORAL_API_KEY", "s3cret-of-temporal")
        .set("TEMPORAL_TLS", "false")
        .set("OPENAI_API_KEY", "s3cret-of-the-model");
    for name in ["a", "b", "c", "d"] {
        night.item(
            name,
            &format!("env >> $SIGNS/env; echo ZEBRA > {name}.txt"),
            &format!("test -f {name}.txt && test -z \"$TEMPORAL_API_KEY\""),
            json!({}),
        );
    }
    let outcome = night.pass(&["--jobs", "1"]).assert_code(exit::COMPLETE);
    assert_eq!(night.audit(&outcome).len(), 4);
    assert_lacks(night.read("../signs/env"), "s3cret-of-temporal");

    let (server, id) = (night.server.as_ref().unwrap(), workflow_id(&night));
    let runs = || server.ask(&night, &["workflow", "list", "--output", "json"]).json().as_array().unwrap().clone();
    wait_until("several runs are listed", || runs().len() > 1);
    let show = |run: &Value| {
        server
            .ask(
                &night,
                &["workflow", "show", "--detailed", "-w", &id, "-r", run["execution"]["runId"].as_str().unwrap()],
            )
            .stdout
    };
    let history: String = runs().iter().map(show).collect();
    assert_contains(&history, "git.invalid/shop");
    ["s3cret", "ZEBRA", "job-", "test -f"].into_iter().for_each(|private| assert_lacks(&history, private));
}

#[test]
#[ignore = "needs the temporal command"]
fn the_night_can_be_seen_from_another_clone_and_cancelled_in_temporal() {
    let mut night = Night::new(Runs::OnTemporal);
    let (work, marker) = endless(&night);
    night.item("a", &work, "test -f a.txt", json!({}));
    let running = night.begin(&["--no-review"]);
    wait_until("the work runs", || is_alive(&marker));
    running.stop(Signal::INT).assert_code(exit::INTERRUPTED).assert_says("The night goes on in Temporal");

    let server = night.server.as_ref().unwrap();
    let look = format!(
        "test -d ../other || git clone -q ../origin.git ../other; jeden backlog status --json --cwd ../other --land night --temporal {}",
        server.address
    );
    assert_eq!(item(&night.sh(&look).assert_ok(), "a")["status"], "running");
    server.ask(&night, &["workflow", "cancel", "-w", &workflow_id(&night)]);
    wait_until("the night is over", || night.sh(&look).json()["running"] == false);
    assert!(!is_alive(&marker));

    night.job("a", "mv half.txt a.txt");
    let outcome = night.pass(&[]).assert_code(exit::COMPLETE);
    assert_eq!(night.audit(&outcome), ["a"]);
}

#[test]
fn a_server_that_is_not_there_is_named_before_anything_is_pushed() {
    let night = Night::new(Runs::Here);
    night
        .simple("a", json!({}))
        .sh("git clone -q --bare . ../origin.git && git remote add origin ../origin.git")
        .assert_ok();
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    night
        .jeden(&["backlog", "run", "../backlog", "--land", "night", "--temporal", &closed])
        .assert_code(exit::FAILED)
        .assert_says("cannot reach Temporal at");
    assert_eq!(night.git("ls-remote --refs origin").lines().count(), 1);
}

#[test]
fn the_certificates_and_the_api_key_come_from_temporals_own_settings() {
    let [server, client] =
        ["temporal.test", "worker.test"].map(|name| generate_simple_self_signed([name.to_owned()]).unwrap());
    #[expect(deprecated, reason = "it is the one that jeden has")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let mut trusted = rustls::RootCertStore::empty();
    trusted.add(client.cert.der().clone()).unwrap();
    let verifier = WebPkiClientVerifier::builder_with_provider(trusted.into(), provider.clone()).build().unwrap();
    let builder = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let key = PrivateKeyDer::Pkcs8(server.signing_key.serialize_der().into());
    let mut tls =
        builder.with_client_cert_verifier(verifier).with_single_cert(vec![server.cert.der().clone()], key).unwrap();
    tls.alpn_protocols = vec![b"h2".to_vec()];
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(tls));

    let world = World::new();
    world
        .given("ca.pem", server.cert.pem())
        .given("own.pem", client.cert.pem())
        .given("own.key", client.signing_key.serialize_pem());
    let profile = "[profile.night]\napi_key = 'key-of-the-profile'\n[profile.night.tls]\nserver_name = 'temporal.test'\n\
                   server_ca_cert_path = 'ca.pem'\nclient_cert_path = 'own.pem'\nclient_key_path = 'own.key'\n";
    world.given("temporal.toml", profile);
    let from_a_profile = [("TEMPORAL_CONFIG_FILE", "temporal.toml"), ("TEMPORAL_PROFILE", "night")];
    let shared = [("TEMPORAL_API_KEY", "key-of-the-variable"), ("TEMPORAL_TLS_SERVER_NAME", "temporal.test")];
    let named = |names: [&'static str; 3]| {
        [&shared[..], &names.into_iter().zip(["ca.pem", "own.pem", "own.key"]).collect::<Vec<_>>()].concat()
    };
    let current =
        named(["TEMPORAL_TLS_SERVER_CA_CERT_PATH", "TEMPORAL_TLS_CLIENT_CERT_PATH", "TEMPORAL_TLS_CLIENT_KEY_PATH"]);
    let older = named(["TEMPORAL_TLS_CA", "TEMPORAL_TLS_CERT", "TEMPORAL_TLS_KEY"]);

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    for (variables, key) in [
        (&from_a_profile[..], "key-of-the-profile"),
        (&current, "key-of-the-variable"),
        (&older, "key-of-the-variable"),
    ] {
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let mut command = world.command(binary("jeden-worker"));
        command.args(["--temporal", &listener.local_addr().unwrap().to_string()]).envs(variables.iter().copied());
        let worker = world.start(command);
        let first_call = async {
            let connection = acceptor.accept(listener.accept().await.unwrap().0).await.unwrap();
            h2::server::handshake(connection).await.unwrap().accept().await.unwrap().unwrap().0
        };
        let call = runtime
            .block_on(async { tokio::time::timeout(PATIENCE, first_call).await })
            .unwrap_or_else(|_| panic!("{}", worker.stderr()));
        assert_eq!(call.headers()["authorization"], format!("Bearer {key}"));
    }
}
