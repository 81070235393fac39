//! Several servers on one PostgreSQL: `.ci/postgres cargo test --test cluster`.

// These are shared with `tests/server`, which uses the rest of them.
#[allow(dead_code)]
#[path = "../server/bot.rs"]
mod bot;
#[allow(dead_code)]
#[path = "../server/calls.rs"]
mod calls;
#[allow(dead_code)]
#[path = "../server/rig.rs"]
mod rig;
#[path = "../server/storm/mod.rs"]
mod storm;

mod database;
mod programs;
mod relay;

mod failover;
mod faults;
mod nodes;
mod opening;
mod proxies;
