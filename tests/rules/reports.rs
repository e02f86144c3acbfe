//! Every rule appears wherever the work is reported.

use super::*;

#[test]
fn the_summary_the_receipt_and_both_reports_list_each_rule_and_the_grade() {
    let world = broken_taxi();
    let flags = ["--junit", "../junit.xml", "--summary", "../summary.md"];
    let summary = judge(&world, &[("fares.py", FARES)], UNITTEST, &flags).assert_grade("checked").json();
    let receipt = world.read_json(summary["receipt"].as_str().unwrap());
    assert_eq!(receipt["predicate"]["grade"], "checked");
    assert_eq!(receipt["predicate"]["requests"][0]["rules"], summary["rules"]);

    let rules = summary["rules"].as_array().unwrap();
    assert_eq!(rules.len(), 14);
    let texts = [world.jeden(&["todo", "list"]).stdout, world.read("../junit.xml"), world.read("../summary.md")];
    for report in rules {
        let spell = |c: char| if c.is_uppercase() { format!(" {}", c.to_lowercase()) } else { c.to_string() };
        let title: String = report["rule"].as_str().unwrap().chars().map(spell).collect();
        assert_ne!(report["detail"], "", "{title} gives no reason");
        texts.iter().for_each(|text| assert_contains(text, &title));
    }
    texts.iter().for_each(|text| assert_contains(text, "checked"));
}

#[test]
fn nothing_is_called_reviewed_where_nobody_reviewed() {
    let world = taxi();
    let outcome = judge(&world, &[("notes.md", "Fares\n")], UNITTEST, &["--summary", "../summary.md"]);
    assert_eq!(outcome.assert_grade("untested").json()["assurance"], "reviewed");
    for text in [world.jeden(&["todo", "list"]).stdout, world.read("../summary.md")] {
        assert_contains(&text, "untested");
        assert_lacks(&text, "reviewed");
    }
}

#[test]
fn rules_after_a_refusal_say_that_they_were_left_out() {
    judge(&broken_taxi(), &[("notes.md", "Fares\n")], UNITTEST, &[])
        .assert_refused_by("checks", "test_fare")
        .assert_rule("negativeControl", "notApplied", "an earlier rule refused");
}
