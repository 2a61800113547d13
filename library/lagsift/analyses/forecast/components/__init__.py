"""What is taken out of a series before models see it: seasons, inputs and interventions."""
