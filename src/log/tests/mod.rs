mod forking;
mod reading;
pub(crate) mod sample;
mod seating;
mod verifying;
