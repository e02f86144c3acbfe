use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;
use std::time::Duration;

use jeden_workspace::{Error, Mode, Snapshot, diff};

use crate::Site;

fn changes(old: &Snapshot, new: &Snapshot) -> Vec<String> {
    diff(old, new).iter().map(ToString::to_string).collect()
}

#[test]
fn an_edit_of_the_same_size_and_date_is_seen() {
    let site = Site::with(&[("a", "0")]);
    let (tracker, path) = (site.tracker(), site.workspace.join("a"));
    let date = path.metadata().unwrap().modified().unwrap();
    for round in 1..6 {
        // Both a stamp too young to trust and a trusted one.
        std::thread::sleep(Duration::from_millis(round % 2 * 40));
        let before = tracker.snapshot().unwrap();
        site.write("a", &round.to_string());
        File::open(&path).unwrap().set_modified(date).unwrap();
        assert_eq!(changes(&before, &tracker.snapshot().unwrap()), ["modified a"]);
    }
}

#[test]
fn a_tree_that_is_scanned_in_parallel_stays_in_path_order() {
    let site = Site::with(&[]);
    let wide = (0..600).map(|file| format!("wide/{file}"));
    let alike = (0..20).flat_map(|name| ["/x", ".x", "0", "-x/y"].map(|ending| format!("many/{name}_{ending}")));
    let mut paths: Vec<_> = wide.chain(alike).chain(["a/".repeat(250) + "deep"]).collect();
    paths.iter().for_each(|path| site.write(path, path));
    paths.sort();

    let tracker = site.tracker();
    let snapshot = tracker.snapshot().unwrap();
    assert_eq!(Vec::from_iter(snapshot.entries().iter().map(|entry| entry.path.to_str().unwrap())), paths);
    assert!(paths.iter().all(|path| tracker.read(snapshot.get(path).unwrap()).unwrap() == path.as_bytes()));
}

#[test]
fn ignored_files_are_tracked_but_stay_out_of_the_tree_digest() {
    let files = [(".gitignore", "\u{feff}*.log\r\nout/\r\n"), ("a.b", ""), ("a/b", ""), ("a0", "")];
    let (clean, used) = (Site::with(&files), Site::with(&files));
    for path in ["x.log", "out/y", "node_modules/z", ".jeden/usage.json", "a/__pycache__/b.pyc", ".git/HEAD"] {
        used.write(path, "");
    }
    let (clean, used) = (clean.tracker().snapshot().unwrap(), used.tracker().snapshot().unwrap());
    assert_eq!(changes(&clean, &used), ["added out/y (git-ignored)", "added x.log (git-ignored)"]);
    assert_eq!(clean.tree_digest(), used.tree_digest());
    assert!(files.iter().all(|(path, _)| used.get(path).is_some()));
}

#[test]
fn neither_a_marker_nor_an_ignore_rule_hides_a_change() {
    let site = Site::with(&[("src/lib/a.py", "1"), ("src/bin/b", "")]);
    let baseline = site.tracker().snapshot().unwrap();
    for (path, text) in [("src/pyvenv.cfg", ""), (".gitignore", "src"), ("src/lib/a.py", "2")] {
        site.write(path, text);
    }
    assert!(changes(&baseline, &site.tracker().snapshot().unwrap()).contains(&"modified src/lib/a.py".into()));
}

