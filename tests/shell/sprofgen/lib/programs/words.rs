// SPDX-License-Identifier: GPL-2.0
//! Counts and sorts words: iterators, closures and generics, deeply inlined.
use std::collections::BTreeMap;

#[no_mangle]
#[inline(never)]
pub fn make_word(mut seed: u64) -> String {
    let mut word = String::new();
    while seed % 7 != 0 {
        word.push((b'a' + (seed % 5) as u8) as char);
        seed /= 3;
    }
    word
}

fn main() {
    let mut counts = BTreeMap::new();
    for i in 1..8000u64 {
        *counts.entry(make_word(i.wrapping_mul(0x9e3779b97f4a7c15))).or_insert(0u32) += 1;
    }
    let mut rows: Vec<_> = counts.into_iter().filter(|(word, _)| word.len() > 2).collect();
    rows.sort_by_key(|row| row.1);
    println!("{:?}", rows.last());
}
