//! Zip and tar archives, made and checked by tar and Python's zipfile.

use super::*;

const ARCHIVES: [&str; 3] = ["a.zip", "a.tar", "a.tar.gz"];

fn packed() -> (World, String) {
    let world = World::new();
    let long = format!("in/{}.txt", "long-name-".repeat(15));
    world.given("in/old.txt", "old").given("in/gone.txt", "gone").given(&long, "kept");
    world.given_executable("in/run.sh", "one\ntwo\n");
    world.sh("python3 -m zipfile -c a.zip in && tar cf a.tar in && tar czf a.tar.gz in && rm -r in").assert_ok();
    (world, long)
}

#[test]
fn an_archive_is_listed_read_and_rewritten_with_its_other_entries_intact() {
    let (world, long) = packed();
    for path in ARCHIVES {
        expect(
            &world,
            WRITE,
            [
                ("write_archive", json!({"path": path, "entry": "x", "content": ""}), "you have not read it"),
                ("read_archive", json!({"path": path}), &format!("{long} (4 bytes)")),
                ("read_archive", json!({"path": path, "entry": "in/run.sh", "selector": "2"}), "]\n2:two"),
                ("read_archive", json!({"path": path, "entry": "nothing"}), "has no entry nothing"),
                ("write_archive", json!({"path": path, "entry": "in/old.txt", "content": "new"}), "Changed"),
                ("write_archive", json!({"path": path, "entry": "in/gone.txt", "action": "delete"}), "Changed"),
                ("write", json!({"path": format!("{path}:in/added.txt"), "content": "added"}), "Changed"),
                ("read", json!({"path": format!("{path}:in/added.txt")}), "]\nadded"),
            ],
        );
        let unpack = if path == "a.zip" { "python3 -m zipfile -e a.zip ." } else { &format!("tar xf {path}") };
        world.sh(&format!("rm -rf in && {unpack}")).assert_ok();
        assert_eq!(["in/old.txt", "in/added.txt", &long].map(|name| world.read(name)), ["new", "added", "kept"]);
        assert!(!world.exists("in/gone.txt"));
    }
    world.sh("test -x in/run.sh").assert_ok();
}

#[test]
fn a_new_archive_takes_no_entry_that_would_escape() {
    let world = World::new();
    let put = |entry| json!({"path": "new.tgz", "entry": entry, "content": "x"});
    expect(
        &world,
        WRITE,
        [
            ("write_archive", put("../up"), "is no file inside the archive"),
            ("write_archive", put("/abs"), "is no file inside the archive"),
            ("write_archive", put("a\\..\\b"), "is no file inside the archive"),
            ("write_archive", put("fine"), "Created new.tgz"),
        ],
    );
    assert_eq!(world.sh("tar tzf new.tgz").stdout, "fine\n");
}

#[test]
fn a_corrupt_archive_and_an_entry_that_inflates_too_far_are_errors() {
    let (world, _) = packed();
    for name in ARCHIVES {
        let bytes = fs::read(world.path(name)).unwrap();
        world.given(name, &bytes[..700.min(bytes.len() / 2)]);
    }
    world.sh("truncate -s 17M zeros && python3 -m zipfile -c large.zip zeros && rm zeros").assert_ok();
    expect(&world, &[], ARCHIVES.map(|name| ("read_archive", json!({"path": name}), "cannot read the archive")));
    expect(&world, &[], [("read_archive", json!({"path": "large.zip", "entry": "zeros"}), "limit of 16 MiB")]);
}
