"""t = NTT⁻¹(Â ∘ NTT(s)) + e: the kernel of Ring-LWE and Module-LWE schemes."""
