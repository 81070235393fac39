mod arrays;
mod episodes;
mod refusals;
mod trainer;
