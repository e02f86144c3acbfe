//! `jeden rpc` and `--events`

use super::*;

struct Rpc {
    process: Running,
    calls: u64,
}

impl Rpc {
    fn start(world: &World) -> Self {
        Self { process: world.spawn(&["rpc"]), calls: 0 }
    }

    fn send(&mut self, method: &str, params: Value) -> u64 {
        self.calls += 1;
        self.process.send(&format!("{}\n", json!({"id": self.calls, "method": method, "params": params})));
        self.calls
    }

    fn reply(&self, id: u64) -> Value {
        wait_for_frame(&self.process, |frame| frame["id"] == id)
    }

    #[track_caller]
    fn result(&self, id: u64) -> Value {
        let reply = self.reply(id);
        reply.get("result").unwrap_or_else(|| panic!("{reply}")).clone()
    }

    #[track_caller]
    fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.result(id)
    }

    fn refusal(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.reply(id)["error"]["code"].clone()
    }

    fn session(&mut self, options: Value) -> Value {
        self.call("session/new", options)["sessionId"].clone()
    }

    fn notice(&self, method: &str) -> Value {
        wait_for_frame(&self.process, |frame| frame["method"] == method)["params"].clone()
    }

    fn kinds(&self) -> Vec<Value> {
        let frames = json_lines(&self.process.stdout());
        frames.iter().filter_map(|frame| frame["params"].get("kind").cloned()).collect()
    }
}

#[test]
fn a_piped_call_is_answered_before_the_end() {
    let world = World::new();
    let search = format!("{}:{}", binary("jeden").parent().unwrap().display(), std::env::var("PATH").unwrap());
    world.set("PATH", search).unset("OPENAI_BASE_URL");
    let line = "printf '%s\n' '{\"id\":1,\"method\":\"config/contracts/get\",\"params\":{}}' | jeden rpc";
    let frames = json_lines(&world.sh(line).assert_ok().stdout);

    assert_eq!((&frames[0]["type"], &frames[0]["protocol"]), (&json!("ready"), &json!("jeden-rpc")));
    assert_eq!(frames[1]["result"]["communicationSource"], "default");
    assert_eq!(frames[1]["result"]["taskContract"]["requirements"][6]["id"], "delivery");
}

#[test]
fn the_committed_schema_is_current() {
    let world = World::new();
    let committed = world.read(project_root().join("contracts/schemas/rpc.schema.json"));
    assert!(world.jeden(&["rpc", "--schema"]).assert_ok().stdout == committed, "npm run schemas");
}

#[test]
fn bad_lines_are_refused_and_the_next_is_served() {
    let world = World::new();
    let mut rpc = Rpc::start(&world);
    rpc.process.send(&format!("{{oops\n[1]\n\r\n{}\n", "x".repeat(2 << 20)));
    assert_eq!(rpc.refusal("nothing", json!({})), "method_not_found");
    assert_eq!(rpc.refusal("session/new", json!({"maxSteps": 0})), "invalid_params");
    assert_eq!(rpc.refusal("session/new", json!({"cwd": "missing"})), "session_error");
    assert_eq!(rpc.refusal("session/status", json!({"sessionId": "x"})), "unknown_session");
    assert_eq!(
        rpc.refusal("session/pursue", json!({"sessionId": "x", "objective": "x", "check": "x"})),
        "invalid_params"
    );
    assert_eq!(rpc.refusal("config/contracts/set", json!({"communication": "x"})), "invalid_params");
    assert_eq!(rpc.call("shutdown", json!({})), json!({"shuttingDown": true}));

    let frames = json_lines(&rpc.process.wait().assert_ok().stdout);
    let codes: Vec<_> = frames[1..4].iter().map(|frame| &frame["error"]["code"]).collect();
    assert_eq!(codes, ["malformed_json", "malformed_frame", "malformed_frame"]);
}

#[test]
fn a_misspelt_option_is_refused_and_nothing_starts() {
    let world = World::new();
    let mut rpc = Rpc::start(&world);
    let session = rpc.session(json!({"options": null}));
    for (method, params) in [
        ("session/new", json!({"maxcost": 1})),
        ("session/new", json!({"options": {"noNetwrok": true}})),
        ("session/open", json!({"session": session, "max_steps": 1})),
        ("session/prompt", json!({"sessionId": session, "prompt": "Greet", "check": "false"})),
        ("session/cancel", json!({"sessionId": session, "request": "other"})),
        ("config/communication/set", json!({"tool_calls": "hide"})),
    ] {
        assert_eq!(rpc.refusal(method, params), "invalid_params", "{method}");
    }
    rpc.call("initialize", json!({"client": "mine"}));
    assert_eq!((world.sessions().len(), world.endpoint.requests().len()), (1, 0));
}

