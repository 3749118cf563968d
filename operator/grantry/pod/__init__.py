"""What the programs in Jobs share: the gate, the gateway's client and safe handling of folders."""
