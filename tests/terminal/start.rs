//! What is said before the first line.

use super::*;

#[test]
fn bad_settings_are_told_at_once_and_can_be_mended_in_the_conversation() {
    let world = World::new();
    world.configure(&json!({"billing": {"providerId": "alone"}}));
    Terminal::start(&world, &[], 100).expect("the billing target is incomplete").ready();
    piped(&world, &[], "").assert_code(exit::USAGE).assert_says("the billing target is incomplete");
    piped(&world, &[], "/settings reset billing.providerId\n").assert_ok();

    world.given(".jeden/config.json", "{");
    Terminal::start(&world, &[], 200).expect("config.json").ready();
}

#[test]
fn help_lists_report_flags_only_where_they_are_taken() {
    let world = World::new();
    for (command, takes_them) in [(&[][..], false), (&["acp"], false), (&["run"], true), (&["todo", "continue"], true)]
    {
        let help = world.jeden(&[command, &["--help"]].concat()).assert_ok().stdout;
        for word in ["--junit", "--summary", "Reports:"] {
            assert_eq!(help.contains(word), takes_them, "{command:?} {word}");
        }
    }
    world.jeden(&["acp", "--junit", "report.xml"]).assert_code(exit::USAGE).assert_says("a report describes one run");
}
