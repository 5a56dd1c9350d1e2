mod cameras;
mod faults;
mod geometry;
mod pairs;
mod range;
mod reference;
mod scenes;
mod synthetic;
