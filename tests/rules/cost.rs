//! What makes a proof cheap must change no verdict. The suites here are slow because they sleep.

use super::*;

const MODULES: [&str; 4] = ["a", "b", "c", "d"];

/// Four modules with a test file each. Every test notes its run in the one folder that all checks can write.
fn slow_project(set_up: &str) -> World {
    let world = World::new();
    for name in MODULES {
        world.given(format!("{name}.py"), "def value():\n    return 1\n\n\ndef spare():\n    return 0\n");
        world.given(format!("test_{name}.py"), test_file(name, 1));
    }
    let base = format!(
        "import os, socket, time, unittest\n\n\nclass Slow(unittest.TestCase):\n    def setUp(self):\n        \
         with open(os.path.expanduser('~/.cache/runs'), 'a') as log:\n            log.write(self.id() + '\\n')\n{set_up}\n        \
         time.sleep(0.35)\n"
    );
    world.given("slow.py", base).git_init();
    world
}

fn test_file(name: &str, value: u32) -> String {
    format!(
        "import {name}, slow\n\n\nclass Case(slow.Slow):\n    def test_{name}(self):\n        self.assertEqual({name}.value(), {value})\n"
    )
}

fn add_a_function(world: &World) {
    world.given("a.py", world.read("a.py") + "\n\ndef double(n):\n    return n * 2\n");
    world.given(
        "test_a.py",
        test_file("a", 1) + "\n    def test_double(self):\n        self.assertEqual(a.double(4), 8)\n",
    );
}

fn prove(world: &World, flags: &[&str]) -> Outcome {
    world.sh("rm -f ~/.cache/runs").assert_ok();
    world
        .set("JEDEN_LOG", "jeden_proof=debug")
        .jeden(&[&["prove", "--json", "--base", "HEAD", "--check", UNITTEST], flags].concat())
}

/// A test that the work has nothing to do with runs only with the whole suite.
fn whole_runs(world: &World) -> usize {
    world.read(world.home.join(".cache/runs")).matches("test_d\n").count()
}

fn has_mounts(world: &World) -> bool {
    world.jeden(&["doctor", "--json"]).stdout.contains("mounts")
}

#[test]
fn only_the_base_the_head_and_the_originals_run_whole_and_the_base_only_once() {
    let world = slow_project("");
    add_a_function(&world);
    let first = prove(&world, &[]).assert_grade("tested").assert_rule("unnoticedLines", "held", "notice 1 of 1");
    assert_eq!((whole_runs(&world), first.stderr.matches("check_ahead").count() >= 2), (3, has_mounts(&world)));

    let again = prove(&world, &[]).assert_grade("tested");
    assert_eq!(
        (whole_runs(&world), &again.json()["requests"][0]["frozen"]["baseline"]["runs"][0]["remembered"]),
        (2, &json!(true))
    );

    for change in ["export OTHER=1", "export JEDEN_SANDBOX=none", "jeden config set proof.rememberBase false"] {
        let line = format!("rm ~/.cache/runs; {change}; jeden prove --base HEAD --check '{UNITTEST}'");
        world.set("JEDEN_LOG", "").sh(&line).assert_ok();
        assert_eq!(whole_runs(&world), 3, "{change}");
    }
}

#[test]
fn of_many_changed_test_files_the_controls_take_one_and_the_others_only_if_that_shows_nothing() {
    let world = slow_project("");
    let add_test = |name: &str, body: &str| {
        world.given(
            format!("test_{name}.py"),
            test_file(name, 1) + &format!("\n    def test_new(self):\n        {body}\n"),
        );
    };
    add_a_function(&world);
    for name in ["b", "c", "d"] {
        add_test(name, &format!("self.assertEqual({name}.spare(), 0)"));
    }
    prove(&world, &[]).assert_rule("newTests", "held", "test_double");
    assert_eq!(whole_runs(&world), 3);

    add_test("a", "self.assertEqual(a.spare(), 0)");
    add_test("d", "import a; self.assertEqual(a.double(4), 8)");
    prove(&world, &[]).assert_grade("tested").assert_rule("newTests", "held", "test_d");
}

