// Deeply inlined Rust, for comparing symbolizers.
use std::collections::BTreeMap;

#[inline(never)]
fn count_words(words: &[String]) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for word in words.iter().flat_map(|text| text.split('/')) {
        *counts.entry(word).or_insert(0) += 1;
    }
    counts
}

fn main() {
    let words: Vec<String> = std::env::args().collect();
    println!("{:?}", count_words(&words));
}
