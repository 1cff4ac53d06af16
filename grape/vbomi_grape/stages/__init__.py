"""The built-in stages, a file for each role. Each holds the default's form and the paper's."""
