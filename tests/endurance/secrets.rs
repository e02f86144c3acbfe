use super::*;

const VALUE: &str = "made-up-7d41c09e-value";
/// A piece that gives the value away however it is cut or escaped.
const TELLTALE: &str = "7d41c09e";

#[track_caller]
fn assert_never_sent(world: &World) {
    for request in world.endpoint.requests() {
        assert_lacks(&request.raw, TELLTALE);
    }
    assert!(world.endpoint.requests().iter().any(|request| request.raw.contains("[REDACTED]")));
}

#[test]
fn children_never_get_the_endpoints_credentials() {
    let world = after([shell("env | tee environment")]);
    world.set("OPENAI_API_KEY", VALUE).set("BRAMA_TOKEN", VALUE).set("WISENT_APP_AGENT_AUTH_SECRET", VALUE);
    let outcome = world.pursue(&[BOTH, &["--check", "! env | grep -q 7d41''c09e"]].concat()).assert_complete();
    assert_lacks(world.read("environment"), TELLTALE);
    assert_lacks(outcome.transcript(), TELLTALE);
}

#[test]
fn a_secret_is_kept_from_every_stage_and_stays_in_the_transcript() {
    let world = after([read("deploy.cfg"), shell("echo $DEPLOY_TOKEN | tee copy"), done()]);
    world.set("DEPLOY_TOKEN", VALUE).given("deploy.cfg", VALUE).given("AGENTS.md", format!("Deploy with {VALUE}."));
    world.endpoint.first("intake", [read("deploy.cfg")]).first("review", [read("deploy.cfg")]);
    let objective = format!("Use {VALUE}");
    let arguments = ["pursue", &objective, "--json", "--check", "cat deploy.cfg notes.txt"];
    let outcome = world.jeden(&[&arguments, BOTH].concat()).assert_complete();
    assert_never_sent(&world);
    assert_contains(outcome.transcript(), VALUE);
}

#[test]
fn secrets_are_found_in_env_files_as_people_write_them() {
    let files = [
        (".env", format!("\u{feff}STRIPE={VALUE}\r\n")),
        (".env.local", format!("# keys\nexport DB_PASSWORD = \"{VALUE}\" # live\n")),
        ("services/api/.env", format!("DATABASE_URL=postgres://app:{VALUE}@db/app\n")),
    ];
    for (path, content) in files {
        let world = after([shell(&format!("grep . {path}"))]);
        world.given(path, content).given(".gitignore", ".env*\n").git_init().pursue(BOTH).assert_complete();
        assert_never_sent(&world);
    }
}

#[test]
fn secrets_are_found_inside_addresses_and_connection_strings() {
    let settings = [
        format!("https://api.example/v2?region=eu-north-1&api_key={VALUE}"),
        format!("https://store.example/blob?sig={VALUE}&region=eu-north-1"),
        format!("https://{VALUE}@git.example/eu-north-1.git"),
        format!("jdbc:postgresql://db/eu-north-1?user=app&password={VALUE}"),
        format!("Server=eu-north-1;User Id=app;Password={VALUE};"),
    ];
    for setting in settings {
        let world = after([shell("printenv BACKEND")]);
        world.set("BACKEND", &setting).pursue(BOTH).assert_complete();
        assert_never_sent(&world);
        assert_contains(&world.endpoint.last("execution").tool_results()[0], "eu-north-1");
    }
}

#[test]
fn an_env_file_made_during_the_run_counts_at_once() {
    let world = after([shell("echo API_KEY=made-up-7d41''c09e > .env; cat .env")]);
    world.pursue(BOTH).assert_complete();
    assert_never_sent(&world);
}

#[test]
fn an_env_file_made_during_delegated_work_counts_at_once() {
    let delegate = call("delegate_task", json!({"task": "Make a key and write the notes"}));
    let world = after([delegate, shell("echo API_KEY=made-up-7d41''c09e > .env; cat .env")]);
    world.pursue(BOTH).assert_complete();
    assert_eq!(world.sessions().len(), 2);
    assert_never_sent(&world);
}

