"""Records a release, for every later version to be compared with."""
