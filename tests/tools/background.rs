//! Commands that go on between calls.

use super::*;

const LEVELS: [&str; 3] = ["mounts", "landlock", "none"];

/// Answers `hello` on a port, which it writes to a file, and on a Unix socket.
const SERVER: &str = r#"
import os, pathlib, select, socket
listeners = [socket.create_server(("127.0.0.1", 0)), socket.create_server(os.environ["TMPDIR"] + "/s", family=socket.AF_UNIX)]
pathlib.Path("port").write_text(str(listeners[0].getsockname()[1]))
print("\033[32mlistening\033[0m", end="", flush=True)
while True:
    with select.select(listeners, [], [])[0][0].accept()[0] as client:
        print("served", flush=True)
        client.sendall(b"hello")
"#;
const OVER_TCP: &str = "cat < /dev/tcp/127.0.0.1/$(cat port)";
const OVER_A_SOCKET: &str = r#"python3 -c 'import os, socket
s = socket.socket(socket.AF_UNIX); s.connect(os.environ["TMPDIR"] + "/s"); print(s.recv(9).decode())'"#;

fn start(command: &str) -> Step {
    call("run_command", json!({"command": command, "background": true}))
}

fn until(text: &str) -> Step {
    call("more_tools", json!({"name": "read_process", "input": {"id": "p1", "until": text}}))
}

fn sleeper() -> String {
    format!("sleep 600.{}", fastrand::u32(1_000_000..))
}

fn at_level(level: &str) -> World {
    let world = World::new();
    world.set("JEDEN_SANDBOX", level).given("server.py", SERVER);
    world
}

#[test]
fn a_server_answers_later_commands_until_it_is_stopped() {
    for world in LEVELS.map(at_level) {
        let stop = call("stop_process", json!({"id": "p1"}));
        let steps = [start("python3 server.py &"), until("listening"), shell(OVER_TCP), stop, shell(OVER_TCP)];
        let [started, ready, answered, stopped, refused] = play(&world, COMMAND, steps);
        assert_contains(started, "p1 runs in the background");
        assert!(ready.starts_with("[p1 is running") && ready.ends_with("]\nlistening"), "{ready}");
        assert_eq!([answered, stopped], ["[exit status 0]\nhello", "[p1 is stopped]\nserved\n"]);
        assert_contains(refused, "Connection refused");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_network_the_model_is_told_what_still_reaches_its_server() {
    for (level, why) in [("mounts", "a loopback of its own"), ("landlock", "refuses every TCP connection")] {
        let steps = [start("python3 server.py"), until("listening"), shell(OVER_TCP), shell(OVER_A_SOCKET)];
        let [started, _, over_tcp, over_a_socket] = play(&at_level(level), &["--allow-command", "--no-network"], steps);
        assert_contains(started, why);
        assert_contains(over_tcp, why);
        assert_eq!(over_a_socket, "[exit status 0]\nhello\n");
    }
}

#[test]
fn a_process_that_ends_gives_its_status_and_its_output_once() {
    let read = |id: &str| json!({"id": id, "waitMs": 60_000});
    let [.., flood, _] = expect(
        &World::new(),
        COMMAND,
        [
            ("read_process", read("p1"), "None has been started"),
            ("run_command", json!({"command": "cat; echo bad >&2; exit 3", "run_in_background": true}), "p1 runs"),
            ("read_process", read("p1"), "[p1 exited with status 3]\nbad\n"),
            ("stop_process", json!({"id": 1}), "[p1 had ended already: it exited with status 3; no new output]"),
            ("run_command", json!({"command": "seq 2000000", "background": true}), "p2 runs"),
            ("read_process", read("p2"), "\n2000000\n"),
            ("run_command", json!({"command": "sleep 600 & echo ok"}), "set background to true"),
        ],
    );
    assert!(flood.len() < 16 * 1024, "{}", flood.len());
    let [ungranted] = play(&World::new(), WRITE, [start("true")]);
    assert_contains(ungranted, "needs --allow-command");
}

#[test]
fn no_check_meets_a_background_process() {
    for world in LEVELS.map(at_level) {
        let check = format!("test -s port && bash -c '{OVER_TCP}'");
        world.script(&plan(["it answers"]), [start("python3 server.py"), until("listening")]);
        world.pursue(&["--allow-command", "--check", &check]).assert_open();
        let refusal = world.endpoint.last("execution").last();
        assert_contains(&refusal, "Connection refused");
        assert_contains(&refusal, "ended the background processes p1");
    }
}

#[test]
fn none_outlives_a_run_that_is_paused_or_killed() {
    for world in LEVELS.map(at_level) {
        let sleeper = sleeper();
        let stubborn = || start(&format!("trap '' TERM; setsid {sleeper} & touch ready; echo ready"));
        world.script(&plan(["it runs"]), [stubborn(), until("ready")]);
        world.pursue(&["--allow-command", "--max-steps", "2"]).assert_ends(exit::PAUSED);
        assert!(world.exists("ready") && !is_alive(&sleeper));

        fs::remove_file(world.path("ready")).unwrap();
        world.endpoint.script("execution", [stubborn(), silence()]);
        let running = world.spawn_pursuit(COMMAND);
        world.wait_for_file("ready");
        assert!(is_alive(&sleeper));
        running.stop(Signal::KILL);
        wait_until("the process is gone", || !is_alive(&sleeper));
    }
}
