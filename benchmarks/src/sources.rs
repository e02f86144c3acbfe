//! A tree of made-up source files.

use jeden_tests::World;

/// Writes files of about 3 kB, fifty to a folder. One in a thousand holds `rare_marker`.
pub fn write(world: &World, folder: &str, files: usize) {
    for file in 0..files {
        let function = |line| format!("fn f{file}_{line}(x: u32) -> u32 {{ let value = {}; x }}\n", file * line);
        let marker = if file % 1000 == 0 { "// rare_marker\n" } else { "" };
        let text = (50..100).map(function).collect::<String>() + marker;
        world.given(format!("{folder}/{}/{}/{file}.rs", file / 1000, file / 50 % 20), text);
    }
}
