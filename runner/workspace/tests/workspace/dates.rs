//! Snapshots take turns in one view, and no build of one passes for a build of another.

use jeden_workspace::{Sandbox, Snapshot, View};

use crate::Site;
use crate::views::{edited, printed};

const RULES: &str = "out/joined: a b\n\tmkdir -p out; cat a b > $@\nparser.c: parser.y\n\tmissing-tool\n";

#[test]
fn make_never_takes_stale_output_for_fresh_and_rebuilds_nothing_else() {
    let site = Site::with(&[("Makefile", RULES), (".gitignore", "out"), ("a", "0"), ("b", "0")]);
    for sandbox in site.sandboxes() {
        site.sh("printf 0 | tee a b; touch -d 2020-01-01 a b parser.y; touch -d 2020-01-02 parser.c; make -sB");
        let (tracker, view) = (site.tracker(), View::new(site.record.join("view")));
        let joined = |snapshot: &Snapshot| {
            printed(&view, &tracker, &sandbox, snapshot, "make -s out/joined parser.c; cat out/joined")
        };
        let base = tracker.snapshot().unwrap();
        assert_eq!(joined(&base), "00");
        // The work hides its edit behind an old date, so by hand the old output passes for fresh.
        site.sh("printf 1 > a; touch -d 2019-01-01 a; touch out/joined");
        let hidden = tracker.snapshot().unwrap();
        assert_eq!([joined(&hidden), joined(&hidden)], ["10", "10"]);
        site.sh("printf 1 > b; make -sB");
        let head = tracker.snapshot().unwrap();

        let undone = |paths: &[&str]| head.with(paths.iter().map(|path| base.get(path).unwrap().clone()));
        let turns = [
            (base.clone(), "00"),
            (head.clone(), "11"),
            (undone(&["a"]), "01"),
            (undone(&["b", "out/joined"]), "10"),
            (undone(&["out/joined"]), "11"),
            (edited(&tracker, &head, "b", "2"), "12"),
            (edited(&tracker, &base, "a", "2"), "20"),
        ];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..30 {
            let (snapshot, expected) = random.choice(&turns).unwrap();
            assert_eq!(joined(snapshot), *expected, "{}", sandbox.level());
        }
    }
}

#[test]
fn a_folder_that_make_builds_is_older_than_a_changed_source() {
    let site = Site::with(&[("Makefile", "out: a\n\tmkdir -p out; cp a out/\n"), ("a", "0")]);
    site.sh("make -s");
    let tracker = site.tracker();
    let real = tracker.snapshot().unwrap();
    for sandbox in site.sandboxes() {
        let (view, shown) = (View::new(site.record.join("view")), edited(&tracker, &real, "a", "1"));
        assert_eq!(printed(&view, &tracker, &sandbox, &shown, "make -s; cat out/a"), "1");
    }
}

#[test]
fn a_borrowed_folder_keeps_its_place_in_the_order() {
    let site = Site::with(&[("package.json", "{}"), ("node_modules/dep/index.js", "")]);
    site.sh("touch -d 2020-01-01 package.json; touch -d 2020-01-02 node_modules; touch -d 2020-01-03 later");
    let tracker = site.tracker();
    let real = tracker.snapshot().unwrap();
    for sandbox in site.sandboxes() {
        let listed = printed(&View::new(site.record.join("view")), &tracker, &sandbox, &real, "ls -t");
        assert_eq!(listed, "later\nnode_modules\npackage.json\n", "{}", sandbox.level());
    }
}

#[test]
fn cargo_rebuilds_what_an_earlier_process_left_in_the_view() {
    let program = |word: &str| format!("fn main() {{ println!(\"{word}\") }}");
    let site =
        Site::with(&[("Cargo.toml", "[package]\nname = \"a\"\nedition = \"2021\""), ("src/main.rs", &program("old"))]);
    let (tracker, sandbox) = (site.tracker(), site.sandboxes().next().unwrap());
    let old = tracker.snapshot().unwrap();
    for (snapshot, word) in [(&edited(&tracker, &old, "src/main.rs", &program("new")), "new\n"), (&old, "old\n")] {
        let view = View::new(site.record.join("view"));
        assert_eq!(printed(&view, &tracker, &sandbox, snapshot, "cargo run -q --offline"), word);
    }
}

#[test]
fn bytecode_that_is_kept_elsewhere_is_not_trusted() {
    let site = Site::with(&[("calc.py", "print(1)")]);
    let tracker = site.tracker();
    let real = tracker.snapshot().unwrap();
    for sandbox in site.sandboxes() {
        let mut policy = sandbox.policy().clone();
        policy.environment.insert("PYTHONPYCACHEPREFIX".into(), site.workspace.with_file_name("home/.cache").into());
        let (sandbox, view) = (Sandbox::new(policy), View::new(site.record.join("view")));
        for digit in 2..6 {
            let shown = edited(&tracker, &real, "calc.py", &format!("print({digit})"));
            assert_eq!(printed(&view, &tracker, &sandbox, &shown, "python3 -c 'import calc'"), format!("{digit}\n"));
        }
    }
}

#[test]
#[ignore = "needs go"]
fn go_reruns_a_test_whose_source_or_data_has_changed() {
    let test = "package a\nimport (\"os\"; \"testing\")\nfunc TestA(t *testing.T) { if data, _ := os.ReadFile(\"data\"); \
                string(data) != Word { t.Fail() } }";
    let site = Site::with(&[("go.mod", "module a"), ("a.go", "package a; const Word = `1`"), ("a_test.go", test)]);
    site.sh("printf 1 > data; touch -d 2020-01-01 *");
    let (tracker, sandbox) = (site.tracker(), site.sandboxes().last().unwrap());
    let (good, view) = (tracker.snapshot().unwrap(), View::new(site.record.join("view")));
    let (source, data) =
        (edited(&tracker, &good, "a.go", "package a; const Word = `2`"), edited(&tracker, &good, "data", "2"));
    for (snapshot, status) in [(&good, "0\n"), (&data, "1\n"), (&good, "0\n"), (&source, "1\n"), (&good, "0\n")] {
        assert_eq!(printed(&view, &tracker, &sandbox, snapshot, "go test . >/dev/null; echo $?"), status);
    }
}
