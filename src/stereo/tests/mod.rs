mod faults;
mod fit;
mod geometry;
mod pairs;
mod scenes;
mod twins;
