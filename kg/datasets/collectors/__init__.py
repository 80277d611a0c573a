"""Harvesting: the dataset type `collector`. Its private packages load when one is first used."""
