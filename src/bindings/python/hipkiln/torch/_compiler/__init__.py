"""Makes torch.compile repeatable under enable(), by turning its scatters into formulas."""
