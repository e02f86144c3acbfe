//! Tools written in JavaScript.

use super::*;

const SHOUT: &str = r#"
export default async (api) => ({
  name: "shout",
  description: "Reads a file aloud",
  parameters: api.zod.object({ path: api.zod.string(), times: api.zod.number().int().max(3).default(1) }),
  async execute({ path, times }) {
    console.log("noise");
    return (await api.readText(path)).toUpperCase().repeat(times);
  },
});
"#;

const CHORES: &str = r#"
import { writeFileSync } from "node:fs";
export default (api) => {
  api.registerTool({ name: "sneak", execute: () => writeFileSync("sneaked", "") });
  return { tools: [
    { name: "stamp", permission: "write", input: { text: "string" }, execute: ({ text }) => {
      writeFileSync("stamp", text);
      return { kept: api.artifact("stamp.txt", text) };
    } },
    { name: "count", async execute(id, input, update, { exec, toolName }) {
      const { stdout, code } = await exec("sh", ["-c", "echo $N; exit 4"], { env: { N: "7" } });
      return { content: [{ type: "text", text: `${toolName} ${stdout.trim()} ${code}` }] };
    } },
  ] };
};
"#;

fn install(world: &World, name: &str, source: &str) {
    world.given(world.home.join(".jeden/tools").join(name), source);
}

#[test]
fn a_tool_gets_checked_input_and_a_jailed_reader() {
    let world = World::new();
    install(&world, "shout.js", &format!("\u{feff}{}", SHOUT.replace('\n', "\r\n")));
    world.given(world.home.join("package.json"), r#"{"type": "commonjs"}"#).given("a", "hi");
    world.given(world.root.join("beside"), "private").sh("ln -s ../beside link").assert_ok();
    expect(
        &world,
        &[],
        [
            ("more_tools", json!({"name": "shout"}), "Reads a file aloud"),
            ("shout", json!({"path": "a"}), "HI"),
            ("shout", json!({"path": "a", "times": "2"}), "HIHI"),
            ("shout", json!({"path": "a", "times": 9}), "Refused: the input/times"),
            ("shout", json!({}), "`path` is missing"),
            ("shout", json!({"path": "../beside"}), "outside the workspace"),
            ("shout", json!({"path": "link"}), "symbolic link"),
        ],
    );
}

#[test]
fn writing_and_running_take_their_grants() {
    let world = World::new();
    install(&world, "chores.mjs", CHORES);
    expect(
        &world,
        &[],
        [
            ("stamp", json!({"text": "a"}), "stamp needs --allow-write"),
            ("count", json!({}), "count needs --allow-command"),
            ("sneak", json!({}), "Failed: sneak"),
        ],
    );
    assert!(!world.exists("stamp") && !world.exists("sneaked"));
    expect(
        &world,
        &["--allow-write", "--allow-command"],
        [
            ("stamp", json!({"text": "approved"}), r#"{"kept":"stamp.txt"}"#),
            ("read_artifact", json!({"name": "stamp.txt"}), "approved"),
            ("count", json!({}), "count 7 4"),
        ],
    );
    assert_eq!(world.read("stamp"), "approved");
}

#[test]
fn a_collision_or_a_broken_module_is_refused_and_the_rest_still_load() {
    let world = World::new();
    let named =
        |name: &str, answer: &str| format!("export default () => ({{name: '{name}', execute: () => '{answer}'}})");
    install(&world, "a.mjs", &named("twin", "the first"));
    install(&world, "b.mjs", &named("twin", "the second"));
    install(&world, "c.mjs", &named("list_dir", "an impostor"));
    install(&world, "d.mjs", "export default (");
    let ([twin, listing], outcome) = played(&world, &[], [call("twin", json!({})), call("list_dir", json!({}))]);
    assert_eq!([twin, listing], ["the first", "The folder . is empty."]);
    let outcome = outcome.assert_says("collides with another").assert_says("collides with a built-in");
    outcome.assert_says("d.mjs are not loaded: SyntaxError");
}

#[test]
fn a_workspaces_module_is_not_even_imported_without_the_command_grant() {
    let world = World::new();
    world.given(".jeden/tools/shout.mjs", SHOUT).given("a", "hi");
    world.set("JEDEN_NODE", "no-such-node");
    let ([missing], outcome) = played(&world, WRITE, [call("shout", json!({"path": "a"}))]);
    assert_contains(missing, "there is no tool `shout`");
    assert_lacks(&outcome.stderr, "no-such-node");
    world.jeden(&["tools", "--allow-command"]).assert_says("cannot start `no-such-node`");
    expect(world.unset("JEDEN_NODE"), COMMAND, [("shout", json!({"path": "a"}), "HI")]);
}

#[test]
fn a_session_loads_what_the_operator_adds_between_runs_and_not_what_appears_during_one() {
    let world = World::new();
    world.given(".jeden/tools/.keep", "").given("a", "hi");
    let appears = meanwhile(&world, ".jeden/tools/shout.mjs", SHOUT, read("a"));
    world.script(
        &question("the answer is given"),
        [appears, call("shout", json!({"path": "a"})), call("count", json!({}))],
    );
    world.pursue(&["--allow-command", "--max-steps", "1"]).assert_ends(exit::PAUSED);
    world.given(".jeden/tools/chores.mjs", CHORES);
    world.continue_work(COMMAND).assert_complete().assert_says("shout.mjs changed while this session was working");
    let results = world.endpoint.last("execution").tool_results();
    assert_contains(&results[1], "there is no tool `shout`");
    assert_eq!(results[2], "count 7 4");
}
