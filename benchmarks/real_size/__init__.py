"""Experiments of real size: rare outcomes, small effects and long runs."""