#[test]
fn a_disposed_session_has_ended_its_run() {
    let world = World::new();
    world.script(&greeting(), [silence()]);
    let mut rpc = Rpc::start(&world);
    let session = rpc.session(json!({}));
    let run = rpc.send("session/pursue", json!({"sessionId": session, "objective": "Greet"}));
    world.endpoint.wait_for("execution", 1);
    assert_eq!(rpc.call("session/dispose", json!({"sessionId": session})), json!({"disposed": true}));

    let frames = json_lines(&rpc.process.stdout());
    let before = &frames[frames.len() - 2];
    assert_eq!((&before["id"], &before["result"]["completion"]["status"]), (&json!(run), &json!("interrupted")));
    assert_eq!(rpc.refusal("session/status", json!({"sessionId": session})), "unknown_session");
}

#[test]
fn a_turn_asks_the_client_and_is_verified() {
    let world = World::new();
    let ask = call("ask_user", json!({"question": "Which greeting?", "options": ["morning", "evening"]}));
    world.script(&greeting(), [ask, greet(), reported("Greeted.")]);
    let mut rpc = Rpc::start(&world);
    let session = rpc.session(json!({}));
    let turn = rpc.send("session/prompt", json!({"sessionId": session, "prompt": "Greet", "requestId": "mine"}));

    let question = rpc.notice("session/request_input");
    assert_eq!(question["options"], json!(["morning", "evening"]));
    rpc.call("session/input_response", json!({"token": question["token"], "answer": "the early one"}));
    let permission = rpc.notice("session/request_permission");
    assert_eq!((&permission["tool"], &permission["requestId"]), (&json!("write_file"), &json!("mine")));
    assert!(!world.exists("greeting.txt"));
    rpc.call("session/permission_response", json!({"token": permission["token"], "approved": true}));

    let result = rpc.result(turn);
    assert_eq!((&result["text"], &result["completion"]["complete"]), (&json!("Greeted."), &json!(true)));
    assert_eq!(rpc.kinds().last().unwrap(), "result");
    assert_contains(world.endpoint.last("execution").text(), "the early one");
}

#[test]
fn a_failing_check_leaves_a_result_incomplete() {
    let world = World::new();
    world.script(&greeting(), [greet()]);
    let mut rpc = Rpc::start(&world);
    let session = rpc.session(json!({"options": {"allowWrite": true}}));
    let run = rpc.send("session/pursue", json!({"sessionId": session, "objective": "Greet", "checks": ["test -f no"]}));
    rpc.process.close_input();

    assert_eq!(rpc.result(run)["completion"]["status"], "blocked");
    assert!(world.exists("greeting.txt"));
    rpc.process.wait().assert_ok();
}

#[test]
fn cancelled_work_is_steered_and_continued_by_another_process() {
    let world = World::new();
    world.script(&greeting(), [silence(), greet()]);
    let mut first = Rpc::start(&world);
    let opened = first.call("session/new", json!({}));
    let session = json!({"sessionId": opened["sessionId"]});
    let pursuit = json!({"sessionId": opened["sessionId"], "objective": "Greet", "requestId": "a"});
    let run = first.send("session/pursue", pursuit.clone());
    world.endpoint.wait_for("execution", 1);
    assert_eq!(first.refusal("session/pursue", pursuit), "session_error");
    assert_eq!(first.call("session/status", session.clone())["activeRequestIds"], json!(["a"]));
    assert_eq!(first.call("session/cancel", session.clone())["aborted"], true);
    assert_eq!(first.result(run)["completion"]["status"], "interrupted");

    let mut second = Rpc::start(&world);
    second.call("session/open", json!({"session": opened["sessionPath"], "autoApprove": true}));
    let revision = second.call("session/completion/get", session.clone())["completion"]["revision"].clone();
    let control = |action: &str, revision: &Value| json!({"sessionId": opened["sessionId"], "taskId": "t1", "action": action, "reason": "So", "revision": revision});
    let paused = second.call("session/completion/control", control("pause", &revision))["completion"].clone();
    assert_eq!(paused["tasks"][0]["status"], "paused");
    assert_eq!(second.refusal("session/completion/control", control("resume", &revision)), "completion_error");
    second.call("session/completion/control", control("resume", &paused["revision"]));
    assert_eq!(second.call("session/completion/continue", session)["completion"]["complete"], true);
    let added = second.call("session/completion/add", json!({"sessionId": opened["sessionId"], "prompt": "More"}));
    assert_eq!(added["completion"]["complete"], false);
}

#[test]
fn settings_hold_from_the_next_turn() {
    let world = World::new();
    world.script(&greeting(), [greet()]);
    let mut rpc = Rpc::start(&world);
    assert_eq!(rpc.call("workspace/adopt", json!({"path": world.workspace}))["status"], "adopted");
    assert_eq!(rpc.call("workspace/status", json!({}))["workspace"], json!(world.workspace));
    let session = rpc.session(json!({"allowWrite": true}));
    rpc.call("config/contracts/set", json!({"communication": "Speak in rhyme.", "functionality": ""}));
    assert_eq!(rpc.call("config/communication/set", json!({"mode": "quiet"}))["effective"]["toolNames"], false);
    let shown = rpc.call("session/prompt", json!({"sessionId": session, "prompt": "/prompt"}));
    assert_contains(shown["text"].as_str().unwrap(), "Speak in rhyme.");

    let result = rpc.call("session/pursue", json!({"sessionId": session, "objective": "Greet"}));
    assert_eq!(result["completion"]["complete"], true);
    assert!(!rpc.kinds().contains(&json!("toolCall")));
}

