//! A program's output, as a model should get it.

use jeden_process::Captured;

/// How much of a program's output is kept, half from each end.
pub(crate) const OUTPUT_LIMIT: usize = 4 * 1024 * 1024;

/// What a program printed for a terminal, as a model should get it.
pub(crate) fn readable(stream: &Captured) -> String {
    without_colours(&printed(stream))
}

/// Drops every escape code. It goes line by line, so that a code that is never closed takes only its line with it.
pub fn without_colours(text: &str) -> String {
    let plain = |line: &str| anstream::adapter::strip_str(last_drawn(line)).to_string();
    text.split('\n').map(plain).collect::<Vec<_>>().join("\n")
}

/// A progress bar draws its line again and again.
fn last_drawn(line: &str) -> &str {
    let drawn = line.trim_end_matches('\r');
    drawn.rfind('\r').filter(|_| drawn.contains('%')).map_or(line, |at| &line[at + 1..])
}

/// A stream as text. The edges of a gap go too, since either may hold half a secret.
pub(crate) fn printed(stream: &Captured) -> String {
    const EDGE: usize = 4096;
    if stream.omitted == 0 {
        return stream.text();
    }
    let newline = |byte: &u8| *byte == b'\n';
    let head = stream.head.iter().rposition(newline).unwrap_or(stream.head.len().saturating_sub(EDGE));
    let tail = stream.tail.iter().position(newline).map_or(EDGE.min(stream.tail.len()), |end| end + 1);
    let omitted = stream.omitted + (stream.head.len() - head + tail) as u64;
    Captured { head: stream.head[..head].to_vec(), omitted, tail: stream.tail[tail..].to_vec() }.text()
}
