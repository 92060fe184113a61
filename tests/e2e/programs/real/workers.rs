//! Threads, a caught panic, and a child whose stack overflow Rust's own handler must report.

use std::os::unix::process::ExitStatusExt;
use std::process::{exit, Command};
use std::{env, panic, ptr, thread};

fn collatz_steps(mut number: u64) -> u64 {
    let mut steps = 0;
    while number != 1 {
        number = if number % 2 == 0 { number / 2 } else { 3 * number + 1 };
        steps += 1;
    }
    steps
}

fn descend(depth: u64) -> u64 {
    let locals = [depth; 32];
    let below = if depth == u64::MAX { 0 } else { descend(depth + 1) };
    below ^ unsafe { ptr::read_volatile(&locals) }[31]
}

fn main() {
    if env::args().len() > 1 {
        println!("{:?}", thread::spawn(|| descend(0)).join().ok());
        return;
    }
    let workers = [1, 2].map(|first| {
        thread::spawn(move || (first..500_000).step_by(2).map(collatz_steps).sum::<u64>())
    });
    println!("{:?}", workers.map(|worker| worker.join().unwrap()));

    panic::set_hook(Box::new(|_| eprintln!("panicked")));
    println!("{}", panic::catch_unwind(|| panic!("on purpose")).is_err());

    let child = Command::new(env::current_exe().unwrap()).arg("overflow").output().unwrap();
    let reported = String::from_utf8_lossy(&child.stderr).contains("has overflowed its stack");
    println!("{:?} {}", child.status.signal(), reported);
    println!("finished");
    exit(2);
}
