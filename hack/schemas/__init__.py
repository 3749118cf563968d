"""The schemas that the API server and Helm check against, made from the models in grantry.api."""
