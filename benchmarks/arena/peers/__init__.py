"""The learners that `auto` is compared with on real tables."""
