mod pairs;
mod twins;
