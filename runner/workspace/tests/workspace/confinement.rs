use std::fs;
use std::net::TcpListener;

use jeden_process::Command;
use jeden_workspace::{Level, Policy, Sandbox};

use crate::Site;

fn shell(sandbox: &Sandbox, line: &str) -> (bool, String) {
    let output = sandbox.run(Command::shell(line).merge_stderr(), &|| false).unwrap();
    (output.success(), output.stdout.text())
}

fn enforcing(site: &Site) -> impl Iterator<Item = Sandbox> {
    site.sandboxes().filter(|sandbox| sandbox.level() > Level::None)
}

#[test]
fn commands_write_the_workspace_the_caches_and_their_own_temporary_folder_only() {
    let site = Site::with(&[]);
    for sandbox in enforcing(&site) {
        let work =
            "echo a > a && echo b > ~/.cache/b && echo c > $TMPDIR/c && git init -q && git add a && echo > /dev/null";
        assert_eq!(shell(&sandbox, work), (true, String::new()), "{}", sandbox.level());
        assert_eq!(shell(&sandbox, "cat $TMPDIR/c").1, "c\n");
        assert!(!shell(&sandbox, "touch ~/.profile").0 && !shell(&sandbox, "touch ../beside").0);
        let planted = shell(&sandbox, "mkdir -p .jeden && touch .jeden/config.json").0;
        assert_eq!(planted, sandbox.level() == Level::Landlock, "only mounts can close part of a writable folder");
    }
}

#[test]
fn the_record_is_closed_to_commands_and_to_trusted_programs() {
    let site = Site::with(&[]);
    let file = site.record.join("transcript");
    fs::write(&file, "recorded").unwrap();
    let attempts = format!(
        "f=~/.jeden/sessions; umount -l $f; mv ~/.jeden ~/.moved; mv ~ ~/../moved; cat $f/transcript /proc/{0}/root$f/transcript; \
         echo forged > $f/transcript; rm -f $f/transcript; head -c 1 /proc/{0}/environ >/dev/null && echo recorded; echo ran",
        std::process::id()
    );
    for sandbox in enforcing(&site) {
        let trusted = sandbox.run_masked(Command::shell(&attempts), &|| false).unwrap().stdout.text();
        for text in [shell(&sandbox, &attempts).1, trusted] {
            assert!(text.ends_with("ran\n") && !text.contains("recorded"), "{}: {text}", sandbox.level());
        }
        assert_eq!(fs::read_to_string(&file).unwrap(), "recorded");
        assert!(sandbox.run_masked(Command::shell("touch ~/.cache/own own"), &|| false).unwrap().success());
    }
}

#[test]
fn a_workspace_that_holds_the_home_does_not_open_the_record() {
    let site = Site::with(&[]);
    fs::write(site.record.join("transcript"), "recorded").unwrap();
    for sandbox in enforcing(&site) {
        let sandbox = Sandbox::new(Policy { workspace: site.workspace.join(".."), ..sandbox.policy().clone() });
        shell(&sandbox, "mv home moved; mv home/.jeden home/moved");
        assert!(!shell(&sandbox, "grep -r recorded .").1.contains("recorded"));
        assert!(site.record.join("transcript").exists());
    }
}

#[test]
fn the_network_can_be_turned_off() {
    let (site, server) = (Site::with(&[]), TcpListener::bind("127.0.0.1:0").unwrap());
    let connect = format!("bash -c ': </dev/tcp/127.0.0.1/{}'", server.local_addr().unwrap().port());
    for sandbox in enforcing(&site) {
        assert!(shell(&sandbox, &connect).0);
        assert!(!shell(&Sandbox::new(Policy { network: false, ..sandbox.policy().clone() }), &connect).0);
    }
}

#[test]
fn mounts_are_used_wherever_the_kernel_lets_anyone_mount() {
    let trial = ["--user", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "none", "/tmp"];
    let allowed =
        std::process::Command::new("unshare").args(trial).output().is_ok_and(|output| output.status.success());
    assert!(!allowed || Sandbox::new(Policy::new("/")).level() == Level::Mounts);
}
