//! A night's backlog, the morning after.

use super::browser::Browser;
use super::server::Server;
use crate::support::backlog::*;
use crate::support::*;

const NEW_SUM: &str = "sed -i 's/a + b/a + b + 1/' calc.py; sed -i 's/, 5)/, 6)/' test_calc.py";

/// One item lands, one needs an approval, and one gives up.
fn mixed_night(runs: Runs, flags: &[&str]) -> Night {
    let mut night = Night::new(runs);
    night.simple("easy", json!({})).item("sum", NEW_SUM, "grep -q '+ 1' calc.py", json!({"checks": [SUITE]}));
    night.item(
        "vague",
        r#"echo '{"action":"blocked","text":"Which <b>colour</b>?"}'"#,
        "test -e colour.txt",
        json!({}),
    );
    night.pass(flags).assert_code(exit::BLOCKED);
    night
}

#[test]
fn a_backlog_s_sessions_are_reviewed_and_steered_under_it() {
    let night = mixed_night(Runs::Here, &[]);
    let server = Server::start(&night, &[]);
    let mut page = Browser::open(&night, &server.url);
    page.expect_texts(".need", &["Decide on 2 items"]).expect_texts("aside .title", &["Backlog for night"]);
    page.expect_texts("main h1", &["1 of 3 items landed on night"]).expect_texts(".item h3", &["sum", "vague", "easy"]);
    page.expect("Which <b>colour</b>?").expect("jeden backlog retry --land night --answer");

    page.click("Review easy").expect("+easy").expect("passes now").expect_texts("main .card button", &[]);
    page.click("Its backlog").click("Review sum").expect("changed test").expect_no("Continue retained work");
    page.click("Approve test_calc.Calc.test_add").expect_texts(".approval .badge", &["approved"]);
    night.jeden(&["todo", "answer", "teal", "--session", item(&night.status(), "vague")["session"].as_str().unwrap()]);
    page.click("Its backlog").expect("(answered since)").expect_no("--answer");
    page.click("Cancel vague").click("Cancel vague").expect_texts(".need", &["Decide on 1 item"]);
    assert_eq!(item(&night.status(), "vague")["status"], "cancelled");

    assert_eq!(item(&night.retry(&["sum"]), "sum")["status"], "complete");
    page.expect("2 of 3 items landed").expect_texts("aside h4", &["Backlogs"]);
}

#[test]
#[ignore = "needs the temporal command"]
fn a_backlog_on_temporal_is_shown_and_a_lost_remote_holds_up_nothing_else() {
    let night = mixed_night(Runs::OnTemporal, &[]);
    let server = Server::start(&night, &[]);
    let mut page = Browser::open(&night, &format!("{}#cost", server.url));
    page.click("Tasks").click("Backlog for night").expect("1 of 3 items landed on night");
    page.click("Cancel vague").click("Cancel vague").expect("the operator cancelled it");

    night.sh("mv ../origin.git ../elsewhere.git").assert_ok();
    page.click("Read the remote again").expect("This backlog cannot be shown").click("Settings").expect("Contracts");
}

#[test]
fn the_file_of_a_backlog_leads_with_what_is_open_and_has_each_item_s_work() {
    let night = mixed_night(Runs::Here, &["--html", "../night.html"]);
    let mut file = Browser::open(&night, &format!("file://{}", night.path("../night.html").display()));
    file.expect_texts("main > .card > .line h2", &["sum", "vague", "easy"]).expect("Which <b>colour</b>?");
    file.evaluate("document.querySelectorAll('main > .card > details').forEach(part => part.open = true)");
    file.expect("+easy").expect("passes now").expect("--may-change test_calc.Calc.test_add").expect("changed test");
}
