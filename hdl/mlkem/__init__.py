"""ML-KEM (FIPS 203): key generation, encapsulation and decapsulation in one circuit."""
