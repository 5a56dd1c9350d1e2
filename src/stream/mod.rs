//! Messages in, messages out: the code that the live nodes and bag replay share.
