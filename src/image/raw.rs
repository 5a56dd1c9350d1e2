//! Images as cameras deliver them.
