//! What this crate writes, judged by the tools that users will judge it with.

#![cfg(test)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use duct::cmd;
use jeden_attest::junit::{self, Case, Outcome, Suite};
use jeden_attest::{AllowedSigners, Error, SigningKey, verify, verify_file};
use jeden_contracts::Digest;

fn ssh_keygen(folder: &Path, arguments: &[&str]) -> duct::Expression {
    cmd("ssh-keygen", arguments).dir(folder).stdout_null().stderr_null()
}

#[test]
fn ssh_keygen_accepts_a_signature_until_the_file_changes() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, file) = (folder.path(), folder.path().join("receipt.json"));
    let key = SigningKey::load_or_create(&folder.join("keys/key")).unwrap();
    fs::write(folder.join("allowed"), key.signer().allowed_signers_line("ci")).unwrap();
    fs::write(&file, "done").unwrap();
    let check =
        ssh_keygen(folder, &["-Y", "verify", "-n", "jeden", "-f", "allowed", "-I", "ci", "-s", "receipt.json.sig"]);

    assert_eq!(key.sign_file(&file).unwrap(), Digest::of("done"));
    check.stdin_path(&file).run().unwrap();
    ssh_keygen(folder, &["-y", "-f", "keys/key"]).run().unwrap();
    let signer = verify_file(&file).unwrap().signer;
    assert_eq!(AllowedSigners::load(&folder.join("allowed")).unwrap().principal_of(&signer), Some("ci"));

    fs::write(&file, "Done").unwrap();
    assert!(check.stdin_path(&file).run().is_err());
    assert!(matches!(verify_file(&file), Err(Error::Mismatch)));
}

#[test]
fn keys_and_signatures_from_ssh_keygen_are_read() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    ssh_keygen(folder, &["-t", "ed25519", "-N", "", "-f", "key"]).run().unwrap();
    for namespace in ["jeden", "git"] {
        fs::write(folder.join(namespace), "text").unwrap();
        ssh_keygen(folder, &["-Y", "sign", "-f", "key", "-n", namespace, namespace]).run().unwrap();
    }
    let saved_on_windows =
        format!("\u{feff}{}\r\n", fs::read_to_string(folder.join("key")).unwrap().replace('\n', "\r\n"));
    fs::write(folder.join("copy"), saved_on_windows).unwrap();
    let key = SigningKey::load(&folder.join("copy")).unwrap();

    assert_eq!(verify_file(&folder.join("jeden")).unwrap().signer, key.signer());
    assert_eq!(verify(b"text", &key.sign(b"text").unwrap()).unwrap(), key.signer());
    assert!(matches!(verify_file(&folder.join("git")), Err(Error::WrongNamespace(_))));
}

#[test]
fn an_unusable_key_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("key");
    ssh_keygen(folder.path(), &["-t", "ed25519", "-N", "a passphrase", "-a", "1", "-f", "key"]).run().unwrap();
    let text = fs::read_to_string(&path).unwrap();

    assert!(SigningKey::load_or_create(&path).err().unwrap().to_string().contains("it has a passphrase"));
    assert_eq!(fs::read_to_string(&path).unwrap(), text);
    assert!(matches!(SigningKey::load_or_create(Path::new(&text)), Err(Error::KeyInPlaceOfPath)));
}

#[test]
fn racing_first_uses_agree_on_one_private_key() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("home/key");
    let signers: Vec<_> = std::thread::scope(|scope| {
        let racers: Vec<_> =
            (0..16).map(|_| scope.spawn(|| SigningKey::load_or_create(&path).unwrap().signer())).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    });

    assert!(signers.iter().all(|signer| *signer == signers[0]));
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn a_strict_parser_reads_junit_with_hostile_text() {
    let text = "\x1b[31mżółć\x1b[0m\0 ]]\x01> <a b=\"&\"> \u{ffff}";
    let outcome = Outcome::Failed(text.to_owned());
    let cases = vec![Case { name: text.to_owned(), duration: Duration::ZERO, outcome, output: text.to_owned() }];
    let mut xml = Vec::new();
    junit::write(&[Suite { name: text.to_owned(), started: SystemTime::now(), cases }], &mut xml).unwrap();

    let read = "import sys, xml.etree.ElementTree as x; print(x.parse(sys.stdin.buffer).find('.//failure').text)";
    let failure = cmd!("python3", "-X", "utf8", "-c", read).stdin_bytes(xml).read().unwrap();
    assert_eq!(failure, "żółć ]]> <a b=\"&\"> \u{fffd}");
}
