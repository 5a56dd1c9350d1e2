mod faults;
mod geometry;
mod pairs;
mod reference;
mod scenes;
