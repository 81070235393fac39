//! The engine and its rules, through the library's public interface. Needs no server feature.

mod library;
mod table;
mod telling;

mod allocation;
mod cabo;
mod dealing;
mod dice;
mod extends;
mod fuzz;
mod generated;
mod going_out;
mod golden;
mod hands;
mod house_rules;
mod imagining;
mod leaving;
mod manual;
mod match_end;
mod mistakes;
mod positions;
mod random_play;
mod secrecy;
mod settling;
mod shuffles;
mod skyjo;
mod turns;
mod typed_hands;
mod yardstick;
