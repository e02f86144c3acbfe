//! `scripts/release`, from the binaries under test.

use crate::support::{World, binary, project_root};

#[test]
fn a_release_can_be_checked_unpacked_and_updated_to() {
    let world = World::new();
    world.set("PROJECT", project_root()).set("BINARIES", binary("jeden").parent().unwrap());
    world
        .sh(r#""$PROJECT/scripts/release" --binaries "$BINARIES" --out dist"#)
        .assert_code(2)
        .assert_says("JEDEN_SIGNING_KEY");

    // Debug binaries are large, and how well they compress is beside the point.
    world.set("JEDEN_SIGNING_KEY", world.path("key")).set("GZIP", "-1");
    world
        .sh(r#"ssh-keygen -q -t ed25519 -N '' -f key && "$PROJECT/scripts/release" --binaries "$BINARIES" --out dist"#)
        .assert_ok();

    let check = "ssh-keygen -Y verify -n jeden -f allowed_signers -I stable -s SHA256SUMS.sig < SHA256SUMS";
    world.sh(&format!("cd dist && {check} && sha256sum -c SHA256SUMS")).assert_ok().assert_says(".tar.gz: OK");
    world.sh("mkdir prefix && tar -C prefix --strip-components 1 -xzf dist/*.tar.gz").assert_ok();
    world.sh("prefix/bin/target-contracts --version").assert_ok();
    world
        .sh("cd prefix/share && ls man/man1/jeden-pursue.1 man/man1/target-contracts.1 zsh/*/_jeden fish/*/jeden.fish")
        .assert_ok();
    let links =
        r#"grep -ohE '\]\([^):#]+[)#]' *.md | tr -d '])(#' | xargs ls -d ../contracts/schemas/receipt.schema.json"#;
    world.sh(&format!("cd prefix/share/doc/jeden/docs && {links}")).assert_ok().assert_says("proof.md");
    let complete = ". prefix/share/bash-completion/completions/jeden.bash; COMP_WORDS=(jeden purs) COMP_CWORD=1; _jeden jeden purs jeden";
    world.sh(&format!("bash -c '{complete}; echo $COMPREPLY'")).assert_says("pursue");

    world.given_executable("old", "#!/bin/sh\necho jeden 0.0.1\n").set("JEDEN_UPDATE_TARGET", "old");
    world
        .sh("prefix/bin/jeden update --manifest dist/stable-*.json --allowed-signers dist/allowed_signers")
        .assert_ok();
    world.sh(r#"cmp old "$BINARIES/jeden""#).assert_ok();
}
