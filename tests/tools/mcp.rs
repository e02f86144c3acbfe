//! MCP servers: one that misbehaves on demand, and the protocol's reference server.

use std::net::{TcpListener, TcpStream};

use super::*;

/// The entry of a server whose process can be found by the world's folder.
fn server(world: &World, mode: &str) -> Value {
    let script = world.home.join("mcp_server.py");
    world.given(&script, fixture("mcp_server.py"));
    json!({"command": "python3", "args": [script, mode], "env": {"GREETING": "hello ${WHO}", "PORT": 80}})
}

fn configure(world: &World, servers: Value) {
    world.given(world.home.join(".jeden/mcp.json"), json!({"mcpServers": servers}).to_string());
}

fn assert_gone(world: &World) {
    assert!(!is_alive(world.home.join("mcp_server.py").to_str().unwrap()));
}

#[test]
fn a_server_that_logs_to_stdout_works_and_is_gone_at_exit() {
    let world = World::new();
    world.set("WHO", "you").set("OPENAI_API_KEY", "made-up-key-91c2d4");
    configure(&world, json!({"noisy": server(&world, "noisy")}));
    let generic = json!({"server": "noisy", "tool": "env", "args": {"name": "GREETING"}});
    expect(
        &world,
        &[],
        [
            ("mcp_list_tools", json!({"server": "noisy"}), "mcp__noisy__env(): Shows a variable"),
            ("mcp_call_tool", generic, "it is hello you"),
            ("mcp__noisy__env", json!({"name": "PORT"}), "it is 80"),
            ("mcp__noisy__env", json!({"name": "OPENAI_API_KEY"}), "it is unset"),
            ("more_tools", json!({"name": "mcp__noisy__env"}), "Shows a variable"),
            ("mcp__noisy__erase", json!({}), "needs --allow-write"),
            ("mcp__noisy__other", json!({}), "has no tool `other`. It has: env"),
            ("mcp_list_tools", json!({"server": "other"}), "Use one of: noisy"),
        ],
    );
    assert_gone(&world);
    world.jeden(&["tools"]).assert_ok().assert_says("mcp__noisy__env");
    assert_gone(&world);
}

#[test]
fn the_newest_revision_and_the_older_ones_are_spoken() {
    for mode in ["newest", "older", "brittle", "deaf"] {
        let world = World::new();
        let mut entry = server(&world, mode);
        if mode == "deaf" {
            entry["startupTimeoutMs"] = 5000.into();
        }
        configure(&world, json!({"s": entry}));
        expect(&world, &[], [("mcp__s__env", json!({"name": "PORT"}), "it is 80")]);
        assert_gone(&world);
    }
}

#[test]
fn structured_content_is_passed_on_unless_the_text_repeats_it() {
    let world = World::new();
    configure(&world, json!({"s": server(&world, "newest")}));
    let result = |text: &str| {
        call(
            "mcp__s__echo",
            json!({"content": [{"type": "text", "text": text}], "structuredContent": {"rows": [1, 2]}}),
        )
    };
    let shown = play(&world, &[], [result("\u{1b}[1m2 rows"), result("{ \"rows\": [1, 2] }")]);
    assert_eq!(shown, ["2 rows\n{\"rows\":[1,2]}", "{ \"rows\": [1, 2] }"]);
}

