"""Turn free-text radiology reports into labels that a person can check."""
