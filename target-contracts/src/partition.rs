//! One share of the tests, for a run that is spread over several machines.

use std::str::FromStr;

use crate::error::Result;

#[derive(Clone, Copy)]
pub struct Partition {
    pub share: usize,
    pub count: usize,
}

impl FromStr for Partition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(share, count)| share.parse().ok().zip(count.parse().ok()));
        let valid = numbers.filter(|(share, count)| (1..=*count).contains(share));
        valid.map(|(share, count)| Self { share, count }).ok_or("write K/N with K from 1 to N, such as 2/4")
    }
}
