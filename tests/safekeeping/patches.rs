//! `jeden diff | git apply`

use super::*;

/// The checkout ends up as the worktree is, and goes back again.
#[track_caller]
fn assert_applies(before: &str, change: &str) {
    let world = project();
    world.sh(before).assert_ok();
    world.git_init();
    let original = tree(&world, ".");
    let worktree = work(&world, change, &["--isolate"]).json()["isolation"]["worktree"].as_str().unwrap().to_owned();
    world.sh("jeden diff > ../patch && git apply ../patch").assert_ok();
    assert_eq!(tree(&world, "."), tree(&world, &worktree));
    if !change.contains("ln -s") {
        world.sh("git apply --reverse ../patch").assert_ok();
        assert_eq!(tree(&world, "."), original);
    }
}

const BINARIES: &str = "head -c 3000 /dev/urandom > changed; printf '\\0' | tee -a changed gone; echo text > was-text";
const BINARY_WORK: &str = "printf 'a\\0' | tee -a changed was-text 'new one'; rm gone; chmod +x changed";

#[test]
fn binary_files_apply() {
    assert_applies(BINARIES, BINARY_WORK);
}

#[test]
fn binary_files_apply_in_a_sha256_repository() {
    assert_applies(&format!("git init -q -b main --object-format=sha256; {BINARIES}"), BINARY_WORK);
}

#[test]
fn long_and_odd_texts_apply() {
    let before = r"yes $(seq 400) | head -c 9M > long; printf 'a\rb\r' > mac; printf 'a\r\nb' > dos; touch empty";
    let change = r#"echo more >> long; printf 'c\r' >> mac; printf '\r\n' >> dos; rm empty
                    touch blank; echo x > "$(printf 'tab\tand "\351')""#;
    assert_applies(before, change);
}

#[test]
fn a_file_too_large_for_the_store_applies() {
    assert_applies("truncate -s 65M large", "echo x >> large");
}

#[test]
fn files_links_and_folders_change_places() {
    let before = "echo a > file; ln -s file link; ln -s file moved; mkdir folder; echo b > folder/inner; echo c > flat";
    let change = "rm -r file link moved folder flat; ln -s notes.txt file; echo d > link; ln -s state.txt moved
                  echo e > folder; mkdir flat; echo f > flat/inner";
    assert_applies(before, change);
}

#[test]
fn files_that_git_converts_apply() {
    let before = r#"git init -q -b main; git config filter.rot.clean 'tr a-z b-za'; git config filter.rot.smudge 'tr b-za a-z'
        printf '*.rot filter=rot\n*.crlf text eol=crlf\n*.wide working-tree-encoding=UTF-16LE\n' > .gitattributes
        echo hello > old.rot; printf 'a\r\n' > old.crlf; printf 'a\0\n\0' > old.wide"#;
    let change = r"echo world | tee -a old.rot new.rot; printf 'b\r\n' | tee -a old.crlf new.crlf
                   printf 'b\0\n\0' | tee -a old.wide new.wide";
    assert_applies(before, change);
}

#[test]
fn a_patch_that_lacks_a_file_says_so_and_fails() {
    let world = project();
    world.sh("truncate -s 65M large").assert_ok();
    work(&world, "rm large", &[]);
    world.jeden(&["diff"]).assert_code(exit::FAILED).assert_says("too large to keep a copy of: deleted large");
}
