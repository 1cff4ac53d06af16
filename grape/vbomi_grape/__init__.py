"""GRAPE: gradient refinement and progress-aware exploitation (Suwandi and Yin, arXiv 2608.25116), on the unit cube.

A GP's gradient at the iterate x is Gaussian, N(mu, Sigma). Each iteration queries where Tr(Sigma) falls most, fits
the GP, and walks along the directions of greatest expected decrease given descent.

    loop, stage, stages/    the resumable loop, and the parts that it runs
    settings                each stage's record: the paper's form, and the default with its departures
    survey_settings         the records of the surveys, and of steering by several outputs
    search, visited         what the stages share
    model, frame, values    one iteration's GP: its window of results, its coordinates, its scale of values
    gp                      the GPyTorch GP, which holds the hyperparameters and does full refits
    mixed, survey, scales, scores    the search of steps, choices and pools, beside or in place of a descent
    tradeoffs, outlook, volumes    the survey with several objectives or constraints on outputs, and its score
    outputs, feasibility, subproblem    the models of such outputs, the order of results, the constrained step
    kernels, posterior, refinement, progress    the closed forms
    lines, tiles            searches along all the axes at once; queries within a picture
    descent, curvature      those of two rivals, MPD and NeST-BO

Shapes: d dimensions, n results in the GP's window, m candidates or directions. `points` are in the unit cube;
`inputs` are in a frame, where every lengthscale is 1. Everything is float64.
"""
