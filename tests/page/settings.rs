//! The Settings tab.

use super::browser::Browser;
use super::server::Server;
use crate::support::*;

const COMMUNICATION: &str = "[name=communication]";
const FUNCTIONALITY: &str = "[name=functionality]";

/// A setting as a workspace without settings of its own has it.
fn elsewhere(world: &World, key: &str) -> Value {
    world.jeden(&["config", "get", key, "--json", "--cwd", "../output"]).assert_ok().json()
}

fn open(world: &World, server: &Server) -> Browser {
    Browser::open(world, &format!("{}#settings", server.url))
}

#[test]
fn only_edited_fields_are_written_and_each_names_its_origin() {
    let world = World::new();
    world.jeden(&["config", "set", "contracts.functionality", "Mine."]).assert_ok();
    world.jeden(&["config", "set", "contracts.functionality", "The project's.", "--project"]).assert_ok();
    let server = Server::start(world.set("JEDEN_COMMUNICATION_MODE", "debug"), &[]);
    world.unset("JEDEN_COMMUNICATION_MODE");
    let mut page = open(&world, &server);
    page.expect_value(FUNCTIONALITY, "Mine.").expect("config.json): The project's.").expect("Origin: default");
    page.expect("Overridden by the environment (JEDEN_COMMUNICATION_MODE): debug").type_in(COMMUNICATION, "Be brief.");

    world.jeden(&["config", "set", "communication.code", "hide"]).assert_ok();
    world.jeden(&["config", "set", "contracts.functionality", "Mine, revised."]).assert_ok();
    page.click("Save").expect("Saved. It holds from the next turn on").expect("Origin: user");
    page.expect_value("[name=code]", "hide").expect_value(FUNCTIONALITY, "Mine, revised.");
    let values = ["contracts.communication", "contracts.functionality", "communication.code"];
    assert_eq!(values.map(|key| elsewhere(&world, key)["value"].take()), ["Be brief.", "Mine, revised.", "hide"]);
    assert_eq!(elsewhere(&world, "communication.mode")["origin"], "default");

    page.fill("[name=mode]", "quiet").type_in(FUNCTIONALITY, "Mine again.").click("Save");
    page.expect("Mode: the environment (JEDEN_COMMUNICATION_MODE) wins").expect("carries out work: the project (");
    page.expect_no("It holds from the next turn on");
    assert_eq!(elsewhere(&world, "communication.mode")["value"], "quiet");
}

#[test]
fn a_save_is_whole_or_changes_nothing() {
    let world = World::new();
    let server = Server::start(&world, &[]);
    let save =
        |mode| json!({"call": "saveSettings", "contracts": {"communication": "Hi."}, "communication": {"mode": mode}});
    assert_eq!(server.call(&save("loud")), 409);
    assert_eq!(elsewhere(&world, "contracts.communication")["origin"], "default");

    // The mode could be stored in this file, and the contract cannot.
    let (file, text) =
        (world.home.join(".jeden/config.yml"), "contracts: &shared {communication: old}\nunknown: *shared\n");
    world.given(&file, text);
    assert_eq!((server.call(&save("quiet")), world.read(&file)), (409, text.to_owned()));
}

#[test]
fn clearing_a_contract_brings_the_default_back_from_under_both_files() {
    let world = World::new();
    let default = elsewhere(&world, "contracts.communication");
    world.configure(&json!({"contracts": {"communication": "Older.", "functionality": "Stays."}}));
    world.jeden(&["config", "set", "contracts.communication", "Newer."]).assert_ok();
    let server = Server::start(&world, &[]);
    open(&world, &server)
        .expect_value(COMMUNICATION, "Newer.")
        .type_in(COMMUNICATION, "")
        .click("Save")
        .expect("Saved");
    assert_eq!(elsewhere(&world, "contracts.communication"), default);
    assert_eq!(elsewhere(&world, "contracts.functionality")["value"], "Stays.");
}

#[test]
fn edits_that_did_not_reach_the_server_are_kept_across_tabs() {
    let world = World::new();
    let server = Server::start(&world, &[]);
    let mut page = open(&world, &server);
    page.type_in(COMMUNICATION, "Be brief.\nVery.").visit(&format!("{}#settings", server.url));
    page.expect_value(COMMUNICATION, "Be brief.\nVery.");
    server.stop();
    page.click("Save").expect("What you typed is kept").click("Tasks").expect("No sessions").click("Settings");
    page.expect_value(COMMUNICATION, "Be brief.\nVery.").expect("(not saved)").expect("The server does not answer");
    page.click("Discard my edits").expect_value(COMMUNICATION, "");
}
