"""What a compiler can do ahead of time: precompile the opening of a C++ source, or archive Java's own classes."""
