//! The input tokens that a provider would bill for a job's requests.
//!
//! Providers do not publish how they lay a request out. So the tools, the instructions and each message are counted as
//! compact JSON, with OpenAI's `o200k_base`, and cached as OpenAI does: the longest start that an earlier request had too.

use serde_json::Value;

const SHORTEST_CACHED: usize = 1024;
const CACHE_STEP: usize = 128;

pub struct Tokens {
    pub all: usize,
    pub cached: usize,
}

pub fn of(bodies: &[String]) -> Tokens {
    let tokenizer = tiktoken_rs::o200k_base().unwrap();
    let tokens_of = |body: &String| {
        let request: Value = serde_json::from_str(body).unwrap();
        let messages = ["messages", "input"].into_iter().filter_map(|key| request[key].as_array()).flatten();
        let parts =
            [&request["tools"], &request["instructions"]].into_iter().chain(messages).filter(|part| !part.is_null());
        parts.flat_map(|part| tokenizer.encode_ordinary(&part.to_string())).collect::<Vec<_>>()
    };
    let requests: Vec<_> = bodies.iter().map(tokens_of).collect();
    let cached = |at: usize| {
        let shared =
            |earlier: &Vec<_>| earlier.iter().zip(&requests[at]).take_while(|(one, other)| one == other).count();
        let longest = requests[..at].iter().map(shared).max().filter(|count| *count >= SHORTEST_CACHED);
        longest.map_or(0, |count| count / CACHE_STEP * CACHE_STEP)
    };
    Tokens { all: requests.iter().map(Vec::len).sum(), cached: (0..requests.len()).map(cached).sum() }
}
