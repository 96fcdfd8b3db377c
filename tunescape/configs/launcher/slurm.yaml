# Its keys are those of a profile, whose defaults are in tunescape/generate/slurm/profile.py.
{}
