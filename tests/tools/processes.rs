//! Commands, programs, code and package scripts.

use super::*;

#[test]
fn a_command_reports_its_status_and_both_streams_in_order() {
    let [mixed, input] = play(&World::new(), COMMAND, [shell("echo a; echo b >&2; echo c; exit 3"), shell("cat")]);
    assert_eq!([mixed, input], ["[exit status 3]\na\nb\nc\n", "[exit status 0]\n"]);
}

#[test]
fn a_timeout_ends_the_whole_tree() {
    let world = World::new();
    let marker = format!("600.{}", fastrand::u32(..));
    let command = format!("sleep {marker} & sleep {marker}; true");
    expect(&world, COMMAND, [("run_command", json!({"command": command, "timeoutMs": 300}), "timed out after 300 ms")]);
    assert!(!is_alive(&marker));
}

#[test]
fn a_programs_arguments_meet_no_shell() {
    let world = World::new();
    expect(
        &world,
        COMMAND,
        [
            (
                "run_process",
                json!({"command": "printf", "args": ["<%s>", "$HOME; touch a", "*"]}),
                "<$HOME; touch a><*>",
            ),
            ("run_process", json!({"command": "echo", "arguments": ["kept"]}), "0]\nkept"),
            ("run_process", json!({"command": "no-such-program"}), "cannot start `no-such-program`"),
        ],
    );
    assert!(!world.exists("a"));
}

#[test]
fn code_shows_its_output_its_last_value_and_its_errors() {
    let world = World::new();
    world.given("calc.py", "six = 6\n");
    expect(
        &world,
        COMMAND,
        [
            ("python_eval", json!({"code": "from calc import six\nprint('é')\nsix * 7"}), "0]\né\n42\n"),
            ("python_eval", json!({"code": "1 / 0"}), "ZeroDivisionError"),
            ("node_eval", json!({"code": "console.log(require('path').sep); 6 * 7"}), "0]\n/\n42\n"),
            ("node_eval", json!({"code": "import os from 'os'; console.log(await os.EOL.length)"}), "0]\n1\n"),
            ("node_eval", json!({"code": "missing()"}), "ReferenceError"),
        ],
    );
}

#[test]
fn code_may_await_at_the_top_level() {
    let world = World::new();
    world.given("six.cjs", "exports.six = 6;\n");
    let code = |text: &str| json!({"code": text});
    expect(
        &world,
        COMMAND,
        [
            ("node_eval", code("const { six } = await require('./six.cjs'); six * 7"), "0]\n42\n"),
            ("node_eval", code("await (async () => ({ a: 1 }))()"), "0]\n{ a: 1 }\n"),
            ("node_eval", code("console.log((await import('path')).sep, require('./six.cjs').six)"), "0]\n/ 6\n"),
            ("node_eval", code("await Promise.reject(new Error('no luck'))"), "status 1]\nError: no luck"),
            (
                "python_eval",
                code("from asyncio import sleep\nn = await sleep(0, 6)\nawait sleep(0, n * 7)"),
                "0]\n42\n",
            ),
            ("python_eval", code("import asyncio\nasyncio.run(asyncio.sleep(0, 42))"), "0]\n42\n"),
        ],
    );
}

#[test]
fn only_a_declared_package_script_runs() {
    let world = World::new();
    world.given("package.json", "\u{feff}{\"scripts\": {\"make\": \"touch\"}}").given("broken/package.json", "{");
    world.given("bunned/package.json", r#"{"scripts": {"make": "true"}}"#).given("bunned/bun.lockb", "");
    world.given_executable("bin/bun", "#!/bin/sh\necho bun \"$@\"\n");
    world.set("PATH", format!("{}:{}", world.path("bin").display(), std::env::var("PATH").unwrap()));
    world.set("npm_config_update_notifier", "false");
    expect(
        &world,
        COMMAND,
        [
            ("list_package_scripts", json!({}), "make: touch"),
            ("run_package_script", json!({"script": "make", "args": ["made it"]}), "exit status 0"),
            ("run_package_script", json!({"script": "other"}), "no script `other`. It declares: make"),
            ("run_package_script", json!({"script": "make", "path": "bunned"}), "bun run make"),
            ("list_package_scripts", json!({"path": "broken"}), "is not valid JSON"),
        ],
    );
    assert!(world.exists("made it"));
}

#[test]
fn an_interrupt_ends_a_running_command_with_all_that_it_started() {
    let world = World::new();
    let marker = format!("600.{}", fastrand::u32(..));
    world.script(&question("the answer is given"), [shell(&format!("setsid sleep {marker} & touch started; wait"))]);
    let running = world.spawn_pursuit(COMMAND);
    world.wait_for_file("started");
    running.stop(Signal::TERM).assert_ends(exit::INTERRUPTED);
    assert!(!is_alive(&marker));
}
