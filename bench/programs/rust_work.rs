// Two threads that allocate, format, sort and read a file. Prints the CPU seconds used.
use std::collections::HashMap;

extern "C" {
    fn clock() -> i64;
}

fn work() -> usize {
    let mut total = 0;
    for round in 0..1500 {
        let mut rows: HashMap<String, Vec<u64>> = HashMap::new();
        for i in 0..2000 {
            rows.entry(format!("row {}", i * round % 701)).or_default().push(i);
        }
        let mut names: Vec<String> = rows.into_keys().collect();
        names.sort();
        total += names.join(",").len() + std::fs::read("/proc/self/stat").unwrap().len();
    }
    total
}

fn main() {
    let other = std::thread::spawn(work);
    assert!(work() + other.join().unwrap() > 0);
    println!("{}", unsafe { clock() } as f64 / 1e6);
}
