// Sorts and counts strings, on the main thread and on another.
use std::collections::HashMap;

#[inline(never)]
#[no_mangle]
pub fn count_words(rounds: u64) -> usize {
    let mut counts = HashMap::new();
    for round in 0..rounds {
        let mut words: Vec<String> = (0..20000).map(|i| format!("{:x}", i * 7919 % 4001 + round)).collect();
        words.sort();
        for word in words {
            *counts.entry(word).or_insert(0) += 1;
        }
    }
    counts.len()
}

fn main() {
    let other = std::thread::spawn(|| count_words(40));
    println!("{}", count_words(41) + other.join().unwrap());
}