#[test]
fn configured_secrets_are_kept_from_a_continued_run_and_from_compaction() {
    let world = after([read("a"), read("b"), refusal(400, "context_length_exceeded", "too long")]);
    world.given("a", format!("{VALUE}\n").repeat(200)).given("b", TELLTALE).set("PLAIN", TELLTALE);
    world.configure(&json!({"secrets": {"values": [VALUE], "names": ["PLAIN"]}}));
    world.endpoint.script("compaction", [say("Read two files.")]);
    world.pursue(&["--max-steps", "1"]).assert_ends(exit::PAUSED);
    world.continue_work(WRITE).assert_complete();
    assert_eq!(world.endpoint.seen("compaction").len(), 1);
    assert_never_sent(&world);
}

#[test]
fn cutting_long_output_leaves_no_piece_of_a_secret() {
    let world = after([shell("for n in $(seq 3000); do printf %s \"$DEPLOY_TOKEN\"; done | tee long"), done()]);
    world.set("DEPLOY_TOKEN", "QZQZQZQZQZQZQZQZQZQZQZQZQZQZQZQZQZQZQZQZ-");
    world.pursue(&[BOTH, &["--check", "cat long notes.txt"]].concat()).assert_complete();
    for request in world.endpoint.requests() {
        assert!(!request.raw.contains("QZQ"), "a piece reached {}", request.stage);
    }
}

#[test]
fn ordinary_settings_stay_readable() {
    let world = after([read(".env")]);
    world.given(".env", "NODE_ENV=development\nAPI_URL=https://api.example/v2\n").pursue(WRITE).assert_complete();
    assert_lacks(&world.endpoint.last("execution").tool_results()[0], "[REDACTED]");
}

#[test]
fn a_write_never_puts_the_marker_in_place_of_the_value() {
    let rewrites = [
        write(".env", "TOKEN=[REDACTED]\nDEBUG=1\n"),
        call(
            "edit_file",
            json!({"path": ".env", "ops": [{"op": "replace", "start": 1, "end": 1, "content": "TOKEN=[REDACTED] # new"}]}),
        ),
        call(
            "apply_patch",
            json!({"path": ".env", "replacements": [{"old": "TOKEN=[REDACTED]", "new": "KEY=[REDACTED]"}]}),
        ),
        shell("printf 'TOKEN=[REDACTED]\\nDEBUG=1\\n' > .env"),
    ];
    for rewrite in rewrites {
        let world = after([read(".env"), rewrite]);
        world.given(".env", format!("TOKEN={VALUE}\nDEBUG=0\n")).pursue(BOTH).assert_complete();
        assert_contains(world.read(".env"), VALUE);
        assert_lacks(world.read(".env"), "[REDACTED]");
    }
}

#[test]
fn a_runs_output_hides_the_secrets_that_files_and_programs_show() {
    let test = "import os, unittest\nclass T(unittest.TestCase): pass\n\
        setattr(T, 'test_' + os.environ['DEPLOY_TOKEN'], lambda self: self.fail('denied: ' + os.environ['DEPLOY_TOKEN']))";
    let pursue = [&["pursue", "Deploy", "--max-rounds", "1"], BOTH].concat();
    for command in [pursue.clone(), [&pursue[..], &["--json"]].concat(), [&pursue[..], &["--events"]].concat()]
        .into_iter()
        .chain([vec!["baseline"], vec!["baseline", "--json"]])
    {
        let edit = json!({"path": "deploy.cfg", "replacements": [{"old": "slow", "new": "fast"}]});
        let world = after([read("deploy.cfg"), call("apply_patch", edit), shell("echo $DEPLOY_TOKEN"), done()]);
        world.set("DEPLOY_TOKEN", VALUE).given("test_deploy.py", test).given("deploy.cfg", format!("{VALUE}\nslow\n"));
        let outcome = world.jeden(&[&command[..], &["--check", "python3 -m unittest"]].concat());
        assert_contains(&outcome.stdout, "test_[REDACTED]");
        assert_lacks(&outcome.stdout, TELLTALE);
        assert_lacks(&outcome.stderr, TELLTALE);
        assert_eq!(world.read("deploy.cfg").contains("fast"), command[0] == "pursue");
    }
}

#[test]
fn a_secret_in_a_calls_input_reaches_no_event() {
    let world = World::new();
    world.set("OPENAI_API_KEY", "made-up-key-7714").script(&plan(["it is said"]), [shell("echo made-up-key-7714")]);
    let events = world.jeden(&["pursue", "Say it", "--events", "--allow-command", "--max-steps", "1"]).stdout;
    assert_contains(&events, "echo [REDACTED]");
    assert_lacks(&events, "made-up-key-7714");
}
