//! `--html`: the page's view as one file.

use super::MARKUP;
use super::browser::Browser;
use super::server::Server;
use super::work::*;
use crate::support::*;

const FILE: &str = "../output/report.html";

/// All the text of the evidence, folded or not, without the page's controls and without spaces.
const EVIDENCE: &str =
    "[...document.querySelectorAll('.status, .facts, .approval .diff, article, .places')].map(part => {
    const copy = part.cloneNode(true);
    copy.querySelectorAll('button').forEach(button => button.remove());
    return copy.textContent.replace(/\\s/g, '');
})";

fn address(world: &World) -> String {
    format!("file://{}", world.path(FILE).display())
}

#[test]
fn the_file_shows_what_the_page_shows_and_can_do_nothing() {
    let marked_up = format!("{MEND}; echo \"{MARKUP}\" > note.txt");
    for (world, executor, shown) in
        [(broken_taxi(), marked_up.as_str(), "no check notices this"), (taxi(FARES), NEW_RATES, "changed test")]
    {
        by_executor(&world, executor, UNITTEST, &["--isolate", "--html", FILE]);
        let server = Server::start(&world, &[]);
        let mut page = Browser::open(&world, &server.url);
        let live = page.expect(shown).evaluate(EVIDENCE);
        assert_eq!(page.visit(&address(&world)).expect(shown).evaluate(EVIDENCE), live);
        assert_eq!(page.evaluate("document.querySelectorAll('script, img, link, a, button, form').length"), 0);
        page.on_a_phone().until("document.documentElement.scrollWidth <= 360");
    }
}

#[test]
fn the_file_has_no_secret_and_only_the_result_of_a_hidden_check_or_the_exam() {
    let world = broken_taxi();
    world.set("DEPLOY_TOKEN", "made<up>0f93ab71").given("../hidden/oracle.sh", "echo ORACLE-SAYS; exit 1\n");
    let exam = json!({"files": [{"path": "exam_zebra.sh", "content": "echo ZEBRA-SAYS; exit 1"}], "command": "sh exam_zebra.sh"});
    world.script(&plan(["The fare is right"]), [write("token.txt", "made<up>0f93ab71\n"), shell(MEND)]);
    world.endpoint.script("exam", [say(exam)]);
    let hidden = ["--hidden-check", "sh oracle.sh", "--hidden-dir", "../hidden", "--exam"];
    let flags = ["--allow-write", "--allow-command", "--check", UNITTEST, "--max-rounds", "1", "--html", FILE];
    let recorded = world.pursue(&[&hidden[..], &flags].concat()).assert_open().transcript();

    let file = world.read(FILE);
    for piece in ["oracle.sh", "ORACLE-SAYS", "exam_zebra", "ZEBRA-SAYS", "0f93ab71"] {
        assert_contains(&recorded, piece);
        assert_lacks(&file, piece);
    }
    for piece in ["a hidden check", "the exam", "Latest run: failed", "+[REDACTED]", "Good day"] {
        assert_contains(&file, piece);
    }

    world.pursue(&["--hidden-check", "no-such-oracle", "--html", FILE]).assert_code(exit::USAGE);
    assert_contains(world.read(FILE), "hidden check c1 cannot start");
    assert_lacks(world.read(FILE), "no-such-oracle");
}

#[test]
fn every_command_with_reports_writes_it_however_it_ends() {
    let world = broken_taxi();
    let written = |arguments: &[&str], code| {
        world.jeden(&[arguments, &["--html", "report.html"]].concat()).assert_code(code);
        world.read("report.html")
    };
    assert_contains(written(&["pursue", "--contract", "missing.yml"], exit::USAGE), "missing.yml");

    let session = asking(&world);
    world.endpoint.script("execution", [call("ask_user", json!({"question": "Still there?"}))]);
    assert_contains(written(&["todo", "continue"], exit::BLOCKED), "Still there?");
    assert_contains(written(&["resume", &session], exit::BLOCKED), "Still there?");
    assert_contains(written(&["run", "Say hello"], exit::BLOCKED), "Say hello");

    world.sh(MEND).assert_ok();
    let proved = written(&["prove", "--check", UNITTEST], exit::COMPLETE);
    assert_contains(&proved, ">proved<");
    assert_contains(&proved, "+    return stops * 3");
    assert_lacks(&proved, "report.html");
    world.jeden(&["verify"]).assert_ok();
    world.jeden(&["stats", "--serve", "--html", "report.html"]).assert_code(exit::USAGE);
}