#[test]
fn a_new_test_that_is_skipped_costs_no_whole_run_on_the_base() {
    let world = slow_project("");
    add_a_function(&world);
    world.given(
        "test_a.py",
        world.read("test_a.py") + "\n    test_double = slow.unittest.skip('not here')(test_double)\n",
    );
    let outcome = prove(&world, &[]).assert_grade("untested");
    // The head runs again alone, since it skips more than the base. Only the whole suite can say that nothing notices a hunk.
    assert_eq!(whole_runs(&world), 4 + usize::from(has_mounts(&world)), "{}", outcome.stderr);
}

#[test]
fn a_refusal_runs_only_the_failing_file_again() {
    let world = slow_project("");
    world.given("b.py", "def value():\n    return 2\n");
    prove(&world, &[]).assert_refused_by("checks", "test_b");
    assert_eq!(whole_runs(&world), 2);
}

#[test]
fn a_remembered_failure_is_no_proof_that_the_work_mended_it() {
    let world =
        slow_project("        self.assertTrue(self.id()[-1] != 'b' or os.path.exists(os.path.expanduser('~/ready')))");
    world.given("notes.txt", "first");
    prove(&world, &[]).assert_refused_by("checks", "test_b");

    world.given(world.home.join("ready"), "");
    let outcome = prove(&world, &[]).assert_grade("untested").assert_rule(
        "undoControl",
        "notApplied",
        "passes without the work too",
    );
    assert_eq!(outcome.json()["requests"][0]["frozen"]["baseline"]["runs"][0]["remembered"], true);
}

#[test]
fn a_suite_with_a_fixed_port_gets_the_right_verdicts() {
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let listen = format!(
        "        self.server = socket.create_server(('127.0.0.1', {port}))\n        self.addCleanup(self.server.close)"
    );
    let world = slow_project(&listen);
    add_a_function(&world);
    prove(&world, &[]).assert_grade("tested");
    world.given("c.py", "def value():\n    return 2\n");
    prove(&world, &[]).assert_refused_by("checks", "test_c");
}

/// Cut off from the service, these tests would pass whatever the code does.
#[test]
fn a_run_that_missed_the_network_counts_for_nothing() {
    let world = slow_project("");
    let port = world.endpoint.address().port();
    let lenient = format!(
        "import b, slow, socket\n\n\nclass Case(slow.Slow):\n    def test_b(self):\n        \
         if socket.socket().connect_ex(('127.0.0.1', {port})) == 0:\n            self.assertEqual(b.value(), 1)\n"
    );
    world.given("test_b.py", lenient).sh("git commit -qam Lenient").assert_ok();
    world.given("b.py", "def value():\n    return 2\n");
    prove(&world, &[]).assert_refused_by("checks", "test_b");
}

#[test]
fn a_failure_that_comes_from_the_crowd_is_not_held_against_the_work() {
    let one_database = "        import fcntl\n        self.lock = open(os.path.expanduser('~/.cache/database'), 'w')\n        \
                        self.addCleanup(self.lock.close)\n        fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)";
    let world = slow_project(one_database);
    add_a_function(&world);
    let outcome = prove(&world, &[]).assert_grade("tested");
    assert_eq!(outcome.json()["requests"][0]["frozen"]["baseline"]["runs"][0]["succeeded"], true);
}

#[test]
fn the_crowd_is_not_blamed_for_code_that_fails_only_sometimes() {
    let world = slow_project("");
    world.given(
        "b.py",
        "import os\n\n\ndef value():\n    with open(os.path.expanduser('~/.cache/calls'), 'a') as calls:\n        \
         calls.write('.')\n        return 1 if calls.tell() in (2, 3) else 2\n",
    );
    prove(&world, &[]).assert_refused_by("checks", "test_b");
}

#[test]
fn a_new_test_file_that_patches_the_code_for_another_is_still_found() {
    let world = slow_project("");
    world.given("d.py", "def value():\n    return 2\n");
    world.given("test_a.py", format!("import d\nd.value = lambda: 1\n{}", test_file("a", 1)));
    prove(&world, &[]).assert_refused_by("originals", "test_d");
}

