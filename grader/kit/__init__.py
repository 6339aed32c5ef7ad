"""What tests are written with. Students get a copy, so it needs only torch, numpy and pytest."""
