//! SQLite databases, made and checked by Python's sqlite3.

use super::*;

fn sql(world: &World, statements: &str) -> String {
    let script = "import sqlite3, sys\ndb = sqlite3.connect('shop #1.db', isolation_level=None)\n\
                  print([db.execute(line).fetchall() for line in sys.argv[1].split(';')][-1])\ndb.close()";
    let mut python = world.command("python3");
    python.args(["-c", script, statements]);
    world.run(python).assert_ok().stdout.trim().to_owned()
}

fn shop() -> World {
    let world = World::new();
    let fill = "PRAGMA journal_mode = WAL; CREATE TABLE \"my fruit\" (id INTEGER PRIMARY KEY, name TEXT, kind TEXT);
                INSERT INTO \"my fruit\" VALUES (1, 'plum', 'stone'), (2, 'peach', 'stone')";
    sql(&world, fill);
    world
}

fn on_fruit(mut input: Value) -> Value {
    (input["path"], input["table"]) = ("shop #1.db".into(), "my fruit".into());
    input
}

#[test]
fn reading_changes_nothing_and_reaches_no_other_file() {
    let world = shop();
    world.given("fake.db", "text");
    let before = fs::read(world.path("shop #1.db")).unwrap();
    let other = world.root.join("other.db");
    let query = |text: &str| json!({"path": "shop #1.db", "query": text});
    expect(
        &world,
        &[],
        [
            ("read_sqlite", json!({"path": "shop #1.db"}), "CREATE TABLE"),
            ("read_sqlite", on_fruit(json!({})), "[2 rows]"),
            ("read_sqlite", on_fruit(json!({"key": 2})), "{\"id\":2,\"name\":\"peach\",\"kind\":\"stone\"}\n[1 row]"),
            ("read", json!({"path": "shop #1.db:my fruit:1"}), "plum"),
            ("read_sqlite", query("SELECT count(*) AS n FROM \"my fruit\""), r#"{"n":2}"#),
            (
                "read_sqlite",
                query("WITH c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c"),
                "first 200",
            ),
            ("read_sqlite", query("DELETE FROM \"my fruit\""), "only reads"),
            ("read_sqlite", query(&format!("ATTACH '{}' AS other", other.display())), "Refused"),
            ("read_sqlite", query(&format!("VACUUM INTO '{}'", other.display())), "Refused"),
            ("read_sqlite", json!({"path": "fake.db"}), "is not an SQLite database"),
        ],
    );
    assert_eq!(fs::read(world.path("shop #1.db")).unwrap(), before);
    assert!(!other.exists() && !world.exists("shop #1.db-wal") && !world.exists("shop #1.db-shm"));
}

#[test]
fn a_write_changes_exactly_one_row() {
    let world = shop();
    let odd = "pear'); DROP TABLE x; --";
    expect(
        &world,
        WRITE,
        [
            ("write_sqlite", on_fruit(json!({"action": "delete", "key": 1})), "you have not read it"),
            ("read_sqlite", on_fruit(json!({})), "plum"),
            (
                "write_sqlite",
                on_fruit(json!({"action": "delete", "keyColumn": "kind", "key": "stone"})),
                "matches 2 rows",
            ),
            (
                "write_sqlite",
                on_fruit(json!({"action": "delete", "keyColumn": "typo", "key": "typo"})),
                "no such column",
            ),
            ("write_sqlite", on_fruit(json!({"action": "insert", "row": {"name": odd}})), "Changed 1 row"),
            ("write_sqlite", on_fruit(json!({"action": "update", "key": 2, "row": {"kind": null}})), "Changed 1 row"),
            ("write", json!({"path": "shop #1.db:my fruit:2", "content": r#"{"name": "fig"}"#}), "Changed 1 row"),
            ("write_sqlite", on_fruit(json!({"action": "delete", "key": 1})), "Changed 1 row"),
        ],
    );
    assert_eq!(sql(&world, "SELECT * FROM \"my fruit\""), format!("[(2, 'fig', None), (3, \"{odd}\", None)]"));
}

#[test]
fn a_damaged_database_is_an_error() {
    let world = shop();
    let bytes = fs::read(world.path("shop #1.db")).unwrap();
    world.given("shop #1.db", &bytes[..200]);
    expect(&world, &[], [("read_sqlite", on_fruit(json!({})), "malformed")]);
}