#[test]
fn a_hunk_is_listed_only_if_the_far_tests_miss_it_too() {
    let world = slow_project("");
    world.given("a.py", world.read("a.py").replace("return 0", "return 5"));
    assert_eq!(prove(&world, &[]).assert_grade("untested").json()["unnoticed"], json!([{"path": "a.py", "line": 6}]));

    world
        .given("test_c.py", test_file("c", 1) + "        self.assertEqual(__import__(chr(97)).spare(), 5)\n")
        .sh("git commit -qm Far test_c.py")
        .assert_ok();
    world.given("notes.txt", "so that the undo control does not answer for the hunk");
    assert_eq!(
        prove(&world, &[]).assert_rule("unnoticedLines", "held", "notice 1 of 1").json()["unnoticed"],
        json!([])
    );
}

#[test]
fn the_summary_counts_the_hunks_that_were_left_out() {
    let world = World::new();
    let functions =
        |sum: &str| String::from_iter((0..120).map(|at| format!("def f{at}():\n    return {sum}{at}\n\n\n")));
    world.given("a.py", "FIRST = 1\n").given("b.py", functions("")).git_init();
    world.given("a.py", "FIRST = 2\n").given("b.py", functions("0 + "));
    let check = ["prove", "--base", "HEAD", "--check", "python3 -B -c 'import a, b'"];
    let summary = world.jeden(&[&check[..], &["--json"]].concat()).assert_ok().json();
    let left_out = 121 - summary["unnoticed"].as_array().unwrap().len();
    assert!(left_out >= 21);
    assert_contains(summary.to_string(), &format!("left out {left_out} of 121 hunks, in b.py"));
    assert_contains(world.jeden(&check).assert_ok().stdout, " of 121 hunks, in b.py");
}

#[test]
fn cargo_starts_from_the_users_dependencies_and_never_from_their_own_crates() {
    const CHECK: &str = "cargo test --offline 2>&1 | tee -a ~/.cache/built | grep -q 'test result: ok. 1 passed'";
    let source = |sum: &str| {
        format!("pub fn three() -> u32 {{ {sum} }}\n#[test]\nfn is_three() {{ assert_eq!(three(), 3); }}\n")
    };
    for level in ["mounts", "landlock"] {
        let world = World::new();
        world.given(
            "../library/Cargo.toml",
            "[package]\nname = \"some-library\"\nversion = \"1.0.0\"\nedition = \"2021\"\n",
        );
        world.given("../library/src/lib.rs", "pub const ONE: u32 = 1;\n");
        world.sh("cd ../library && git init -q && git add -A && git -c user.name=N -c user.email=n@example.com commit -qm L").assert_ok();
        let dependency = format!("some-library = {{ git = \"file://{}/library\" }}", world.root.display());
        world.given(
            "Cargo.toml",
            format!(
                "[package]\nname = \"own\"\nversion = \"1.0.0\"\nedition = \"2021\"\n[dependencies]\n{dependency}\n"
            ),
        );
        world.given("src/lib.rs", source("some_library::ONE + 2")).given(".gitignore", "target\n");
        world.sh("cargo test").assert_ok();
        // The user's build is of sound code, and newer than the broken code that is judged.
        world
            .git_init()
            .given("src/lib.rs", source("some_library::ONE + 3"))
            .sh("touch -d 2001-01-01 src/lib.rs")
            .assert_ok();
        let stamps = || world.sh("find target -type f -printf '%p %T@ %s\\n' | sort").stdout;
        let before = stamps();

        world
            .set("JEDEN_SANDBOX", level)
            .jeden(&["prove", "--json", "--base", "HEAD", "--check", CHECK])
            .assert_refused_by("checks", "exited with 1");
        let executor = "cargo build --offline 2>> ~/.cache/built; sed -i 's/+ 3/+ 2/' src/lib.rs";
        judge_command(&world, executor, CHECK, &["--isolate"]).assert_complete();
        let built = world.read(world.home.join(".cache/built"));
        assert_contains(&built, "Compiling own");
        assert_lacks(&built, "Compiling some-library");
        assert_eq!(stamps(), before);
    }
}
