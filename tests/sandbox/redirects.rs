//! Checks load the tree under test, whatever names the user's checkout.

use super::*;

const EDIT: &str = "sed -i s/=1/=2/ src/calc.* src/calc/*.py";
const IMPORT: &str = "python3 -B -c 'import calc; assert calc.answer == 2'";
const REQUIRE: &str = r#"node -e 'process.exit(require("sums/calc.js").answer - 2)'"#;

fn project(world: &World) {
    world.given("src/calc/__init__.py", "answer=1\n").given("src/calc.js", "exports.answer=1;\n");
    world.given_executable("src/calc.sh", "#!/bin/sh\nanswer=1; test $answer = 2\n");
    world.given(".gitignore", "node_modules\nbuild\n").git_init();
}

/// `install` returns a check that passes once the sources are edited. In place, the check edits its own view; isolated,
/// the executor edits the worktree and runs the check too. Either way the checkout's sources stay as they were.
fn follows_the_work(install: impl Fn(&World) -> String) {
    for world in every_level() {
        project(&world);
        let check = install(&world);
        assert_ne!(world.sh(&check).code, 0);
        gate(&world, FIX, &format!("{EDIT} && {check} && {FIXED}"), &[]).assert_complete();
        gate(&world, EDIT, &check, &["--isolate"]).assert_complete();
        assert_eq!(world.read("src/calc.js"), "exports.answer=1;\n");
    }
}

fn put_on_path(world: &World, folder: &Path) {
    let rest = std::env::var_os("PATH").unwrap();
    world.set("PATH", std::env::join_paths([folder.into()].into_iter().chain(std::env::split_paths(&rest))).unwrap());
}

/// Makes a virtual environment outside the checkout, and returns its `site-packages`.
fn environment(world: &World) -> PathBuf {
    world.sh("python3 -m venv --without-pip ~/env").assert_ok();
    put_on_path(world, &world.home.join("env/bin"));
    world.sh("echo ~/env/lib/*/site-packages").stdout.trim().into()
}

fn text(path: PathBuf) -> String {
    path.into_os_string().into_string().unwrap()
}

#[test]
fn an_editable_install_in_an_outside_environment_even_if_the_check_sets_its_own_path() {
    follows_the_work(|world| {
        world.given(environment(world).join("calc.pth"), text(world.path("src")));
        format!("PYTHONPATH=. {IMPORT}")
    });
}

#[test]
fn an_editable_install_in_the_user_site_that_renames_its_package() {
    follows_the_work(|world| {
        let site = PathBuf::from(world.sh("python3 -m site --user-site").stdout.trim());
        let finder = format!(
            "import sys, importlib.util as util\nMAPPING = {{'sums': '{}'}}\nclass Finder:\n  def find_spec(name, *_):\n    \
             return util.spec_from_file_location(name, MAPPING[name] + '/__init__.py') if name in MAPPING else None\n\
             sys.meta_path.append(Finder)\n",
            text(world.path("src/calc"))
        );
        world.given(site.join("__editable___sums_finder.py"), finder);
        world.given(site.join("__editable__.sums.pth"), "import __editable___sums_finder\n");
        format!("PYTHONPATH=. {}", IMPORT.replace("calc", "sums"))
    });
}

#[test]
fn search_paths_and_absolute_paths_in_the_check() {
    follows_the_work(|world| {
        world.set("PYTHONPATH", world.path("src"));
        put_on_path(world, &world.path("src"));
        let absolute = text(world.path("src/calc.sh"));
        format!("{IMPORT} && calc.sh && sh '{absolute}' && {}", absolute.replace(' ', "\\ "))
    });
}

#[test]
fn packages_and_programs_that_npm_has_linked() {
    follows_the_work(|world| {
        let link = r#"mkdir -p ~/npm/lib ~/npm/bin node_modules; ln -s "$PWD/src" ~/npm/lib/sums
                      ln -s ../lib/sums/calc.sh ~/npm/bin/calc; ln -s ../../home/npm/lib/sums node_modules/sums"#;
        world.sh(link).assert_ok();
        put_on_path(world, &world.home.join("npm/bin"));
        format!("calc && {REQUIRE}")
    });
}

#[test]
fn a_build_folder_that_was_configured_with_absolute_paths() {
    follows_the_work(|world| {
        world.given("build/test.sh", format!("'{}'", text(world.path("src/calc.sh"))));
        "sh build/test.sh".to_owned()
    });
}

#[test]
fn installs_that_lead_to_another_clone() {
    follows_the_work(|world| {
        world
            .sh("git clone -q . ../clone && mkdir node_modules && ln -s ../../clone/src node_modules/sums")
            .assert_ok();
        world.given(environment(world).join("calc.pth"), text(world.root.join("clone/src")));
        format!("{IMPORT} && {REQUIRE}")
    });
}

#[test]
fn an_install_of_another_project_is_left_alone() {
    for world in every_level() {
        project(&world);
        world.given("../other/setup.py", "").given("../other/src/geometry.py", "");
        world.given(environment(&world).join("other.pth"), text(world.root.join("other/src")));
        let check = format!("python3 -c 'import geometry, sys; assert \"other/src\" in sys.path[-1]' && {FIXED}");
        gate(&world, FIX, &check, &[]).assert_complete();
    }
}

#[test]
fn an_isolated_executor_runs_its_own_work() {
    for world in every_level() {
        project(&world);
        world.given(environment(&world).join("calc.pth"), text(world.path("src")));
        gate(&world, &format!("{EDIT} && {IMPORT} && {FIX}"), FIXED, &["--isolate"]).assert_complete();
    }
}

#[test]
#[ignore = "needs go"]
fn a_go_workspace_outside_the_checkout() {
    follows_the_work(|world| {
        world.given("go.mod", "module sums\ngo 1.18\n").given("src/calc.go", "package calc\nconst Answer=1\n");
        world.given("../tool/go.mod", "module tool\ngo 1.18\n");
        world.given(
            "../tool/main.go",
            "package main\nimport (\"os\"; calc \"sums/src\")\nfunc main() { os.Exit(2 - calc.Answer) }\n",
        );
        world.given("../go.work", "go 1.18\nuse (\n\t./tool // the caller\n\t\"./the project\"\n)\n");
        world.set("GOWORK", world.root.join("go.work")).set("GOFLAGS", "-buildvcs=false");
        "go run tool".to_owned()
    });
}
