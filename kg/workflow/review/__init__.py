"""What a worker answers while a person labels pairs, tries a rule and inspects clusters."""
