"""Pure rules about credit: amounts, prices, balances and suspension."""
