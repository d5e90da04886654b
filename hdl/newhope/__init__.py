"""The NewHope key exchange: reconciliation, messages, and Alice and Bob as whole circuits."""
