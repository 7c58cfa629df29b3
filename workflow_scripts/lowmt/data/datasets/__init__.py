"""Public datasets, by their ids in the index of the mtdata package."""
