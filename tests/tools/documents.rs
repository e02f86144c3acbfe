//! Documents and images, made by `fixtures/make.sh`.

use super::*;

const DOCUMENTS: [&str; 5] = ["harvest.pdf", "harvest.docx", "harvest.xlsx", "harvest.ipynb", "harvest.html"];
const IMAGES: [&str; 4] = ["glow.png", "glow.jpg", "glow.gif", "glow.webp"];

fn with_fixtures(shorten: impl Fn(usize) -> usize) -> World {
    let world = World::new();
    for name in DOCUMENTS.iter().chain(&IMAGES) {
        let bytes = fixture(name);
        world.given(name, &bytes[..shorten(bytes.len())]);
    }
    world
}

fn image_urls(request: &Request) -> Vec<&str> {
    let parts = request.messages().iter().filter_map(|message| message["content"].as_array()).flatten();
    parts.filter_map(|part| part["image_url"]["url"].as_str()).collect()
}

#[test]
fn each_kind_of_document_becomes_text() {
    let path = |name| json!({"path": name});
    let [.., html, _] = expect(
        &with_fixtures(|whole| whole),
        &[],
        [
            ("read_document", path("harvest.pdf"), "## Page 1\nPlums ripen in Kraków.\n## Page 2\nPears come later."),
            ("read", path("harvest.pdf:2"), "]\n2:Plums ripen in Kraków.\n"),
            ("read_document", path("harvest.docx"), "Plums & pears ripen in Kraków.\nFruit\tCrates\nPlum\t12\n"),
            ("read", path("harvest.xlsx"), "Plum\t12\t2024-09-01\n## Sheet Notes, from row 3 and column 2\nKraków"),
            ("read_document", path("harvest.ipynb"), "code\nprint(6 * 7)\n### Output\n42"),
            ("read_document", path("harvest.html"), "Plums & *pears* ripen in Kraków."),
            ("read_document", path("glow.png"), "is no PDF"),
        ],
    );
    assert_lacks(html, "font-");
}

#[test]
fn a_corrupt_document_is_an_error_and_the_run_goes_on() {
    let cases = ["harvest.pdf", "harvest.docx", "harvest.xlsx", "harvest.ipynb"];
    let cases = cases.map(|name| ("read_document", json!({"path": name}), "Failed: cannot read harvest."));
    expect(&with_fixtures(|whole| whole / 2), &[], cases);
}

#[test]
fn a_document_that_a_reviewer_reads_is_evidence_at_its_place() {
    let world = with_fixtures(|whole| whole);
    world.script(&plan(["harvest.pdf mentions pears"]), []);
    let plan = plan(["harvest.pdf mentions pears"]);
    let cite_the_read = step(move |shown| say(approval(&plan, &[shown.observations().pop().unwrap()])));
    world.endpoint.script("review", [call("read_document", json!({"path": "harvest.pdf"})), cite_the_read]);
    world.pursue(&[]).assert_complete();
    assert_contains(world.endpoint.last("review").last(), "Pears come later");
}

#[test]
fn images_reach_the_provider_as_pixels_and_the_conversation_stays_text() {
    let world = with_fixtures(|whole| whole);
    let batch = calls(IMAGES.map(|name| ("read_image", json!({"path": name}))));
    let outcome = world.script(&question("the answer is given"), [batch]).pursue(&[]).assert_complete();
    let request = world.endpoint.last("execution");
    request.assert_paired();
    let urls = image_urls(&request);
    let kinds: Vec<_> = urls.iter().map(|url| url.split([':', ';']).nth(1).unwrap()).collect();
    assert_eq!(kinds, ["image/png", "image/jpeg", "image/gif", "image/webp"]);
    for (url, result) in urls.iter().zip(request.tool_results()) {
        let encoded = url.split_once(',').unwrap().1;
        assert_contains(&result, "48x32");
        assert_lacks(request.text(), encoded);
        assert_contains(outcome.transcript(), encoded);
    }
    assert_lacks(outcome.transcript(), "image_url");
}

#[test]
fn a_truncated_or_oversized_image_never_reaches_the_provider() {
    let world = with_fixtures(|whole| whole - 3);
    world.given("large.png", [fixture("glow.png"), vec![0; 512 * 1024]].concat());
    expect(&world, &[], IMAGES.map(|name| ("read_image", json!({"path": name}), "is an incomplete image")));
    expect(
        &world,
        &[],
        [
            ("read_image", json!({"path": "large.png"}), "at most 512 KB"),
            ("read_image", json!({"path": "harvest.pdf"}), "is not a PNG, JPEG, GIF or WebP"),
        ],
    );
    assert!(world.endpoint.requests().iter().all(|request| image_urls(request).is_empty()));
}
