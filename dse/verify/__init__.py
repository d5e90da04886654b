"""The checks that a circuit passes before it has figures. A row's `checked` lists them."""
