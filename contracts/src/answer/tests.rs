use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;
use crate::terms::Exam;

fn refusal<A: Answer + std::fmt::Debug>(text: &str, spent_budget: Option<u32>) -> String {
    read::<A>(text, spent_budget).unwrap_err().to_string()
}

#[test]
fn wrappings_cost_nothing() {
    let answer = r#"{"action": "final", "text": "a } and </think>"}"#;
    for text in [
        answer.to_owned(),
        format!("\u{feff}{answer}\r\n"),
        format!("Here it is:\n```json\n{answer}\n```\nAnything else?"),
        format!("<think>{{\"action\": \"blocked\", \"text\": \"draft\"}}</think>{answer}"),
        format!("I left {{\"debug\": ...}}, {{braces}} and {{\"a\": 1}} alone. {answer} {answer}"),
        format!("Say {{\"action\": \"message\"}}?\n</think>\n{answer}"),
    ] {
        assert_eq!(read(&text, None), Ok(Action::Final { text: "a } and </think>".into(), report: None }), "{text}");
    }
}

#[test]
fn a_refusal_says_what_happened_to_the_answer() {
    for (text, budget, expected) in [
        ("", None, "is empty"),
        ("All done!", None, "is prose, not the JSON object that was asked for"),
        ("<think>Let me", Some(9), "is empty; the answer was cut off by the output budget of 9 tokens"),
        (
            r#"{"action":"final","text":"Do"#,
            Some(48),
            "stopped mid-JSON after 28 bytes: a JSON string is never closed; \
             the answer was cut off by the output budget of 48 tokens",
        ),
        (r#"{"action":"final","x":[1,"#, None, "stopped mid-JSON after 25 bytes: a JSON array is never closed"),
        (r#"{"action":"final",}"#, None, "stops being JSON after 19 bytes: trailing comma"),
        (r#"{"action":"final"} {"action":"message"}"#, None, "holds 2 different JSON objects where one was asked for"),
        (r#"{"action":"blocked"}"#, None, r#"has the wrong shape: the object lacks "text""#),
        (
            r#"{"action":"finish"}"#,
            None,
            r#"has the wrong shape: `/action` must be one of "final", "blocked", "message", "tool""#,
        ),
    ] {
        assert_eq!(refusal::<Action>(text, budget), format!("model answer {expected}"));
    }
    assert_eq!(
        refusal::<Plan>(r#"{"tasks":"none"}"#, None),
        r#"model answer has the wrong shape: `/tasks` is not of type "array""#
    );
}

#[test]
fn what_must_be_filled_is_refused_when_empty() {
    let part = json!({"status": "done", "explanation": ""});
    let report = Value::from_iter(DeliveryReport::PARTS.map(|name| (name, part.clone())));
    for (refusal, place) in [
        (refusal::<Plan>(r#"{"tasks":[]}"#, None), "`/tasks`"),
        (refusal::<Exam>(r#"{"files":[],"command":"x"}"#, None), "`/files`"),
        (refusal::<Exam>(r#"{"files":[{"path":"a","content":""}],"command":""}"#, None), "`/command`"),
        (refusal::<DeliveryReport>(&report.to_string(), None), "/explanation`"),
    ] {
        assert!(refusal.contains("has the wrong shape") && refusal.contains(place), "{refusal}");
    }
}

#[test]
fn a_part_of_a_broken_answer_is_not_the_answer() {
    let text = r#"{"tasks": [oops], "nested": {"tasks": [{"text": "x"}]}}"#;
    assert!(read::<Plan>(text, None).unwrap_err().excerpt.contains("oops"));
}

#[test]
fn what_is_missing_is_read_the_strict_way() {
    let plan: Plan =
        read(r#"{"tasks":[{"text":"x","kind":null,"criteria":[{"text":"y","check":{}}]}]}"#, None).unwrap();
    assert_eq!((plan.tasks[0].kind, plan.tasks[0].criteria[0].check(), plan.exam), (TaskKind::Work, None, false));

    let review: Review = read(r#"{"tasks":[{"criteria":[{}]}],"requests":[{}]}"#, None).unwrap();
    assert_eq!(review.tasks[0].status, Verdict::Continue);
    assert!(!review.tasks[0].criteria[0].satisfied && !review.requests[0].covered);
}

#[test]
fn every_spelling_of_an_id_is_the_same_id() {
    for (key, id) in [("taskId", json!("t1")), ("task_id", json!("T1")), ("task", json!(1)), ("id", json!(" t1"))] {
        let review: Review = read(&json!({"tasks": [{key: id, "confidence": 0.9}]}).to_string(), None).unwrap();
        assert_eq!(review.tasks[0].task_id, "t1");
    }
}

#[test]
fn an_inspection_may_ask_for_a_tool() {
    let turn = read_inspection::<Review>(r#"{"action":"tool","tool":"list_dir"}"#, None);
    assert_eq!(turn, Ok(Inspection::Tool { tool: "list_dir".into(), input: json!({}) }));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 128, ..ProptestConfig::default() })]

    #[test]
    fn no_text_makes_the_reader_panic(text in r#"([{}\[\]":,\\é\n ]|"action"|"tasks"|<think>|</think>|1){0,40}"#) {
        let _ = read::<Action>(&text, None);
        let _ = read_inspection::<Review>(&text, Some(1));
        TextStream::default().push(&text);
    }

    #[test]
    fn no_prefix_of_an_answer_is_an_answer(text in any::<String>(), cut in any::<prop::sample::Index>()) {
        let whole = json!({"action": "final", "inner": {"action": "final"}, "text": text}).to_string();
        prop_assert_eq!(read(&whole, None), Ok(Action::Final { text, report: None }));
        let prefix = &whole[..whole.floor_char_boundary(cut.index(whole.len()))];
        prop_assert!(read::<Action>(prefix, Some(1)).unwrap_err().cut_off);
    }

    #[test]
    fn streamed_text_is_the_text_wherever_the_pieces_break(text in any::<String>(), size in 1..9_usize) {
        let answer = json!({"report": {"text": "no"}, "text": text.clone() + "😀", "action": "text"});
        let characters: Vec<char> = answer.to_string().replace('😀', r"\ud83d\ude00").chars().collect();
        let mut stream = TextStream::default();
        let shown: String = characters.chunks(size).map(|piece| stream.push(&String::from_iter(piece))).collect();
        prop_assert_eq!(shown, text + "😀");
    }
}
