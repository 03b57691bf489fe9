"""All of an offline call but the framework: stand-in services, a bank, a caller and the truth."""
