use std::fs;
use std::os::unix::fs::symlink;

use jeden_process::Command;
use jeden_workspace::{Level, Mode, Sandbox, Snapshot, Tracker, View, diff};

use crate::Site;

pub fn printed(view: &View, tracker: &Tracker, sandbox: &Sandbox, snapshot: &Snapshot, line: &str) -> String {
    view.run(tracker, sandbox, snapshot, Command::shell(line).merge_stderr(), &|| false).unwrap().stdout.text()
}

pub fn edited(tracker: &Tracker, snapshot: &Snapshot, path: &str, text: &str) -> Snapshot {
    snapshot.with([tracker.entry(path, text, Mode::File).unwrap()])
}

#[test]
fn a_check_sees_the_snapshot_and_changes_nothing() {
    let site =
        Site::with(&[("a", "real\n"), ("gone", ""), ("own/b", "real\n"), ("node_modules/dep/c", "dependency\n")]);
    symlink("../own", site.workspace.join("node_modules/own")).unwrap();
    assert!(std::process::Command::new("git").args(["init", "-q"]).arg(&site.workspace).status().unwrap().success());
    let tracker = site.tracker();
    let real = tracker.snapshot().unwrap();
    let shown = edited(&tracker, &real, "own/b", "shown\n").without(["gone"]);
    for sandbox in site.sandboxes() {
        let view = View::new(site.record.join("view"));
        let line =
            "ls; cat a node_modules/own/b node_modules/dep/c; echo oops > a; touch new node_modules/new; git add a";
        for _ in 0..2 {
            let text = printed(&view, &tracker, &sandbox, &shown, line);
            assert_eq!(text, "a\nnode_modules\nown\nreal\nshown\ndependency\n", "{}", sandbox.level());
        }
        assert_eq!(diff(&real, &tracker.snapshot().unwrap()), []);
        assert!(!site.workspace.join("node_modules/new").exists() && !site.workspace.join(".git/index").exists());
    }
}

#[test]
fn an_editable_install_imports_the_views_code_and_no_stale_bytecode() {
    let site = Site::with(&[("src/calc.py", "print(1)")]);
    let mut python = std::process::Command::new("python3");
    assert!(
        python.args(["-m", "venv", "--without-pip", ".venv"]).current_dir(&site.workspace).status().unwrap().success()
    );
    let library = fs::read_dir(site.workspace.join(".venv/lib")).unwrap().next().unwrap().unwrap().path();
    fs::write(library.join("site-packages/calc.pth"), site.workspace.join("src").to_str().unwrap()).unwrap();
    let tracker = site.tracker();
    let real = tracker.snapshot().unwrap();
    for sandbox in site.sandboxes() {
        let view = View::new(site.record.join("view"));
        for digit in 2..5 {
            let shown = edited(&tracker, &real, "src/calc.py", &format!("print({digit})"));
            assert_eq!(
                printed(&view, &tracker, &sandbox, &shown, ".venv/bin/python -c 'import calc'"),
                format!("{digit}\n")
            );
        }
    }
}

#[test]
fn cargo_rebuilds_when_a_file_goes_back_and_not_otherwise() {
    let program = |word: &str| format!("fn main() {{ println!(\"{word}\") }}");
    let site =
        Site::with(&[("Cargo.toml", "[package]\nname = \"a\"\nedition = \"2021\""), ("src/main.rs", &program("old"))]);
    let (tracker, sandbox, view) =
        (site.tracker(), site.sandboxes().last().unwrap(), View::new(site.record.join("view")));
    let old = tracker.snapshot().unwrap();
    let new = edited(&tracker, &old, "src/main.rs", &program("new"));
    for (snapshot, word, compiles) in [(&new, "new\n", true), (&old, "old\n", true), (&old, "old\n", false)] {
        let text = printed(&view, &tracker, &sandbox, snapshot, "cargo run --offline");
        assert!(text.ends_with(word) && text.contains("Compiling") == compiles, "{text}");
    }
    assert!(!site.workspace.join("target").exists());
}

#[test]
fn a_secret_view_leaves_nothing_in_a_shared_cache() {
    let site = Site::with(&[]);
    let tracker = site.tracker();
    let shown = edited(&tracker, &Snapshot::default(), "hidden", "secret\n");
    for sandbox in site.sandboxes().filter(|sandbox| sandbox.level() > Level::None) {
        let line = "c=${XDG_CACHE_HOME:-~/.cache}; mkdir -p $c; cp hidden $c; cp hidden $TMPDIR; cat $c/hidden";
        assert_eq!(
            printed(&View::new(site.record.join("view")).secret(), &tracker, &sandbox, &shown, line),
            "secret\n"
        );
        let search = sandbox.run(Command::shell("grep -rs secret ~ $TMPDIR/hidden ."), &|| false).unwrap();
        assert_eq!(search.stdout.text(), "");
    }
}

#[test]
fn what_cannot_be_redirected_is_a_stray() {
    let site = Site::with(&[("calc.js", "")]);
    let (tracker, outside) = (site.tracker(), site.workspace.parent().unwrap());
    let snapshot = tracker.snapshot().unwrap();
    let strays = |sandbox: &Sandbox| View::new(site.record.join("view")).strays(&tracker, sandbox, &snapshot);
    assert!(site.sandboxes().all(|sandbox| strays(&sandbox).is_empty()));

    site.sh(r#"mkdir -p ../node_modules ../home/.local/lib/python3/site-packages; ln -s "$PWD" ../node_modules/calc
               echo "install({'calc'}, '$PWD/build')" > ../home/.local/lib/python3/site-packages/_calc_editable_loader.py"#);
    for sandbox in site.sandboxes() {
        let found = strays(&sandbox).join("\n");
        let named = [outside.join("node_modules/calc").to_str().unwrap(), "_calc_editable_loader.py"]
            .map(|it| found.contains(it));
        // With mounts, the workspace's path is the view.
        assert_eq!(named, [sandbox.level() != Level::Mounts; 2], "{found}");
    }
}

#[test]
fn a_view_that_can_have_no_overlay_gets_copies() {
    let site = Site::with(&[("node_modules/dep/a", "real\n"), ("source", "stored\n")]);
    site.sh("git init -q; git add source");
    let tracker = site.tracker();
    let snapshot = tracker.snapshot().unwrap();
    for sandbox in site.sandboxes().filter(|sandbox| sandbox.level() == Level::Mounts) {
        // The kernel takes no option of more than 256 bytes.
        let view = View::new(site.record.join("v".repeat(250)));
        let line = "cat node_modules/dep/a; rm -r node_modules; git show :source; echo new > source; git add source";
        for _ in 0..2 {
            assert_eq!(printed(&view, &tracker, &sandbox, &snapshot, line), "real\nstored\n");
        }
        assert!(view.files().join(".git/HEAD").exists());
    }
    assert_eq!(site.sh("git show :source; cat node_modules/dep/a"), "stored\nreal\n");
}