#[test]
fn a_destructive_tool_needs_a_grant_and_one_without_hints_only_if_the_setting_says_so() {
    let world = World::new();
    configure(&world, json!({"s": server(&world, "older")}));
    let refusals = |flags: &[&str]| {
        let steps = ["echo", "env", "purge"].map(|tool| call(&format!("mcp__s__{tool}"), json!({"content": []})));
        play(&world, flags, steps).map(|result| result.contains("needs --allow-write"))
    };
    let diagnosis = || {
        let checks = world.jeden(&["doctor", "--json"]).json()["checks"].take();
        checks.as_array().unwrap().iter().find(|check| check["name"] == "mcp").unwrap().clone()
    };
    assert_eq!(refusals(&[]), [false, false, true]);
    let open = diagnosis();
    assert_eq!(open["status"], "warning");
    assert_contains(open["detail"].as_str().unwrap(), "no hints for env, hang, crash");
    assert_contains(open["fix"].as_str().unwrap(), "tools.gateUnhintedMcp");

    world.jeden(&["config", "set", "tools.gateUnhintedMcp", "true"]).assert_ok();
    world.given(".jeden/config.json", r#"{"tools": {"gateUnhintedMcp": false}}"#);
    assert_eq!([refusals(&[]), refusals(WRITE)], [[false, true, true], [false; 3]]);
    assert_eq!(diagnosis()["status"], "ok");
    assert_gone(&world);
}

#[test]
fn variables_and_defaults_fill_an_entry() {
    let world = World::new();
    let mut entry = server(&world, "noisy");
    (entry["cwd"], entry["args"][0]) = ("${HOME}".into(), "mcp_server.py".into());
    entry["env"] = json!({"GREETING": "${BLANK:-hello} ${UNSET:-you} ${UNSET}"});
    configure(world.set("BLANK", ""), json!({"filled": entry}));
    let input = json!({"server": "filled", "tool": "env", "arguments": r#"{"name": "GREETING"}"#});
    expect(&world, &[], [("mcp_call_tool", input, "it is hello you ${UNSET}")]);
}

#[test]
fn a_server_that_fails_is_named_with_its_stderr() {
    let world = World::new();
    let (mut silent, mut slow) = (server(&world, "silent"), server(&world, "slow"));
    (silent["startupTimeoutMs"], slow["timeoutMs"]) = (5000.into(), 5000.into());
    let missing = json!({"command": "no-such-server"});
    configure(&world, json!({"dies": server(&world, "dies"), "silent": silent, "slow": slow, "missing": missing}));
    let [dies, silent, hung, crashed, ..] = expect(
        &world,
        &[],
        [
            ("mcp_list_tools", json!({"server": "dies"}), "the MCP server `dies` did not start"),
            ("mcp_list_tools", json!({"server": "silent"}), "`silent` did not start: it timed out"),
            ("mcp__slow__hang", json!({}), "`slow` timed out"),
            ("mcp__slow__crash", json!({}), "`slow` broke off"),
            ("mcp__slow__env", json!({}), "it is unset"),
            ("mcp_list_tools", json!({"server": "missing"}), "cannot start `no-such-server`"),
        ],
    );
    for (result, log) in [(dies, "the dies"), (silent, "the silent"), (hung, "the slow"), (crashed, "out of cheese")] {
        assert_contains(result, log);
    }
    assert_gone(&world);
}

#[test]
fn a_workspaces_server_needs_the_command_grant_and_may_be_saved_any_way() {
    let world = World::new();
    let entry = server(&world, "noisy");
    world.given(".jeden/mcp.json", format!("\u{feff}// ours\r\n{{\"mcpServers\": {{\"ours\": {entry},}},}}\r\n"));
    let ([refused], outcome) = played(&world, &[], [call("mcp__ours__env", json!({}))]);
    assert_contains(refused, "there is no tool");
    outcome.assert_says("only under --allow-command");
    expect(&world, COMMAND, [("mcp__ours__env", json!({}), "it is unset")]);

    world.given(".jeden/mcp.json", "{\n  \"mcpServers\": ]\n}");
    world.pursue(COMMAND).assert_code(exit::USAGE).assert_says("mcp.json:2:");
}

fn use_everything(world: &World) {
    let on = |mut input: Value| {
        input["server"] = "all".into();
        input
    };
    let document = "demo://resource/static/document/architecture.md";
    expect(
        world,
        &[],
        [
            ("mcp_list_tools", on(json!({})), "mcp__all__echo(message)"),
            ("mcp__all__echo", json!({"message": "hi"}), "Echo: hi"),
            ("mcp_call_tool", on(json!({"tool": "get-sum", "args": {"a": 2, "b": 3}})), "is 5"),
            ("mcp__all__get-sum", json!({"a": "two"}), "Failed"),
            ("mcp__all__get-tiny-image", json!({}), "the image is attached"),
            ("mcp_list_resources", on(json!({})), document),
            ("mcp_read_resource", on(json!({"uri": document})), "Architecture"),
            ("mcp_list_prompts", on(json!({})), "args-prompt"),
            ("mcp_get_prompt", on(json!({"name": "args-prompt", "args": {"city": "Gdańsk"}})), "Gdańsk"),
        ],
    );
    assert_contains(&world.endpoint.last("execution").raw, "data:image/png;base64,");
}

#[test]
#[ignore = "needs @modelcontextprotocol/server-everything; .ci/run installs it and runs this"]
fn the_reference_server_works_on_stdio() {
    let world = World::new();
    configure(&world, json!({"all": {"command": "mcp-server-everything", "args": ["stdio"]}}));
    use_everything(&world);
}

#[test]
#[ignore = "needs @modelcontextprotocol/server-everything; .ci/run installs it and runs this"]
fn the_reference_server_works_on_streamable_http() {
    let world = World::new();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    // By itself it would listen on every interface.
    let on_loopback = "const { Server } = require('net'), { listen } = Server.prototype;
        Server.prototype.listen = function (port, done) { return listen.call(this, port, '127.0.0.1', done); };";
    world.given(world.root.join("loopback.cjs"), on_loopback);
    let mut server = world.command("mcp-server-everything");
    server.arg("streamableHttp").env("PORT", address.port().to_string());
    server.env("NODE_OPTIONS", format!("--require={}/loopback.cjs", world.root.display()));
    let server = world.start(server);
    wait_until("the server listens", || TcpStream::connect(address).is_ok());
    configure(&world, json!({"all": {"type": "http", "url": format!("http://{address}/mcp")}}));
    use_everything(&world);
    wait_until("the session is ended", || server.stdout().contains("session termination request"));
}

#[test]
fn a_wrong_address_or_program_is_explained_in_plain_words() {
    let world = World::new();
    let (web, missing) = (json!({"url": world.endpoint.url() + "/nowhere"}), json!({"command": "no-such-server"}));
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    configure(&world, json!({"web": web, "missing": missing, "down": {"url": format!("http://{closed}/mcp")}}));
    let warnings = world.jeden(&["tools"]).assert_ok().stderr;
    assert_contains(&warnings, "warning: the MCP server `web` did not start");
    assert_contains(&warnings, "Connection refused");
    assert_lacks(&warnings, "rmcp::");
    assert_eq!(warnings.matches("No such file").count(), 1, "{warnings}");
}
