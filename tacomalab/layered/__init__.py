"""What TACOMA and cascade-correlation share: the network, Quickprop and output training."""
