"""The door to models: it alone holds provider keys, and it spends nothing that it has not first held."""
