use std::os::unix::fs::symlink;

use crate::support::*;

#[test]
fn context_files_reach_the_model_from_the_most_general_to_the_nearest() {
    let world = World::new();
    world.git_init();
    let names = ["JEDEN.md", "AGENTS.md", "CLAUDE.md", "RULES.md", ".jeden/instructions.md", ".jeden/context.md"];
    let mut paths = vec![world.home.join(".jeden/instructions.md"), world.home.join(".jeden/context.md")];
    paths.extend(names.map(|name| world.path(name)));
    paths.extend(names.map(|name| world.path("app").join(name)));
    for (number, path) in paths.iter().enumerate() {
        world.given(path, format!("\u{feff}rule {number}{}ends\r\n", ["\r\n", "\r"][number % 2]));
    }
    world.given(world.root.join("AGENTS.md"), "above the repository").given("other/AGENTS.md", "beside the workspace");
    world.script(&question("It is answered"), []).pursue(&["--cwd", "app"]).assert_complete();

    let system = world.endpoint.last("execution").system();
    let places: Vec<_> =
        (0..paths.len()).map(|number| system.find(&format!(":\nrule {number}\nends")).unwrap()).collect();
    assert!(places.is_sorted(), "{system}");
    assert_lacks(&system, "above the repository");
    assert_lacks(&system, "beside the workspace");
}

#[test]
fn a_huge_file_is_cut_and_crowds_out_no_other() {
    let world = World::new();
    world
        .given("JEDEN.md", "ż".repeat(500_000))
        .given("RULES.md", "Tabs, always.")
        .set("JEDEN_CONTEXT_MAX_BYTES", "1000");
    let shown = world.jeden(&["run", "/prompt"]).assert_ok().assert_says("JEDEN.md was cut to 986 bytes");
    assert_contains(&shown.stdout, "Tabs, always.");
    assert_eq!(shown.stdout.matches('ż').count(), 493);
}

#[test]
fn a_link_is_read_once_and_never_out_of_the_workspace() {
    let world = World::new();
    world.given("AGENTS.md", "Shared rules.").given(world.root.join("diary.md"), "Private words.");
    symlink("AGENTS.md", world.path("CLAUDE.md")).unwrap();
    symlink("../diary.md", world.path("RULES.md")).unwrap();
    let shown = world.jeden(&["run", "/prompt"]).assert_ok().assert_says("RULES.md was skipped");
    assert_eq!(shown.stdout.matches("Shared rules.").count(), 1);
    assert_lacks(&shown.stdout, "Private words.");
}

#[test]
fn a_link_never_shows_the_executor_a_hidden_check() {
    let world = World::new();
    world.given("secret/check.sh", "true # the hidden words");
    symlink("secret/check.sh", world.path("AGENTS.md")).unwrap();
    world.script(&question("It is answered"), []);
    world.pursue(&["--hidden-dir", "secret", "--hidden-check", "sh check.sh"]).assert_says("AGENTS.md was skipped");
    assert_lacks(&world.endpoint.last("execution").raw, "the hidden words");
}
