use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::user_file;
use crate::support::*;

#[test]
fn adoption_stores_the_canonical_path_and_nothing_else() {
    let world = World::new();
    world.given("repository/a.txt", "a").script(&question("It is answered"), []);
    world.pursue(&["--cwd", "repository"]).assert_complete();
    world.pursue(&[]).assert_complete();
    world.given(world.session_root().join("broken/state.json"), "{");
    symlink("repository", world.path("link")).unwrap();
    let (repository, tree) = (world.path("repository"), || world.sh("find repository -printf '%p %s %T@\n'").stdout);
    let before = tree();

    assert_eq!(world.jeden(&["workspace", "status", "--json"]).assert_ok().json()["status"], "not_adopted");
    world.sh(r#"jeden workspace discover "$PWD/repository""#).assert_ok().assert_says("1 accepted, 1 rejected");
    assert!(!world.exists(user_file(&world)));
    world.sh(r#"jeden workspace adopt "$PWD/link""#).assert_ok().assert_says("adopted");
    assert_eq!(world.read_json(user_file(&world)), json!({"workspace": {"defaultPath": repository}}));
    world.sh("jeden workspace status").assert_ok().assert_says(repository.to_str().unwrap());

    let again = world.jeden(&["workspace", "adopt", "repository", "--json"]).assert_ok().json();
    assert_eq!((&again["status"], &again["sessions"]), (&json!("unchanged"), &json!({"accepted": 1, "rejected": 1})));
    world.jeden(&["run", "/setup workspace link"]).assert_ok().assert_says("unchanged");
    assert_eq!(tree(), before);

    fs::remove_dir_all(&repository).unwrap();
    world.jeden(&["workspace", "status"]).assert_code(exit::USAGE).assert_says(repository.to_str().unwrap());
}

#[test]
fn a_bad_folder_is_refused_before_anything_changes() {
    let world = World::new();
    world.given("good/a.txt", "a").given("bad/.jeden/config.json", "{\n  nonsense");
    for (path, cause) in [
        ("good/../good", "`..`"),
        ("missing", "existing folder"),
        ("good/a.txt", "existing folder"),
        ("bad", "config.json:2:3"),
    ] {
        for action in ["discover", "adopt"] {
            world.jeden(&["workspace", action, path]).assert_code(exit::USAGE).assert_says(cause);
        }
    }
    assert!(!world.exists(user_file(&world)));
}

#[test]
fn the_adopted_workspace_serves_only_where_there_is_no_project() {
    let world = World::new();
    world.given("repository/AGENTS.md", "Adopted rules.").given("AGENTS.md", "Local rules.");
    world.jeden(&["workspace", "adopt", "repository"]).assert_ok();
    world.sh("cd && jeden run /prompt").assert_ok().assert_says("Adopted rules.");
    assert_lacks(world.jeden(&["run", "/prompt"]).assert_says("Local rules.").stdout, "Adopted rules.");
}
