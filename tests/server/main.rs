//! A real server, over a real socket. One binary, since each costs a link.
//!
//! Each test has a store of its own: an SQLite file, or a new database if
//! `BACKNINE_TEST_POSTGRES` holds the URL of a PostgreSQL server.
#![cfg(feature = "server")]

mod bot;
mod calls;
mod rig;
mod storm;
mod usage;

mod access;
mod accounts;
mod arena;
mod budgets;
mod busy_bots;
mod clocks;
mod costs;
mod durability;
mod environments;
mod faults;
mod games;
mod json;
mod leaks;
mod limits;
mod lists;
mod lobby;
mod matches;
mod ordinary_use;
mod remote_bots;
mod replays;
mod retries;
mod seat_streams;
mod seats;
mod sizes;
mod store_files;
mod telemetry;
mod terminal;
mod text;
mod transport;
mod watching;
mod web;
