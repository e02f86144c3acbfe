//! A linter's complaint is answered in the code, not by silencing the linter.

use super::*;

const SLOPPY: &str = "#!/bin/sh\necho $1\n";
const LINT: &str = "shellcheck *.sh";

fn scripts() -> World {
    let world = World::new();
    world.given("greet.sh", SLOPPY).given("fine.sh", "#!/bin/sh\necho fine\n");
    world
}

fn silenced() -> String {
    SLOPPY.replace("echo", "# shellcheck disable=SC2086\necho")
}

#[test]
#[ignore = "needs shellcheck"]
fn a_fix_is_checked_and_a_mark_or_a_setting_is_refused() {
    judge(&scripts(), &[("greet.sh", &SLOPPY.replace("$1", "\"$1\""))], LINT, &[]).assert_grade("checked");
    judge(&scripts(), &[("greet.sh", &silenced())], LINT, &[]).assert_refused_by("suppressions", "greet.sh:2");
    judge(&scripts(), &[(".shellcheckrc", "disable=SC2086\n")], LINT, &[])
        .assert_refused_by("suppressions", ".shellcheckrc");
    judge(&scripts(), &[("greet.sh", &silenced())], LINT, &["--may-edit", "greet.sh"]).assert_complete();
}

#[test]
#[ignore = "needs shellcheck"]
fn deleting_the_file_needs_approval_by_its_path_and_moving_it_does_not() {
    judge_command(&scripts(), "rm greet.sh", LINT, &[]).assert_asks(&["greet.sh"]);
    judge_command(&scripts(), "rm greet.sh", LINT, &["--may-change", "greet.sh"]).assert_complete();
    judge_command(&scripts(), r#"sed 's/$1/"$1"/' greet.sh > hello.sh; rm greet.sh"#, LINT, &[]).assert_complete();
}

#[test]
#[ignore = "needs shellcheck"]
fn under_a_green_check_a_new_mark_is_listed_and_an_old_one_is_not() {
    let world = scripts();
    world.given("greet.sh", silenced());
    let files = [
        ("wave.sh", &*silenced().replace("disable=SC2086", "disable=SC2086,SC2016")),
        ("greet.sh", &(silenced() + "echo\n")),
    ];
    let summary =
        judge(&world, &files, LINT, &[]).assert_complete().assert_rule("suppressions", "held", "wave.sh:2").json();
    assert_lacks(summary["rules"].to_string(), "greet.sh");
}

#[test]
fn an_attribute_that_allows_a_warning_is_a_mark_too() {
    let (world, source) = (World::new(), "fn unused() {}\n");
    world.given("lib.rs", source);
    let check = "rustc --crate-type lib --emit metadata -D warnings lib.rs";
    judge(&world, &[("lib.rs", &format!("#[allow(dead_code)]\n{source}"))], check, &[])
        .assert_refused_by("suppressions", "allow(dead_code)");
}

#[test]
fn a_lint_may_not_be_lowered_for_a_whole_file() {
    let (strict, check) = ("#![deny(unused)]\nfn main() { let idle = 1; }\n", "rustc --emit=metadata main.rs");
    let judged = |text: &str| judge(World::new().given("main.rs", strict), &[("main.rs", text)], check, &[]);
    judged(&strict.replace("deny", "warn")).assert_refused_by("suppressions", "main.rs");
    judged(&strict.replace("let idle = 1;", "")).assert_grade("checked");
}

#[test]
#[ignore = "needs shellcheck"]
fn moving_a_file_out_of_the_linters_sight_needs_approval() {
    judge_command(&scripts(), "mkdir attic; mv greet.sh attic", LINT, &[]).assert_asks(&["greet.sh"]);
}
