mod forking;
mod reading;
pub(crate) mod sample;
pub(crate) mod seating;
mod verifying;
