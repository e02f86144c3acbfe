//! `jeden update`

use std::process::Command;

use crate::support::{Outcome, Value, World, exit, json, project_root};

const OLD: &str = "#!/bin/sh\necho jeden 1.0.0\n";
const NEW: &str = "#!/bin/sh\necho jeden 99.0.0\n";

fn installed() -> World {
    let world = World::new();
    world.given_executable("bin/jeden", OLD).set("JEDEN_UPDATE_TARGET", "bin/jeden");
    world.set("JEDEN_UPDATE_MANIFEST", "manifest.json").set("JEDEN_UPDATE_TARGET_TRIPLE", "test-triple");
    world
}

fn publisher(world: &World, arguments: &[&str]) -> Command {
    let mut node = world.command("node");
    node.arg(project_root().join("tests/install/publisher.mjs")).args(arguments);
    node
}

fn publish(world: &World, artifact: &str, overrides: &Value) {
    world.given("artifact", artifact).run(publisher(world, &["sign", &overrides.to_string()])).assert_ok();
    world.given(world.home.join(".jeden/update_signers"), world.read("signers"));
}

#[track_caller]
fn assert_refused(world: &World, outcome: Outcome, cause: &str) {
    outcome.assert_code(exit::FAILED).assert_says(cause);
    assert_eq!(world.read("bin/jeden"), OLD);
    assert_eq!(world.sh("ls -A bin").stdout, "jeden\n");
}

#[test]
fn the_running_binary_replaces_itself() {
    let world = installed();
    std::fs::copy(crate::support::binary("jeden"), world.path("bin/jeden")).unwrap();
    world.unset("JEDEN_UPDATE_TARGET").sh("ln -s bin/jeden link").assert_ok();
    publish(&world, NEW, &json!({}));

    assert_eq!(world.sh("./link update --check --json").assert_ok().json()["status"], "available");
    assert_eq!(world.sh("./link update --json").assert_ok().json()["status"], "updated");

    assert_eq!(world.sh("./link && ls -A bin").stdout, "jeden 99.0.0\njeden\n");
}

#[test]
fn an_older_release_is_not_installed() {
    let world = installed();
    publish(&world, "#!/bin/sh\necho jeden 0.9.0\n", &json!({"version": "0.9.0"}));

    world.jeden(&["update"]).assert_ok().assert_says("1.0.0 is up to date");
    assert_eq!(world.read("bin/jeden"), OLD);
}

#[test]
fn a_signed_manifest_that_does_not_fit_is_refused() {
    let world = installed();
    for (overrides, cause) in [
        (json!({"channel": "canary"}), "for the channel `canary`"),
        (json!({"targetTriple": "other"}), "is for other, not test-triple"),
        (json!({"expiresAt": "2021-01-01T00:00:00+02:00"}), "expired"),
        (json!({"minimumVersion": "2.0.0"}), "needs 2.0.0"),
        (json!({"schemaVersion": 3}), "schema version 3"),
        (json!({"payloadType": "text/plain"}), "signed this as a release"),
        (json!({"sha256": "0".repeat(64)}), "digest"),
        (json!({"size": 3}), "longer than the 3 bytes"),
    ] {
        publish(&world, NEW, &overrides);
        assert_refused(&world, world.jeden(&["update"]), cause);
    }
}

#[test]
fn only_a_key_that_the_operator_trusts_for_the_channel_counts() {
    let world = installed();
    world.jeden(&["update"]).assert_code(exit::USAGE).assert_says("update_signers");

    publish(&world, NEW, &json!({"channel": "canary"}));
    assert_refused(&world, world.jeden(&["update", "--channel", "canary"]), "no key that you trust for `canary`");

    world.given("earlier", world.read("signers"));
    publish(&world, NEW, &json!({}));
    assert_refused(&world, world.jeden(&["update", "--allowed-signers", "earlier"]), "no key that you trust");
}

#[test]
fn a_binary_that_fails_its_health_check_does_not_stay() {
    let world = installed();
    for (artifact, cause) in [
        ("#!/bin/sh\nexit 3\n", "the installed one is unchanged"),
        ("#!/bin/sh\necho jeden 98.0.0\n", "it is 98.0.0, not 99.0.0"),
        ("#!/bin/sh\ncase $0 in */bin/jeden) exit 3 ;; esac\necho jeden 99.0.0\n", "the previous one is back"),
    ] {
        publish(&world, artifact, &json!({}));
        assert_refused(&world, world.jeden(&["update"]), cause);
    }
}

#[test]
fn a_release_comes_over_https_from_a_trusted_host_only() {
    let world = installed();
    publish(&world, NEW, &json!({}));
    let certify = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout tls.key -out tls.pem \
                   -subj /CN=releases -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    world.sh(certify).assert_ok();
    let _server = world.start(publisher(&world, &["serve"]));
    world.wait_for_file("port");
    let from = |scheme| {
        world.jeden(&["update", "--manifest", &format!("{scheme}://127.0.0.1:{}/manifest.json", world.read("port"))])
    };

    from("http").assert_code(exit::USAGE).assert_says("neither a file nor an HTTPS address");
    assert_refused(&world, from("https"), "certificate");
    world.set("SSL_CERT_FILE", "tls.pem");
    from("https").assert_ok();
    assert_eq!(world.read("bin/jeden"), NEW);
}