#[test]
fn pursue_prints_the_same_events() {
    let world = World::new();
    world.script(&greeting(), [greet()]);
    let events = json_lines(&world.jeden(&["pursue", "Greet", "--allow-write", "--events"]).assert_ok().stdout);

    assert!(events.iter().any(|event| event["kind"] == "toolCall" && event["input"]["path"] == "greeting.txt"));
    let last = events.last().unwrap();
    assert_eq!((&last["kind"], &last["completion"]["complete"]), (&json!("result"), &json!(true)));
}

#[test]
fn continued_work_prints_them_too_under_its_own_request() {
    let world = World::new();
    let session = world.script(&greeting(), [greet()]).pursue(&["--allow-write"]).assert_complete().session_id();
    world.endpoint.script("execution", [write("wave.txt", "hello\n"), reported("Waved.")]);
    world.endpoint.script("review", [rubber_stamp_of(&greeting(), 2, 2)]);
    world.jeden(&["run", "/plan Wave", "--session", &session]).assert_ok();

    let go_on = |flags: &[&str]| world.jeden(&[&["todo", "continue", "--events", "--allow-write"], flags].concat());
    let paused = json_lines(&go_on(&["--max-steps", "1"]).assert_code(exit::PAUSED).stdout);
    assert!(paused.iter().any(|event| event["kind"] == "toolCall" && event["input"]["path"] == "wave.txt"));
    let events = json_lines(&go_on(&[]).assert_ok().stdout);
    assert!(paused.iter().chain(&events).all(|event| event["sessionId"] == session && event["requestId"] == "r2"));
    assert_eq!(events.last().unwrap()["completion"]["complete"], true);
    go_on(&["--json"]).assert_code(exit::USAGE);
}

#[test]
fn what_the_operator_edits_before_answering_is_not_undone() {
    let world = World::new();
    world.script(&greeting(), [call("ask_user", json!({"question": "Ready?"})), greet(), reported("Greeted.")]);
    let mut rpc = Rpc::start(&world);
    let session = rpc.session(json!({}));
    let turn = rpc.send("session/prompt", json!({"sessionId": session, "prompt": "Greet"}));

    let question = rpc.notice("session/request_input");
    world.given("first.txt", "mine");
    rpc.call("session/input_response", json!({"token": question["token"], "answer": "Yes"}));
    let permission = rpc.notice("session/request_permission");
    world.given("second.txt", "mine");
    rpc.call("session/permission_response", json!({"token": permission["token"], "approved": true}));
    rpc.result(turn);

    world.jeden(&["undo"]).assert_ok();
    assert_eq!(["greeting.txt", "first.txt", "second.txt"].map(|path| world.exists(path)), [false, true, true]);
}

#[test]
fn a_session_takes_an_outside_executor_and_a_required_grade() {
    let world = World::new();
    world.script(&greeting(), []);
    let mut rpc = Rpc::start(&world);
    let session = rpc.session(json!({"executor": "echo good morning > greeting.txt"}));
    let checks = ["test -f greeting.txt"];
    let ask = json!({"sessionId": session, "objective": "Greet", "checks": checks, "require": "checked"});
    assert_eq!(rpc.call("session/pursue", ask.clone())["completion"]["grade"], "checked");
    assert!(world.endpoint.seen("execution").is_empty());

    // The check is green now, so nothing is left that the work could turn.
    let blocker = &rpc.call("session/pursue", ask)["completion"]["blocker"];
    assert_contains(blocker["message"].as_str().unwrap(), "--require checked cannot be met");
    let later = json!({"sessionId": session, "objective": "Greet again", "require": "untested"});
    let blocker = &rpc.call("session/pursue", later)["completion"]["blocker"];
    assert_contains(blocker["message"].as_str().unwrap(), "request r2, which holds up the others");
}

#[test]
fn a_session_takes_the_options_of_the_sandbox_and_refuses_wrong_ones() {
    let world = World::new();
    world.set("JEDEN_SANDBOX", "none").given("file.txt", "");
    let mut rpc = Rpc::start(&world);
    for wrong in [
        json!({"writable": ["file.txt"]}),
        json!({"allowHosts": ["a b/c"]}),
        json!({"executor": " "}),
        json!({"maxCost": -1}),
    ] {
        assert_eq!(rpc.refusal("session/new", wrong), "invalid_params");
    }
    assert!(world.sessions().is_empty());

    let session = rpc.session(json!({"requireSandbox": true, "writable": [".."], "allowHosts": ["localhost:1"]}));
    let run = rpc.send("session/pursue", json!({"sessionId": session, "objective": "Greet"}));
    assert_contains(rpc.reply(run)["error"]["message"].as_str().unwrap(), "there is no sandbox");
}
