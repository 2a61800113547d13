"""Plans: a spec and a series become resolved settings and an estimate of the work, or a refusal."""
