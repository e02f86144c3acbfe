//! What holds for every way of calling git.

use std::env;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use jeden_process::Error;
use jeden_process::git::Git;

fn git(folder: &Path) -> Git {
    let path = env::var("PATH").unwrap_or_default();
    Git::new([("PATH", &*path), ("GIT_DIR", "/elsewhere")]).cwd(folder)
}

#[test]
fn neither_a_hook_nor_an_inherited_place_has_a_say() {
    let folder = tempfile::tempdir().unwrap();
    let git = || git(folder.path()).settings(&["user.name=Some One's", "user.email=one@example.com"]);
    assert!(git().run(&["init", "-q"]).unwrap().success());
    assert_eq!(git().run(&["rev-parse", "--git-dir"]).unwrap().stdout.text(), ".git\n");

    let hook = folder.path().join(".git/hooks/pre-commit");
    std::fs::create_dir_all(hook.parent().unwrap()).unwrap();
    std::fs::write(&hook, "#!/bin/sh\nexit 1\n").unwrap();
    std::fs::set_permissions(&hook, PermissionsExt::from_mode(0o755)).unwrap();
    assert!(git().run(&["commit", "--allow-empty", "-m", "one"]).unwrap().success());
    let script = r#"git commit -q --allow-empty -m "$1" && git log -1 --format='%an: %s'"#;
    let output = git().run_script_by(script, "and two".as_ref(), |command| command.run(&|| false)).unwrap();
    assert_eq!(output.stdout.text(), "Some One's: and two\n");
}

#[test]
fn a_query_fails_to_start_as_any_other_call_does() {
    let folder = tempfile::tempdir().unwrap();
    for call in ["rev-parse", "status"] {
        assert!(matches!(git(&folder.path().join("gone")).run(&[call]), Err(Error::Folder { .. })), "{call}");
        assert!(matches!(Git::new([("PATH", folder.path())]).run(&[call]), Err(Error::Start { .. })), "{call}");
    }
}
