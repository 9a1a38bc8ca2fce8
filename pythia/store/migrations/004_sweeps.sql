-- What the loop arrived at when it was run again at another weight.
CREATE TABLE sweeps (study TEXT, concept TEXT, weight DOUBLE, assessment TEXT);
