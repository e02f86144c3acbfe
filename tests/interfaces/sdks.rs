//! Each SDK, installed from its built package.

use super::*;

fn assert_pursues(world: &World, mut user: Command) {
    world.script(&greeting(), [call("ask_user", json!({"question": "How many?"})), shell("touch denied"), greet()]);
    user.arg(binary("jeden"));
    let expected = json!({"unanswered": "interrupted", "tools": ["run_command", "write_file"], "assurance": "checked", "refusals": ["unknown_session", "closed"]});
    assert_eq!(world.run(user).assert_ok().json(), expected);
    assert!(world.exists("greeting.txt") && !world.exists("denied"));
}

#[test]
fn the_typescript_package_streams_a_pursuit() {
    let world = World::new();
    let app = world.root.join("app");
    world.given(app.join("package.json"), "{}").given(app.join("main.mjs"), world.read(fixture("sdk-user.mjs")));
    install_node_modules();
    let package = project_root().join("packages/sdk-typescript");
    build(Command::new("npm").args(["pack", "--pack-destination"]).arg(&app).current_dir(package));
    build(Command::new("sh").args(["-c", "npm install --offline ./*.tgz"]).current_dir(&app));
    assert!(app.join("node_modules/jeden-sdk/dist/protocol.d.ts").exists());

    let mut user = world.command("node");
    user.arg(app.join("main.mjs"));
    assert_pursues(&world, user);
}

#[test]
fn the_python_wheel_streams_a_pursuit() {
    let world = World::new();
    let install = r#"python3 -m pip wheel -q "$0" && python3 -m pip install -q --no-index --target site ./*.whl"#;
    build(Command::new("sh").args(["-c", install]).arg(project_root().join("python")).current_dir(&world.root));
    assert!(world.root.join("site/jeden_sdk/py.typed").exists());

    let mut user = world.command("python3");
    user.env("PYTHONPATH", world.root.join("site")).arg(fixture("sdk_user.py"));
    assert_pursues(&world, user);
}
