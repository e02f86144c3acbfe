use std::fs;

use super::*;

const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";

fn image(base64: &str, media_type: &str) -> Served {
    Served::ok(&json!({"success": true, "job_id": "job-7", "image_base64": base64, "mime_type": media_type}))
}

/// What the executor is told of its calls, one for each path.
fn generate<const N: usize>(world: &World, router: &Service, flags: &[&str], paths: [&str; N]) -> [String; N] {
    let steps =
        paths.map(|path| call("generate_image", json!({"prompt": "A dot, made-up-media-bearer", "path": path})));
    world.set("STADO_MEDIA_ROUTER_URL", &router.url).script(&question("the answer is given"), steps);
    world.pursue(flags);
    world.endpoint.last("execution").tool_results().try_into().unwrap()
}

#[test]
fn an_image_is_written_and_the_prompt_leaves_without_secrets() {
    let world = world_with_tokens();
    let router = always(image(PNG, "image/png"), &world);
    let [told] = generate(&world, &router, &["--allow-write"], ["art/dot.png"]);
    assert_contains(told, "It is image/png, 1x1, from job job-7.");
    let written = fs::read(world.path("art/dot.png")).unwrap();
    assert_eq!((&written[..4], written.len()), (&b"\x89PNG"[..], 70));

    let [asked] = &router.asked()[..] else { panic!("one call was expected") };
    assert_eq!([&asked.method, &asked.path, &asked.body], ["POST", "/image", r#"{"prompt":"A dot, [REDACTED]"}"#]);
    assert_eq!(asked.headers["authorization"], "Bearer made-up-media-bearer");
}

#[test]
fn the_grant_and_the_guards_come_before_the_call() {
    let world = world_with_tokens();
    let router = always(image(PNG, "image/png"), &world);
    world.given("old.png", "unread");
    assert_contains(&generate(&world, &router, &[], ["dot.png"])[0], "--allow-write");
    for told in generate(&world, &router, &["--allow-write"], ["../out.png", ".jeden/a.png", "old.png", "main.rs"]) {
        assert_contains(told, "Refused");
    }
    assert_eq!((router.asked().len(), world.read("old.png").as_str()), (0, "unread"));
}

#[test]
fn nothing_but_a_whole_image_is_written() {
    let wrong = [
        (image("PGh0bWw+PC9odG1sPjxodG1sPjwvaHRtbD4=", "image/png"), "is not a PNG"),
        (image(&PNG[..60], "image/png"), "incomplete image"),
        (image("", "image/png"), "image_base64 is missing"),
        (image("no base64!", "image/png"), "is not base64"),
        (image(PNG, "image/jpeg"), "the router calls it image/jpeg"),
        (Served::ok(&json!({"success": false, "error": "not allowed"})), "made no image: not allowed"),
    ];
    for (served, words) in failures("made-up-media-bearer").into_iter().chain(wrong) {
        let world = world_with_tokens();
        let router = always(served, &world);
        let [told] = generate(&world, &router, &["--allow-write"], ["dot.png"]);
        assert_contains(told, words);
        assert!(!world.exists("dot.png"));
    }
    let world = world_with_tokens();
    let router = always(image(PNG, "image/png"), &world);
    assert_contains(&generate(&world, &router, &["--allow-write"], ["dot.gif"])[0], "the router makes image/png");
    assert!(!world.exists("dot.gif"));
}

#[test]
fn the_tool_exists_only_with_an_address_and_a_token() {
    let world = world_with_tokens();
    let is_offered = || world.jeden(&["tools", "--json"]).stdout.contains(r#""name":"generate_image""#);
    assert!(!is_offered());
    world.set("STADO_MEDIA_ROUTER_URL", always(Served::HangUp, &world).url);
    assert!(is_offered());
    world.unset("JEDEN_MEDIA_ROUTER_TOKEN");
    assert!(!is_offered());
    assert_contains(world.jeden(&["doctor"]).stdout, "JEDEN_MEDIA_ROUTER_TOKEN holds no token");
}
