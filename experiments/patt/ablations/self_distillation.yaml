# Not in the paper: a control with no privileged view. Set UNIFORM_WEIGHT to the mean Teacher/w of the full method.
PATT: {TEACHER_VIEW: past, WEIGHT: uniform, UNIFORM_WEIGHT: 0.27}