#[test]
#[cfg(target_os = "linux")]
fn odd_files_survive_a_torn_store() {
    let site = Site::with(&[("line\nbreak", "text")]);
    fs::write(site.workspace.join(OsStr::from_bytes(b"caf\xe9")), "").unwrap();
    symlink("/nowhere", site.workspace.join("link")).unwrap();
    let _socket = UnixListener::bind(site.workspace.join("socket")).unwrap();
    let first = site.tracker().snapshot().unwrap();
    let mut pack = File::options().append(true).open(site.record.join("store/objects.pack")).unwrap();
    pack.write_all(&[0; 100]).unwrap();
    site.write("later", "more");
    let second = site.tracker().snapshot().unwrap();

    let tracker = site.tracker();
    let (first, second) = (tracker.load(first.id()).unwrap(), tracker.load(second.id()).unwrap());
    assert_eq!(changes(&Snapshot::default(), &first), [r#"added "caf\351""#, r#"added "line\012break""#, "added link"]);
    assert_eq!(tracker.read(second.get("link").unwrap()).unwrap(), b"/nowhere");
    assert_eq!(tracker.read(second.get("later").unwrap()).unwrap(), b"more");
}

#[test]
fn a_bounded_diff_lists_every_file_and_keeps_short_ones_whole() {
    let site = Site::with(&[("gone", "bye\n"), ("short", "a\nb\n")]);
    let tracker = site.tracker();
    let before = tracker.snapshot().unwrap();
    site.write("long", &"line\n".repeat(5000));
    site.write("short", "a\nc");
    fs::remove_file(site.workspace.join("gone")).unwrap();
    let text = tracker.render(&diff(&before, &tracker.snapshot().unwrap()), 2000).unwrap();
    assert!(text.len() <= 2000 && text.starts_with("deleted gone\nadded long\nmodified short\n"), "{text}");
    assert!(text.ends_with("+++ b/short\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n\\ No newline at end of file\n"), "{text}");
}

#[test]
fn a_file_laid_over_a_snapshot_displaces_what_is_in_its_way() {
    let site = Site::with(&[("a", ""), ("b/c", ""), ("b.txt", "")]);
    let tracker = site.tracker();
    let base = tracker.snapshot().unwrap();
    let laid = base.with(["./a/x", "b"].map(|path| tracker.entry(path, "", Mode::File).unwrap()));
    assert_eq!(changes(&base, &laid), ["deleted a", "added a/x", "added b", "deleted b/c"]);
    assert!(matches!(tracker.entry("../a", "", Mode::File), Err(Error::Outside(_))));
}

#[test]
fn permissions_and_empty_folders_are_stored_but_stay_out_of_the_tree_digest() {
    let site = Site::with(&[("keys/id", "secret"), ("run", "")]);
    site.sh("chmod 755 keys run; chmod 644 keys/id");
    let plain = site.tracker().snapshot().unwrap();
    site.sh("chmod 700 keys; chmod 600 keys/id; chmod 750 run; mkdir -m 755 out out/logs");
    let private = site.tracker().load(site.tracker().snapshot().unwrap().id()).unwrap();

    assert_eq!(["keys/id", "run"].map(|path| private.get(path).unwrap().permissions), [Some(0o600), Some(0o750)]);
    let folders = private.folders().iter().map(|folder| (folder.path.to_str().unwrap(), folder.permissions));
    assert_eq!(Vec::from_iter(folders), [("keys", 0o700), ("out/logs", 0o755)]);
    assert_ne!(plain.id(), private.id());
    assert_eq!(plain.tree_digest(), private.tree_digest());
}

#[test]
fn a_snapshot_of_the_first_release_keeps_its_id_and_its_tree_digest() {
    let site = Site::with(&[]);
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/sessions/samples/1/sessions/sample/store");
    site.sh(&format!("cp -r '{sample}' '{}'", site.record.display()));
    let id = "8232122a308340d7ca77556fb8238255f5fc82065cf49bd6124eb9a82e8b7782".parse().unwrap();
    let released = site.tracker().load(id).unwrap();

    assert!(released.entries().iter().all(|entry| entry.permissions.is_none()));
    assert_eq!(released.with([]).id(), id);
    site.write("seed.txt", "seed\n");
    site.write("a.txt", "a");
    assert_eq!(site.tracker().snapshot().unwrap().tree_digest(), released.tree_digest());
}

#[test]
fn a_dependency_stamp_notices_an_edit_and_overlooks_caches() {
    let site = Site::with(&[("node_modules/sums/index.js", "a - b"), ("web/node_modules/other/index.js", "")]);
    let tracker = site.tracker();
    let snapshot = tracker.snapshot().unwrap();
    let before = tracker.dependency_stamp(&snapshot);
    site.sh("cd node_modules; mkdir .vite sums/__pycache__; touch .vite/x sums/__pycache__/x .package-lock.json");
    assert_eq!(tracker.dependency_stamp(&snapshot), before);

    site.sh("cd node_modules/sums; cp -p index.js ../.vite/x; echo a+ b > index.js; touch -r ../.vite/x index.js");
    let after = tracker.dependency_stamp(&snapshot);
    assert_ne!(after["node_modules"], before["node_modules"]);
    assert_eq!(after["web/node_modules"], before["web/node_modules"]);
}
